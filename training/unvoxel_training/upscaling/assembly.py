"""Coloured parts, each a whole number of blocks, and the blocks and true shape that they make together."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from skimage.measure import marching_cubes

from unvoxel.field.bricks import REACH
from unvoxel.upscaling.odm_windows import FACTOR
from unvoxel_training.data.distance import signed_distances
from unvoxel_training.upscaling.shapes import BORDER, Shape, centres
from unvoxel_training.upscaling.solids import Solid, box


@dataclass(frozen=True)
class Part:
    low: np.ndarray  # (3,) int, in blocks
    size: np.ndarray  # (3,) int
    colour: int  # In the assembly's palette.
    solid: Solid = box
    dials: tuple[float, float] = (0, 0)
    axes: tuple[int, ...] = (0, 1, 2)  # Where the solid's x, y and z lie.
    flips: tuple[int, ...] = ()
    mode: str = "add"  # Or cut, line (cut, and paint the hollow's floor) or paint.

    @property
    def high(self) -> np.ndarray:
        return self.low + self.size

    def mirrored(self, width: int, axis: int = 0) -> "Part":
        """Its twin in an object that spans 0 to `width`."""
        low = np.where(np.arange(3) == axis, width - self.high, self.low)
        return replace(self, low=low, flips=tuple(set(self.flips) ^ {axis}))

    def field(self) -> np.ndarray:
        """Positive inside, over its blocks and one more on every side."""
        sizes = self.size[list(self.axes)].tolist()
        lines = ((np.arange((n + 2) * FACTOR, dtype=np.float32) + 0.5) / FACTOR - n / 2 - 1 for n in sizes)
        distances = self.solid(np.ix_(*lines), tuple(n / 2 for n in sizes), *self.dials)
        return -np.flip(distances.transpose(np.argsort(self.axes)), self.flips)


def part(
    low: ArrayLike, size: ArrayLike, colour: int, solid: Solid = box, *dials: float, axis: int = 2
) -> Part:
    """A part whose solid stands along `axis`."""
    axes = (*(other for other in range(3) if other != axis), axis)
    first, second, *_ = (*dials, 0, 0)
    return Part(np.array(low, int), np.maximum(size, 1).astype(int), colour, solid, (first, second), axes)


def assemble(parts: list[Part], palette: np.ndarray, fillet: float = 0) -> Shape:
    """The parts in their order, with (P, 3) uint8 colours. Where they meet, a `fillet` joins them."""
    added = [each for each in parts if each.mode == "add"]
    origin = np.min([each.low for each in added], 0) - BORDER
    shape = np.max([each.high for each in added], 0) + BORDER - origin
    field, colours = np.full(shape * FACTOR, -REACH, np.float32), np.zeros(shape, int)
    for each in parts:
        low, high = each.low - 1 - origin, each.high + 1 - origin
        if (low < 0).any() or (high > shape).any():
            continue
        own, here = each.field(), field[tuple(map(slice, low * FACTOR, high * FACTOR))]
        painted, middles = colours[tuple(map(slice, low, high))], centres(own)
        if each.mode == "add":
            painted[(middles > 0) | (middles > centres(here) + 0.2)] = each.colour
            joint = _fillet(here, own, fillet) if fillet else 0
            here[...] = np.maximum(here, own) + joint
        elif each.mode == "paint":
            painted[middles > 0] = each.colour
        else:
            np.minimum(here, -own, out=here)
            if each.mode == "line":
                along = each.size.argmin()
                painted[(np.roll(middles, 1, along) > 0) | (np.roll(middles, -1, along) > 0)] = each.colour
    field = _redistanced(field)
    return Shape(centres(field) > 0, palette[colours], field)


def _fillet(first: np.ndarray, second: np.ndarray, size: float) -> np.ndarray:
    nearness = (1 + np.minimum(first, second)).clip(0, 1)
    return np.maximum(size - abs(first - second), 0) ** 2 / (4 * size) * nearness


def _redistanced(field: np.ndarray) -> np.ndarray:
    """A true distance again: where parts touch or a cut is flush, a maximum leaves a false surface."""
    if field.max() <= 0:
        return field
    vertices, faces, *_ = marching_cubes(field, 0, gradient_direction="ascent")
    measured = signed_distances(vertices.astype(float) + 0.5, faces.astype(int), field.shape, REACH * FACTOR)
    true = abs(measured.values) / FACTOR
    # Marching cubes bevels sharp edges, so the field is kept wherever it was about right.
    return np.where(abs(true - abs(field)) < 0.11, field, np.sign(field) * true).clip(-REACH, REACH)
