"""Which cells of a grid a mesh passes through."""

import numba
import numpy as np

from unvoxel.core.kernels import compiled_loosely


@compiled_loosely
def touching_faces(vertices: np.ndarray, faces: np.ndarray, owner: np.ndarray) -> None:
    """Write into `owner` (X, Y, Z), for each cell that the mesh touches, 1 + the index of a face there.

    `vertices` (V, 3) float64 are in cells. A bool `owner` just marks the cells.
    """
    polygon, strip, column, scratch = np.empty((4, 12, 3))
    for face in range(len(faces)):
        for corner in range(3):
            polygon[corner] = vertices[faces[face, corner]]
        first_x, last_x = _span(polygon, 3, 0, owner.shape[0])
        for x in range(first_x, last_x + 1):
            strip_corners = _slab(polygon, 3, 0, x, scratch, strip)
            first_y, last_y = _span(strip, strip_corners, 1, owner.shape[1])
            for y in range(first_y, last_y + 1):
                column_corners = _slab(strip, strip_corners, 1, y, scratch, column)
                first_z, last_z = _span(column, column_corners, 2, owner.shape[2])
                for z in range(first_z, last_z + 1):
                    owner[x, y, z] = face + 1


@numba.njit(fastmath=True, inline="always")
def _span(polygon: np.ndarray, corners: int, axis: int, size: int) -> tuple[int, int]:
    """First and last cell along `axis` that the polygon reaches."""
    low, high = float(size), -1.0
    for corner in range(corners):
        low, high = min(low, polygon[corner, axis]), max(high, polygon[corner, axis])
    return max(int(np.floor(low)), 0), min(int(np.floor(high)), size - 1)


@numba.njit(fastmath=True, inline="always")
def _slab(
    polygon: np.ndarray, corners: int, axis: int, cell: int, scratch: np.ndarray, out: np.ndarray
) -> int:
    """Cut out the part of the polygon between `cell` and `cell + 1`; returns its corner count."""
    return _clip(scratch, _clip(polygon, corners, axis, cell, 1.0, scratch), axis, cell + 1, -1.0, out)


@compiled_loosely
def _clip(polygon: np.ndarray, corners: int, axis: int, plane: int, side: float, out: np.ndarray) -> int:
    count = 0
    for here in range(corners):
        after = here + 1 if here + 1 < corners else 0
        a, b = side * (polygon[here, axis] - plane), side * (polygon[after, axis] - plane)
        if a >= 0:
            for k in range(3):
                out[count, k] = polygon[here, k]
            count += 1
        if a * b < 0:
            for k in range(3):
                out[count, k] = polygon[here, k] + (polygon[after, k] - polygon[here, k]) * a / (a - b)
            count += 1
    return count
