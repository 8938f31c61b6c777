"""From the 20 views to points and to blocks."""

import numpy as np
from scipy import ndimage

from unvoxel.multiview.rigs import RADIUS, pixel_width, project, unproject

_SURE = 0.995  # A predicted silhouette above this gives a point,
_POSSIBLE = 0.3  # and one above this lets the points of other views through.
_FARTHEST = 0.25  # Predictions fade to the background through the values below this.
_CHUNK = 1 << 18  # Points that are tested at a time.


def fuse(depths: np.ndarray, silhouettes: np.ndarray | None = None) -> np.ndarray:
    """(N, 3) the points of (20, S, S) depth maps that are on, or next to, the object in every view.

    A network gives `silhouettes` too. Without them, the depths are taken to be exact.
    """
    sure, possible = (depths > 0, depths > 0) if silhouettes is None else trusted(depths, silhouettes)
    size = depths.shape[-1]
    points = np.concatenate(
        [unproject(np.argwhere(on) + 0.5, depths[view][on], view, size) for view, on in enumerate(sure)]
    )
    return points[_within(points, ndimage.maximum_filter(possible, (1, 3, 3)))]


def trusted(depths: np.ndarray, silhouettes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of a network's maps, the pixels that surely show the object, and those that may."""
    return (silhouettes > _SURE) & (depths > _FARTHEST), silhouettes > _POSSIBLE


def hull_points(silhouettes: np.ndarray) -> np.ndarray:
    """(N, 3) on the surface of the visual hull of (20, S, S) bool silhouettes, about a pixel apart."""
    side = min(round(2 * RADIUS / pixel_width(silhouettes.shape[-1])), 256)
    solid = carved_cells(silhouettes, None, np.full(3, -RADIUS), 2 * RADIUS / side, (side,) * 3)
    return (np.argwhere(solid & ~ndimage.binary_erosion(solid)) + 0.5) * (2 * RADIUS / side) - RADIUS


def carved_cells(
    silhouettes: np.ndarray,
    depths: np.ndarray | None,
    corner: np.ndarray,
    step: float,
    shape: tuple[int, ...],
) -> np.ndarray:
    """`shape` bool: the cells whose centre is within every silhouette and behind every depth."""
    solid = np.zeros(shape, bool)
    for first in range(0, solid.size, _CHUNK):
        cells = np.arange(first, min(first + _CHUNK, solid.size))
        centres = (corner + (np.stack(np.unravel_index(cells, shape), 1) + 0.5) * step).astype(np.float32)
        solid.flat[cells[_within(centres, silhouettes, depths)]] = True
    return solid


def touched_by(points: np.ndarray, corner: np.ndarray, step: float, shape: tuple[int, ...]) -> np.ndarray:
    """`shape` bool: the cells that hold a point. One outside the grid counts for the nearest."""
    touched = np.zeros(shape, bool)
    touched[tuple(((points - corner) / step).astype(int).clip(0, np.array(shape) - 1).T)] = True
    return touched


def _within(points: np.ndarray, silhouettes: np.ndarray, depths: np.ndarray | None = None) -> np.ndarray:
    """The indices of the (N, 3) points that no view rules out."""
    size, kept = silhouettes.shape[-1], np.arange(len(points))
    for view, silhouette in enumerate(silhouettes):
        pixels, values = project(points, view, size)
        rows, columns = pixels.clip(0, size - 1).astype(np.int32).T
        passed = silhouette[rows, columns]
        if depths is not None:
            passed &= values <= depths[view, rows, columns]
        kept, points = kept[passed], points.compress(passed, 0)
    return kept
