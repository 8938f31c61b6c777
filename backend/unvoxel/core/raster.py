"""Which cells of a flat grid a triangle touches."""

import math

import numba
import numpy as np

from unvoxel.core.kernels import compiled, inline
from unvoxel.core.vectors import Vector, normal


@inline
def rows_touched(a: Vector, b: Vector, c: Vector) -> tuple[int, int]:
    """The range of rows (y) that the triangle touches."""
    return math.floor(min(a[1], b[1], c[1])), math.floor(max(a[1], b[1], c[1])) + 1


@inline
def columns_touched(a: Vector, b: Vector, c: Vector, y: int) -> tuple[int, int]:
    """The range of cells that the triangle touches in one of those rows."""
    low, high = np.inf, -np.inf
    for _ in range(3):
        if y <= a[1] <= y + 1:
            low, high = min(low, a[0]), max(high, a[0])
        for level in (y, y + 1):
            if (a[1] - level) * (b[1] - level) < 0:
                x = a[0] + (b[0] - a[0]) * (level - a[1]) / (b[1] - a[1])
                low, high = min(low, x), max(high, x)
        a, b, c = b, c, a
    return math.floor(low), math.floor(high) + 1


@inline
def weights_at(a: Vector, b: Vector, c: Vector, x: float, y: float) -> Vector:
    """The barycentric coordinates of (x, y), as the triangle is seen along z."""
    point, area = (x, y, 0.0), normal(a, b, c)[2] + 1e-30
    return normal(point, b, c)[2] / area, normal(a, point, c)[2] / area, normal(a, b, point)[2] / area


def depth_range(points: np.ndarray, faces: np.ndarray, size: int, with_edges: bool = False) -> np.ndarray:
    """(2, size, size) float32: the lowest and highest third coordinate over each pixel's centre.

    `points` (V, 3) are in pixels. The background holds inf and -inf. `with_edges` also marks each pixel
    that an edge passes through, so that wires, and sheets seen edge-on, are not lost.
    """
    buffer = np.empty((2, size, size), np.float32)
    buffer[0], buffer[1] = np.inf, -np.inf
    triangles = np.ascontiguousarray(points, np.float64).take(faces, 0)
    _fill(triangles, buffer)
    if with_edges:
        _trace(triangles, buffer)
    return buffer


@compiled
def _fill(triangles: np.ndarray, buffer: np.ndarray) -> None:
    size = buffer.shape[1]
    for face in range(len(triangles)):
        ax, ay, az = triangles[face, 0, 0], triangles[face, 0, 1], triangles[face, 0, 2]
        bx, by, bz = triangles[face, 1, 0] - ax, triangles[face, 1, 1] - ay, triangles[face, 1, 2] - az
        cx, cy, cz = triangles[face, 2, 0] - ax, triangles[face, 2, 1] - ay, triangles[face, 2, 2] - az
        area = bx * cy - by * cx
        if abs(area) < 1e-12:
            continue
        scale = 1 / area
        for u in range(max(int(ax + min(0, bx, cx) + 0.5), 0), min(int(ax + max(0, bx, cx) + 0.5), size)):
            for v in range(max(int(ay + min(0, by, cy) + 0.5), 0), min(int(ay + max(0, by, cy) + 0.5), size)):
                x, y = u + 0.5 - ax, v + 0.5 - ay
                near_b, near_c = (x * cy - y * cx) * scale, (bx * y - by * x) * scale
                if min(near_b, near_c, 1 - near_b - near_c) > -1e-9:
                    _mark(buffer, u, v, az + near_b * bz + near_c * cz)


@compiled
def _trace(triangles: np.ndarray, buffer: np.ndarray) -> None:
    for face, corner in np.ndindex(len(triangles), 3):
        start, end = triangles[face, corner], triangles[face, corner - 1]
        x, y, z = end[0] - start[0], end[1] - start[1], end[2] - start[2]
        steps = int(max(abs(x), abs(y))) + 1
        for step in range(steps + 1):
            share = step / steps
            u, v = start[0] + share * x, start[1] + share * y
            if min(u, v) >= 0 and max(u, v) < buffer.shape[1]:
                _mark(buffer, int(u), int(v), start[2] + share * z)


@numba.njit(inline="always")
def _mark(buffer: np.ndarray, u: int, v: int, depth: float) -> None:
    buffer[0, u, v], buffer[1, u, v] = min(buffer[0, u, v], depth), max(buffer[1, u, v], depth)
