"""Carving a whole cube with six predicted views, so that the drawn outlines stay."""

import numpy as np
from scipy import ndimage

from unvoxel.core.grids import spread_out
from unvoxel.field.outlines import AxisOutline, Hold, hold_to_outlines

_REACH = 3.0  # Distances are cut off here, in pixels.
_SMOOTHING = 1.3  # Of the carved field, in pixels. It eases the creases where two views disagree.
_CORE = 0.6  # A drawn ray keeps a sample at least this far inside.
_LEAD = 0.5  # Each line of a depth map is brought this far past the drawn outline,
_MOST_ADVANCE = 4.0  # by this much at most. A wider gap is a part that the network has missed.
_GHOST = 0.1  # A loose piece below this share of the largest may go.
_BULGE = 12.0  # The radius of the bulge that brings back a ray.


def carved_field(depths: np.ndarray, outlines: np.ndarray, drawn: dict[int, np.ndarray]) -> np.ndarray:
    """(S, S, S) float32 from (3, 2, S, S) ODMs and (3, S, S) signed silhouettes, all in pixels.

    The (S, S) coverage of a `drawn` view takes the place of its predicted silhouette.
    """
    size = depths.shape[-1]
    distances = {axis: outline_distance(coverage) for axis, coverage in drawn.items()}
    field = np.full((size,) * 3, np.inf, np.float32)
    for axis in range(3):
        steps = np.expand_dims(np.arange(0.5, size, dtype=np.float32), [k for k in range(3) if k != axis])
        shown = distances.get(axis, outlines[axis]) > 0
        # Depths beyond the outline mean nothing, and their step would leave a lip along it.
        pair = np.moveaxis(spread_out(np.moveaxis(depths[axis], 0, 2), shown), 2, 0)
        pair = _advanced(pair, shown, distances, axis)
        for depth, travelled in zip(pair, (steps, size - steps), strict=True):
            # Along the surface's normal, so that a view which sees it edge-on has no more say than others.
            slopes = ndimage.maximum_filter(np.hypot(*np.gradient(depth)), 5)
            steepness = np.hypot(1, ndimage.gaussian_filter(slopes, 1.5))
            behind = travelled - np.expand_dims(depth, axis)
            np.minimum(field, behind / np.expand_dims(steepness, axis), out=field)
        if axis not in drawn:
            np.minimum(field, np.expand_dims(outlines[axis], axis), out=field)
    field = ndimage.gaussian_filter(field, _SMOOTHING, truncate=2.5)
    hold_to_outlines(
        field, [AxisOutline(*each) for each in distances.items()], Hold(_CORE, _bulged, slack=0.5)
    )
    field = field.clip(-_REACH, _REACH)
    for axis in range(3):  # So that the surface is closed.
        ends = np.moveaxis(field, axis, 0)[:: size - 1]
        np.minimum(ends, -0.5, out=ends)
    _drop_ghosts(field, list(drawn))
    return field


def outline_distance(coverage: np.ndarray) -> np.ndarray:
    """(S, S) about the distance to the outline, positive inside. A line is at least one pixel wide."""
    coverage = coverage / ndimage.maximum_filter(coverage, 3).clip(0.2)
    inside = np.pad(coverage > 0.5, 1)
    whole = (ndimage.distance_transform_edt(inside) - ndimage.distance_transform_edt(~inside))[1:-1, 1:-1]
    return (whole - np.where(whole > 0, 1.5, -0.5) + coverage).astype(np.float32)


def _advanced(pair: np.ndarray, shown: np.ndarray, distances: dict[int, np.ndarray], axis: int) -> np.ndarray:
    """The (2, S, S) ODMs along `axis`, each line moved forward until it touches the other views' outlines.

    Moving whole lines leaves no ridge, as raising single rays would.
    """
    size = pair.shape[-1]
    for other in distances.keys() - {axis}:
        third = 3 - axis - other
        outline = distances[other] if axis < third else distances[other].T  # (along the rays, lines)
        across = int(other > third)
        seen = shown & np.expand_dims((outline > 0).any(0), across)
        shifts = []
        for depth, ahead in zip(pair, (outline, outline[::-1]), strict=True):
            first = (ahead > 0).argmax(0)
            met = first + 0.5 - ahead[first, np.arange(size)].clip(0, 1)
            gaps = np.where(seen.any(across), depth.min(across, initial=size, where=seen) - met + _LEAD, 0)
            gaps = ndimage.gaussian_filter(ndimage.maximum_filter(gaps.clip(0, _MOST_ADVANCE), 3), 1.5)
            shifts.append(np.expand_dims(gaps, across))
        pair = pair - np.stack(shifts).astype(np.float32)
    return pair


def _bulged(lack: np.ndarray) -> np.ndarray:
    bulge = -(np.arange(-12, 13)[:, None] ** 2) / (2 * _BULGE)
    for structure in (bulge, bulge.T):
        lack = ndimage.grey_dilation(lack, structure=structure)
    return ndimage.gaussian_filter(lack, 0.8)


def _drop_ghosts(field: np.ndarray, axes: list[int]) -> None:
    """Remove the small loose pieces that no drawn view needs, as the largest piece hides them in each."""
    labels, count = ndimage.label(field > -0.4)
    if count < 2:
        return
    volumes = np.bincount(labels[labels > 0])
    covered = {axis: (labels == volumes.argmax()).any(axis) for axis in axes}
    for label, box in enumerate(ndimage.find_objects(labels), 1):
        piece = labels[box] == label
        hidden = (covered[axis][box[:axis] + box[axis + 1 :]][piece.any(axis)].all() for axis in axes)
        if volumes[label] < _GHOST * volumes.max() and all(hidden):
            field[box][piece] = -1
