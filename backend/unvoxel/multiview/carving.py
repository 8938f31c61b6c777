"""Carving a whole cube with six predicted views, so that the drawn outlines stay."""

import numpy as np
from scipy import ndimage

_REACH = 3.0  # Distances are cut off here, in pixels.
_SMOOTHING = 0.9  # Of the carved field, in pixels. It eases the creases where two views disagree.
_CORE = 0.6  # A drawn ray keeps a sample at least this far inside.


def carved_field(depths: np.ndarray, outlines: np.ndarray, drawn: dict[int, np.ndarray]) -> np.ndarray:
    """(S, S, S) float32 from (3, 2, S, S) ODMs and (3, S, S) signed silhouettes, all in pixels.

    The (S, S) coverage of a `drawn` view takes the place of its predicted silhouette.
    """
    size = depths.shape[-1]
    field = np.full((size,) * 3, np.inf, np.float32)
    for axis in range(3):
        steps = np.expand_dims(np.arange(0.5, size, dtype=np.float32), [k for k in range(3) if k != axis])
        for depth, travelled in zip(depths[axis], (steps, size - steps), strict=True):
            # Along the surface's normal, so that a view which sees it edge-on has no more say than others.
            steepness = np.sqrt(1 + np.square(np.gradient(depth)).sum(0))
            behind = travelled - np.expand_dims(depth, axis)
            np.minimum(field, behind / np.expand_dims(steepness, axis), out=field)
        if axis not in drawn:
            np.minimum(field, np.expand_dims(outlines[axis], axis), out=field)
    field = ndimage.gaussian_filter(field, _SMOOTHING, truncate=2.5)
    distances = {axis: outline_distance(coverage) for axis, coverage in drawn.items()}
    hull = np.full_like(field, _REACH)
    for axis, distance in distances.items():
        np.minimum(hull, np.expand_dims(distance, axis), out=hull)
    for axis, distance in distances.items():
        _restore(field, hull, np.minimum(distance, _CORE), axis)
    field = np.minimum(field, hull).clip(-_REACH)
    for axis in range(3):  # So that the surface is closed.
        ends = np.moveaxis(field, axis, 0)[:: size - 1]
        np.minimum(ends, -0.5, out=ends)
    return field


def outline_distance(coverage: np.ndarray) -> np.ndarray:
    """(S, S) about the distance to the outline, positive inside. A line is at least one pixel wide."""
    coverage = coverage / ndimage.maximum_filter(coverage, 3).clip(0.2)
    inside = np.pad(coverage > 0.5, 1)
    whole = (ndimage.distance_transform_edt(inside) - ndimage.distance_transform_edt(~inside))[1:-1, 1:-1]
    return (whole - np.where(whole > 0, 1.5, -0.5) + coverage).astype(np.float32)


def _restore(field: np.ndarray, hull: np.ndarray, wanted: np.ndarray, axis: int) -> None:
    """Raise each ray of the field until its best sample within the hull is as far inside as `wanted`."""
    best = np.where(hull > -0.5, field, -np.inf).max(axis)
    lack = np.where(np.isfinite(best), wanted - best, 0).clip(0)
    # Spread over the neighbours, or the surface would be as rough as the choice of rays.
    lack = ndimage.gaussian_filter(ndimage.maximum_filter(lack, 3), 0.8)
    field += np.expand_dims(lack, axis)
