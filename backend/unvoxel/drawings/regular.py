"""Shapes that are exactly turned on a lathe, or exactly a box. The network only comes near those."""

from collections.abc import Callable
from functools import partial, reduce

import numpy as np

from unvoxel.core.grids import overlap
from unvoxel.drawings.layout.sheet import ACROSS

Insets = dict[int, np.ndarray]  # By the axis looked along: how far each ray lies within the outline.
# To a field, from insets, the samples' places about the middle along each axis, and the box's sides.
Shape = Callable[[Insets, list[np.ndarray], np.ndarray], np.ndarray]

_UNEVEN = 3.0  # In the network's pixels. The halves of a turned outline may differ by this much.
_NEAR = 0.87  # The IoU with the guess. A circle has 0.79 with the square around it.
_KEPT = 0.97  # The IoU of each outline.


def regular_shape(guess: np.ndarray, insets: Insets, sides: np.ndarray) -> tuple[Shape, np.ndarray] | None:
    """The one that the (S, S, S) bool `guess` stands for, if any, and its own such grid."""
    places = [np.arange(len(guess)) - (len(guess) - 1) / 2] * 3
    shapes: list[Shape] = [
        partial(_turned, axis) for axis in range(3) if _is_even(axis, insets, places, sides)
    ]
    # Rectangles show a box or a cylinder, and a guess between the two is neither.
    plain = len(insets) > 1 and all(
        (each + 0.5).clip(0, 1).sum() > 0.98 * sides[list(ACROSS[axis])].prod()
        for axis, each in insets.items()
    )
    best, least = None, 0.7 if plain else _NEAR
    for shape in shapes + [hull_of] * plain:
        solid = shape(insets, places, sides) > 0
        kept = min(overlap(solid.any(axis), each > 0) for axis, each in insets.items())
        if kept > _KEPT and (alike := overlap(solid, guess)) > least:
            best, least = (shape, solid), alike
    return best


def hull_of(insets: Insets, *_: object) -> np.ndarray:
    """Of the extruded outlines. Along an axis that none of them spans, it has one sample."""
    return reduce(np.minimum, (np.expand_dims(each, axis) for axis, each in insets.items()))


def _turned(axis: int, insets: Insets, places: list[np.ndarray], sides: np.ndarray) -> np.ndarray:
    """About `axis`. From one drawn half to the next it eases over, so that each is kept as it was drawn."""
    halves = _halves(axis, insets, places, sides)
    across = [other for other in range(3) if other != axis]
    widths = [sides[other] or max(sides[across]) for other in across]
    offsets = np.meshgrid(
        *(places[other] * 2 / width for other, width in zip(across, widths, strict=True)), indexing="ij"
    )
    radii = np.hypot(*offsets) + 1e-9
    weights = [(sign * offsets[across.index(other)] / radii).clip(0) ** 2 + 1e-6 for other, sign in halves]
    if len(halves) == 2:
        first = (1 - offsets[across.index(next(iter(halves))[0])] / radii) / 2
        weights = [first, 1 - first]
    field = np.zeros((*radii.shape, len(places[axis])), np.float32)
    for half, weight in zip(halves.values(), weights, strict=True):
        field += (weight / sum(weights)).astype(np.float32)[..., None] * half(radii)
    return np.ascontiguousarray(np.moveaxis(field, 2, axis))


def _halves(
    axis: int, insets: Insets, places: list[np.ndarray], sides: np.ndarray
) -> dict[tuple[int, int], Callable[[np.ndarray], np.ndarray]]:
    """By the axis and the way that it points, each drawn half: its insets along `axis`, at radii up to 1."""

    def half(rows: np.ndarray, other: int, sign: int, radii: np.ndarray) -> np.ndarray:
        at = np.interp(sign * radii * sides[other] / 2, places[other], np.arange(len(rows)))
        before = at.astype(int).clip(0, len(rows) - 2)
        return rows[before] + (at - before).astype(np.float32)[..., None] * np.diff(rows, axis=0)[before]

    halves: dict[tuple[int, int], Callable[[np.ndarray], np.ndarray]] = {}
    for view in insets.keys() - {axis}:
        other = 3 - axis - view
        rows = np.ascontiguousarray(insets[view] if other < axis else insets[view].T)
        halves |= {(other, sign): partial(half, rows, other, sign) for sign in (-1, 1)}
    return halves


def _is_even(axis: int, insets: Insets, places: list[np.ndarray], sides: np.ndarray) -> bool:
    profiles = [half(np.linspace(0, 1, 64)) for half in _halves(axis, insets, places, sides).values()]
    return bool(profiles) and np.ptp(np.clip(profiles, -_UNEVEN, _UNEVEN), axis=0).max() < _UNEVEN
