"""Orthographic depth maps (ODMs): the six views of a grid along its axes."""

from dataclasses import dataclass

import numba
import numpy as np


@dataclass(frozen=True)
class FineViews:
    """Six super-resolved views, as one (2, U, V) float32 array per axis.

    Entry 0 looks from the low side and entry 1 from the high side. U and V are the other two axes in
    order. Maps are never mirrored, so opposite views align pixel for pixel.
    """

    depths: list[np.ndarray]  # In blocks, from the side of the grid where the rays start.
    silhouettes: list[np.ndarray]  # About the distance to the outline in blocks, positive on the object.
    factor: int  # Pixels along a block's side.


def depth_maps(filled: np.ndarray) -> list[np.ndarray]:
    """Per axis (2, U, V) int16: the empty cells before the first filled one, or all if there is none."""
    maps = []
    for axis, length in enumerate(filled.shape):
        depths = np.stack([filled.argmax(axis), np.flip(filled, axis).argmax(axis)])
        maps.append(np.where(filled.any(axis), depths, length).astype(np.int16))
    return maps


def enlarge(array: np.ndarray, factor: int, axes: tuple[int, ...]) -> np.ndarray:
    """Repeat every entry `factor` times along `axes`."""
    for axis in axes:
        array = array.repeat(factor, axis)
    return array


def exact_views(solid: np.ndarray, factor: int) -> FineViews:
    """The true views of a fine boolean grid with `factor` voxels to a block."""
    maps = depth_maps(solid)
    return FineViews(
        [depths.astype(np.float32) / factor for depths in maps],
        [
            ((depths < length) - np.float32(0.5)) / factor
            for depths, length in zip(maps, solid.shape, strict=True)
        ],
        factor,
    )


def smooth_views(views: FineViews, radius: int, threshold: float) -> FineViews:
    """Average each depth with those within `radius` pixels that differ by less than `threshold` blocks."""
    pairs = zip(views.depths, views.silhouettes, strict=True)
    depths = [_smooth(depth, silhouette, radius, threshold) for depth, silhouette in pairs]
    return FineViews(depths, views.silhouettes, views.factor)


@numba.njit(cache=True, nogil=True)
def _smooth(depths: np.ndarray, silhouettes: np.ndarray, radius: int, threshold: float) -> np.ndarray:
    smoothed = depths.copy()
    _, width, height = depths.shape
    for side, u, v in np.ndindex(depths.shape):
        if silhouettes[side, u, v] <= 0:
            continue
        total, count = 0.0, 0
        for i in range(max(u - radius, 0), min(u + radius + 1, width)):
            for j in range(max(v - radius, 0), min(v + radius + 1, height)):
                if silhouettes[side, i, j] > 0 and abs(depths[side, i, j] - depths[side, u, v]) < threshold:
                    total += depths[side, i, j]
                    count += 1
        smoothed[side, u, v] = total / count
    return smoothed
