"""Giving each end of a tile a shape that depends on its last layer of blocks alone.

The networks see the whole object, so no two of their ends would be quite alike.
"""

from functools import reduce
from typing import NamedTuple

import numpy as np

from unvoxel.core.grids import AROUND, near, widened
from unvoxel.field.bricks import FIRST_BRICK, Bricks
from unvoxel.field.lattice import MARGIN, Lattice
from unvoxel.field.on_device import download, upload
from unvoxel.field.sections import section_of
from unvoxel.field.surroundings import RUN_ON, Surroundings, rooted

# Blocks from an end: as far as the samples that shape its rim, and as far as it may spoil the next layer.
_EXACT, _FORCED = 0.4, 1.2
_FADE = (
    3.0  # Blocks past the first layer that differs, over which the section gives way where it still suits.
)
_INSIDE = 0.36  # How far within its blocks the section lies with that fit: just enough to clear their stairs.


class End(NamedTuple):
    axis: int
    layer: int  # Of the blocks that are seen
    inwards: int

    def blocks(self, filled: np.ndarray) -> np.ndarray:
        """Its layer of an (X, Y, Z) grid, with length 1 along its axis."""
        return filled.take([self.layer], self.axis)

    def share(self, layers: np.ndarray, factor: int, reach: float = _FORCED) -> np.ndarray:
        """(N, f) for the samples of (N,) layers: 1 at the end, easing to 0 at `reach`."""
        depths = (
            layers[:, None] + (np.arange(factor) + 0.5) / factor - self.layer - 0.5
        ) * self.inwards + 0.5
        return np.cos(np.pi / 2 * ((depths - _EXACT) / (reach - _EXACT)).clip(0, 1), dtype=np.float32) ** 2


def flush_ends(bricks: Bricks, surroundings: Surroundings, radius: float) -> None:
    """In place. `radius` is that of the outer edges."""
    filled, blocks, f = surroundings.smoothed.filled, bricks.layout.blocks, bricks.factor
    ends = [
        End(axis, layer, inwards)
        for axis in surroundings.tile_axes
        for layer, inwards in ((MARGIN + RUN_ON, 1), (filled.shape[axis] - MARGIN - RUN_ON - 1, -1))
    ]
    sections = [_section(filled, [end], ends, surroundings, min(radius, 0.5), f) for end in ends]
    values = download(bricks.values[FIRST_BRICK:])
    for is_forced in (False, True):  # The forced layers come last, so that nothing disturbs them.
        for end, section in zip(ends, sections, strict=True):
            reach, suits = (_FORCED, None) if is_forced else _likeness(filled, end)
            rows = np.flatnonzero((blocks[:, end.axis] - end.layer) * end.inwards < reach)
            shares = _along(end.share(blocks[rows, end.axis], f, reach), end.axis)
            if suits is not None:
                shares = shares * (near(suits, blocks[rows], AROUND) @ _blend(f)).reshape(-1, f, f, f)
            x, y, z = (blocks[rows] * (np.arange(3) != end.axis)).T
            split = [part for side in section.shape for part in ((side // f, f) if side > 1 else (1, 1))]
            values[rows] += shares * (section.reshape(split)[x, :, y, :, z] - values[rows])
    bricks.values[FIRST_BRICK:] = upload(values, bricks.device)


def _section(
    filled: np.ndarray, on: list[End], ends: list[End], surroundings: Surroundings, radius: float, f: int
) -> np.ndarray:
    """The field where the ends `on` meet, with length 1 along their axes.

    Near the ends of earlier axes it turns into what it has in common with them. Laid over those in turn, it
    then gives the same as if it had come first, so a tile also fits a turned one.
    """
    blocks = reduce(lambda grid, end: end.blocks(grid), on, filled)
    section = _extruded(blocks, surroundings.stands, radius, f) - _INSIDE * (
        surroundings.lattice.fit != "keep"
    )
    for end in (end for end in ends if end.axis < on[-1].axis):
        shares = _along(end.share(np.arange(filled.shape[end.axis]), f).reshape(1, -1), end.axis)[0]
        section += shares * (_section(filled, [*on, end], ends, surroundings, radius, f) - section)
    return section


def _extruded(blocks: np.ndarray, stands: bool, radius: float, f: int) -> np.ndarray:
    """The field of blocks that go on for ever along the axes where their (X, Y, Z) grid has length 1."""
    axis, *others = (axis for axis in range(3) if blocks.shape[axis] == 1)
    widths = (np.arange(3) == [axis, *others][-1])[:, None] * [1, 1]
    if others:
        wide = np.pad(blocks.repeat(RUN_ON, others[-1]), MARGIN * widths)
        return _extruded(wide, stands, radius, f).take([f * (MARGIN + RUN_ON // 2)], others[-1])
    if stands:
        blocks = rooted(Lattice(np.pad(blocks, widths), "keep")).filled.take([1], axis)
    return np.expand_dims(section_of(blocks.squeeze(axis), radius, f), axis)


def _likeness(filled: np.ndarray, end: End) -> tuple[float, np.ndarray]:
    """How far the end's section reaches, and (X, Y, Z) bool where the blocks nearby are still the end's.

    A tile that is the same all along gets it throughout, or a row of copies would ripple.
    """
    differs = filled != end.blocks(filled)
    layers = np.moveaxis(differs, end.axis, 0)[:: end.inwards]
    layers[:MARGIN] = layers[-MARGIN:] = False
    np.logical_or.accumulate(layers, out=layers)
    changed = np.flatnonzero(layers.any((1, 2))) - MARGIN - RUN_ON
    return changed.min() + _FADE if len(changed) else np.inf, ~widened(differs)


def _along(shares: np.ndarray, axis: int) -> np.ndarray:
    """(N, n) as (N, n, 1, 1), or likewise for another axis."""
    return np.moveaxis(shares[..., None, None], 1, 1 + axis)


def _blend(f: int) -> np.ndarray:
    """(27, f ** 3): from values of the blocks AROUND one, linearly, to its samples."""
    line = (1 - abs((np.arange(f) + 0.5) / f - 0.5 - np.arange(-1, 2)[:, None])).clip(0).astype(np.float32)
    return np.kron(line, np.kron(line, line))
