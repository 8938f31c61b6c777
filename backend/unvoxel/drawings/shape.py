"""From a sheet to a field: the network's shape, held to outlines that are finer than it sees."""

import numpy as np
from scipy import ndimage

from unvoxel.core.errors import UnvoxelError
from unvoxel.core.grids import box_of, corners_of, cubic_spline, widened
from unvoxel.drawings.layout.contours import distances_to
from unvoxel.drawings.layout.sheet import Drawing, Sheet
from unvoxel.drawings.regular import Insets, hull_of, regular_shape
from unvoxel.field.dense import DenseField
from unvoxel.field.outlines import AxisOutline, Hold, hold_to_outlines, plateau
from unvoxel.multiview.carving import outline_distance
from unvoxel.multiview.model import FILL, ViewsModel

CUBE = 32  # The network's cube in blocks, the unit in which meshes are simplified.
_STEPS = (15, 13, 11, 9, 7, 5)  # Samples along a block. An odd number keeps them off the box's walls.
_MOST_SQUARES, _MOST_SAMPLES = 90_000, 5_000_000  # Of the surface and of the grid, at that many steps.
_THINNEST = 1 / 150  # No side of the box is less than this share of the longest.
_FINER = 5  # Samples along a pixel of the network, when measuring how much of it is covered.
_STRETCH = 0.25  # From 0 for none, to 1 for showing the network every object as a cube.
_BOXY = (0.9, 0.97)  # Of the extruded outlines. A shape that fills less is rounded, and more is a box.
# In the network's pixels:
_REACH = 4  # Distances to an outline are cut off here.
_LIFT = 0.35  # Where a boxy shape comes this near to an outline, the outline takes over.
_FILLET = 0.1  # Rounds the edge where an outline cuts the shape.
_CORE = 0.05  # Every drawn ray passes this deep through the shape.


def box_in_cube(sheet: Sheet) -> np.ndarray:
    """(2, 3) the sheet's box in the network's cube, in blocks."""
    shares = sheet.sides / sheet.sides.max()
    return CUBE / 2 * (1 + FILL * np.outer([-1, 1], np.where(shares > 0, shares.clip(_THINNEST), 0)))


def _stretch_of(sheet: Sheet) -> np.ndarray:
    """(3,) factors. Two views leave the most to guess, and the network sees too little of a short side."""
    shares = (sheet.sides / sheet.sides.max()).clip(_THINNEST)
    return shares**-_STRETCH if len(sheet.outlines) == 2 else np.ones(3)


def predict(model: ViewsModel, sheet: Sheet, seed: int) -> np.ndarray:
    """(S, S, S) over the cube, positive inside, and stretched about its middle."""
    box = (CUBE / 2 + (box_in_cube(sheet) - CUBE / 2) * _stretch_of(sheet)) * model.size / CUBE
    coverage = {axis: _coverage(each, box, model.size) for axis, each in sheet.outlines.items()}
    return model.complete(coverage, seed)


def within_box(field: np.ndarray, sheet: Sheet, counts: np.ndarray) -> np.ndarray:
    """A predicted field at the centres of (3,) `counts` blocks that fill the sheet's box."""
    sides = np.ptp(box_in_cube(sheet), axis=0) * _stretch_of(sheet) * len(field) / CUBE
    steps = np.where(sides > 0, sides / counts, sides.max() / counts[sides.argmax()])
    return _resampled(
        field, [(np.arange(n) - (n - 1) / 2) * step for n, step in zip(counts, steps, strict=True)]
    )


def _coverage(drawing: Drawing, box: np.ndarray, size: int) -> np.ndarray:
    """(S, S) within the smooth outline, as the steps of a mask would come back as ridges."""
    insets = distances_to(drawing.outline_in(box[:, drawing.across] * _FINER - 0.5), (size * _FINER,) * 2)
    return (insets + 0.5).clip(0, 1).reshape(size, _FINER, size, _FINER).mean((1, 3))


