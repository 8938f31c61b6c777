"""Arms: the parts that the front view shows apart from the body, and that the side view draws over it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PIL import Image
from scipy import ndimage

from unvoxel.core.grids import spread_out, widened
from unvoxel.drawings.layout.sheet import Drawing
from unvoxel.drawings.reading.masks import resized

_SHORTEST = 0.06  # Of the height. A car's mirror is no arm.
_ALIKE = 40  # Of 255.
_INK = 0.012  # Of the height. The line around a hand goes with it.


def apart(drawings: Sequence[Drawing], flank: int) -> tuple[list[Drawing], Drawing | None, np.ndarray]:
    """To paint a hand only once: the drawings with no arms on their sides, the front, and its arms.

    `flank` is the axis from the object's left to its right. Without arms in colour, there is no front.
    """
    front = next((each for each in drawings if each.axis == 1 - flank and each.pixels is not None), None)
    if front is None or not (arms := _arms_in(front)).any():
        return list(drawings), None, np.zeros((1, 1), bool)
    bare = [
        _without(each, _drawn_arms(each, front, arms)) if each.axis == flank else each for each in drawings
    ]
    return bare, front, spread_out(arms, front.mask)


def _arms_in(front: Drawing) -> np.ndarray:
    """(A, B) bool: at each height with three parts or more, the outer two, if they are the slimmer."""
    runs = ndimage.label(front.mask, [[0, 1, 0]] * 3)[0]
    arms = np.zeros_like(front.mask)
    for height, line in enumerate(runs.T):
        numbers, widths = np.unique(line[line > 0], return_counts=True)
        if len(numbers) > 2 and widths[[0, -1]].sum() < 1.5 * widths[1:-1].sum():
            arms[:, height] = np.isin(line, numbers[[0, -1]])
    return arms & ndimage.binary_opening(arms.any(0), np.ones(max(round(_SHORTEST * len(runs.T)), 2)))


def _drawn_arms(side: Drawing, front: Drawing, arms: np.ndarray) -> np.ndarray:
    """(A, B) bool: where the side view has the colour that the `arms` have at that height."""
    found = np.zeros((len(side.mask), arms.shape[1]), bool)
    if side.pixels is None or front.pixels is None:
        return resized(found, side.mask.shape)
    pixels = resized(side.pixels, found.shape, Image.Resampling.NEAREST).astype(np.int16)
    for height in np.flatnonzero(arms.any(0)):
        line = arms[:, height]
        arm, body = (
            np.median(front.pixels[each, height], 0) for each in (line, front.mask[:, height] & ~line)
        )
        if abs(arm - body).max() > _ALIKE:
            found[:, height] = abs(pixels[:, height] - arm).max(1) < _ALIKE
    return resized(found, side.mask.shape) & side.mask


def _without(side: Drawing, drawn: np.ndarray) -> Drawing:
    """The side view as it would be with the `drawn` arm taken off."""
    if side.pixels is None or not drawn.any():
        return side
    ink = round(_INK * side.mask.shape[1])
    kept = side.mask & ~widened(drawn, ink) & ~widened(~np.pad(side.mask, 1), ink)[1:-1, 1:-1]
    if not kept.any():
        return side
    hidden = widened(drawn, ink)[..., None]
    return replace(side, pixels=np.where(hidden, spread_out(side.pixels, kept), side.pixels))
