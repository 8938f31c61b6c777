"""Moves what rested on blocks onto the smooth surface that they became."""

from dataclasses import replace

import numpy as np

from unvoxel.blocks.crossings import find_crossings
from unvoxel.blocks.kept import FREE, Kept, flat_shaded
from unvoxel.core.grids import SIDES
from unvoxel.core.mesh import Surface, scaled_normals

_LINES = 3  # Along a block's side.
_REACH = 1.25  # Blocks. A surface further off is not the one that a thing rested on.
_MARGIN = 4  # Blocks. It keeps all coordinates positive.


def seated(kept: Kept, smooth: Surface) -> Surface:
    """The kept surface, resting on `smooth`. Both are in the coordinates of the main blocks."""
    moves = np.zeros(kept.feet.shape)
    normals = scaled_normals(smooth.vertices, smooth.faces)
    for up in np.unique(kept.ups[kept.ups != FREE]).tolist():
        chosen, facing = kept.ups == up, normals @ SIDES[up] > 0
        moves[chosen, up % 3] = _gaps(
            kept.feet[chosen], up % 3, smooth.vertices, smooth.faces[facing], normals[facing]
        )
    return flat_shaded(replace(kept.surface, vertices=(kept.surface.vertices + moves).astype(np.float32)))


def _gaps(
    feet: np.ndarray, axis: int, vertices: np.ndarray, faces: np.ndarray, normals: np.ndarray
) -> np.ndarray:
    """(N,) along `axis` from `feet` (N, 3) to the nearest of the faces, or 0 if none is in reach."""
    feet, vertices = (feet + _MARGIN) * _LINES, (vertices.astype(np.float64) + _MARGIN) * _LINES
    crossings = find_crossings(vertices, faces, (axis,))
    if len(crossings.faces) == 0:
        return np.zeros(len(feet))
    length = 2 * np.ceil(max(feet.max(), vertices.max()))

    def places(points: np.ndarray) -> np.ndarray:
        """On all the lines, laid end to end."""
        return (np.floor(points[:, axis - 1]) * length + np.floor(points[:, axis - 2])) * length + points[
            :, axis
        ]

    points, wanted = crossings.points, places(feet)
    order = np.argsort(places(points))
    marks = places(points)[order]
    nearest = np.searchsorted((marks[1:] + marks[:-1]) / 2, wanted)
    gaps, hits = marks[nearest] - wanted, order[nearest]
    # A foot lies a little beside its line, where the face is higher or lower.
    normals = normals[crossings.faces[hits]]
    exact = (normals * (points[hits] - feet)).sum(1) / normals[:, axis]
    return _spread(feet / _LINES, exact.clip(gaps - 1, gaps + 1) / _LINES, np.abs(gaps) < _REACH * _LINES)


def _spread(feet: np.ndarray, gaps: np.ndarray, is_found: np.ndarray) -> np.ndarray:
    """(N,) with each foot that hangs over a rounded edge following the nearest that found the surface."""
    from scipy.spatial import KDTree

    nearest = KDTree(feet[is_found]).query(feet[~is_found], distance_upper_bound=_REACH)[1]
    gaps[~is_found] = np.append(gaps[is_found], 0)[nearest]
    return gaps