def hold_to_sheet(guess: np.ndarray, sheet: Sheet, may_be_regular: bool) -> tuple[DenseField, np.ndarray]:
    """A predicted field with the sheet's own outlines, and (2, 3) where the sheet's box lies in it."""
    box, per_block, stretch = box_in_cube(sheet), len(guess) / CUBE, _stretch_of(sheet)
    middle = (len(guess) - 1) / 2
    nearest = np.rint(np.outer(stretch, np.arange(len(guess)) - middle) + middle).clip(0, 2 * middle)
    coarse = guess[np.ix_(*nearest.astype(int))]
    sides, inside, regular = np.ptp(box, axis=0) * per_block, coarse > -_LIFT, None
    if not inside.any():
        raise UnvoxelError("The views model made nothing of these drawings. Choose another model.")
    insets = _insets(sheet, box * per_block - 0.5, coarse.shape, 1.0)
    # Growing flattens a box's walls against its outlines, but only swells a round shape.
    fullness = np.count_nonzero(coarse > 0) / max(np.broadcast_to(hull_of(insets) > 0, coarse.shape).sum(), 1)
    lift = np.interp(fullness, _BOXY, (0, _LIFT))
    if may_be_regular:
        regular, inside = regular_shape(coarse > 0, insets, sides) or (None, inside)
    corner, counts, steps = _extent(inside, box)
    # Marching cubes takes sample i to lie at i / steps - 0.5.
    places = [
        (np.arange(count * steps + 1) / steps - 0.5 + low - CUBE / 2) * per_block
        for count, low in zip(counts, corner, strict=True)
    ]
    pixel = steps / per_block
    insets = _insets(sheet, (box - corner + 0.5) * steps, tuple(map(len, places)), pixel)
    if regular:
        values = regular(insets, places, sides)
    else:
        values = _resampled(guess + np.float32(lift), list(map(np.multiply, places, stretch)))
        hold = Hold(_CORE, plateau(round(1.5 * pixel), pixel), slack=0, fillet=_FILLET, fillet_reach=1)
        hold_to_outlines(values, [AxisOutline(*each) for each in insets.items()], hold)
    field = DenseField(values, steps)
    if len(field.cells) == 0:
        raise UnvoxelError("The outlines have no part in common. Check that they show the same thing.")
    return field, box - corner


def _extent(inside: np.ndarray, box: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """The fine grid's (3,) first block and (3,) number of blocks, and the steps that it can afford."""
    per_block = len(inside) / CUBE
    found = corners_of(box_of(inside))
    corner = np.floor(np.minimum(found[0] / per_block, box[0]))
    counts = (np.ceil(np.maximum(found[1] / per_block, box[1])) - corner).astype(int) + 1
    area = sum(np.count_nonzero(np.diff(inside, axis=axis)) for axis in range(3)) / per_block**2
    affordable = min((_MOST_SQUARES / area) ** (1 / 2), (_MOST_SAMPLES / counts.prod()) ** (1 / 3))
    return corner, counts, next((each for each in _STEPS if each <= affordable), _STEPS[-1])


def _resampled(field: np.ndarray, places: list[np.ndarray]) -> np.ndarray:
    """At `places` about the middle of each axis, by a cubic B-spline."""
    for each in places:
        weights = cubic_spline(abs(each[:, None] + (len(field) - 1) / 2 - np.arange(len(field))))
        weights[:, [0, -1]] += (1 - weights.sum(1, keepdims=True)) / 2  # Both ends of the cube are empty.
        field = np.tensordot(field, weights.astype(np.float32), (0, 1))
    return field


def _insets(sheet: Sheet, box: np.ndarray, shape: tuple[int, ...], pixel: float) -> Insets:
    """In the network's pixels, each of which is so many samples. A line too fine for the grid is widened."""
    insets = {}
    for axis, drawing in sheet.outlines.items():
        own_box, own_shape = box[:, drawing.across], tuple(np.take(shape, drawing.across))
        exact = distances_to(drawing.outline_in(own_box), own_shape, _REACH * pixel)
        lines = outline_distance(drawing.coverage(own_shape, own_box + 0.5))
        fine = widened((lines > 0) & (ndimage.maximum_filter(lines, 7) < 1), 4)
        insets[axis] = np.where(fine, np.maximum(exact, lines), exact) / np.float32(pixel)
    return insets
