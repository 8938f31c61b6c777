"""The nearest and the farthest depth of a mesh at each pixel."""

import numpy as np

from unvoxel.core.kernels import inline, kernel
from unvoxel.core.raster import columns_held, hit_at, rows_held, seen_along
from unvoxel.core.vectors import add, row, scaled, sub


def depth_range(points: np.ndarray, faces: np.ndarray, size: int, with_edges: bool = False) -> np.ndarray:
    """(2, size, size) float32: the lowest and highest third coordinate over each pixel's centre.

    `points` (V, 3) are in pixels. The background holds inf and -inf. `with_edges` also marks each pixel
    that an edge passes through, so that wires, and sheets seen edge-on, are not lost.
    """
    buffer = np.empty((2, size, size), np.float32)
    buffer[0], buffer[1] = np.inf, -np.inf
    points, faces = np.ascontiguousarray(points, np.float64), np.ascontiguousarray(faces, np.int64)
    _fill(points, faces, buffer)
    if with_edges:
        _trace(points, faces, buffer)
    return buffer


@kernel
def _fill(points: np.ndarray, faces: np.ndarray, buffer: np.ndarray) -> None:
    size = buffer.shape[1]
    for face in range(len(faces)):
        a, b, c = seen_along(points, faces, face, 2)
        top, bottom = rows_held(a, b, c)
        for u in range(max(top, 0), min(bottom, size)):
            left, right = columns_held(a, b, c, u)
            for v in range(max(left, 0), min(right, size)):
                _mark(buffer, u, v, hit_at(a, b, c, u, v)[2])


@kernel
def _trace(points: np.ndarray, faces: np.ndarray, buffer: np.ndarray) -> None:
    for face in range(len(faces)):
        for corner in range(3):
            start = row(points, faces[face, corner])
            along = sub(row(points, faces[face, corner - 1]), start)
            steps = int(max(abs(along[0]), abs(along[1]))) + 1
            for step in range(steps + 1):
                u, v, depth = add(start, scaled(along, step / steps))
                if min(u, v) >= 0 and max(u, v) < buffer.shape[1]:
                    _mark(buffer, int(u), int(v), depth)


@inline
def _mark(buffer: np.ndarray, u: int, v: int, depth: float) -> None:
    buffer[0, u, v], buffer[1, u, v] = min(buffer[0, u, v], depth), max(buffer[1, u, v], depth)
