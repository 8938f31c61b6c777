"""The rasteriser: which cells of a flat grid a triangle covers, a row at a time.

A corner is (column, row, depth), and cell k spans k..k+1. A triangle *holds* the cells with centres in it,
and each centre along a shared edge goes to exactly one triangle. It *touches* all that it passes through.
"""

import math

import numpy as np

from unvoxel.core.kernels import inline, real
from unvoxel.core.vectors import Vector, normal

Triangle = tuple[Vector, Vector, Vector]


@inline
def seen_along(points: np.ndarray, faces: np.ndarray, face: int, axis: int) -> Triangle:
    """A face as an `axis` sees it. The next axis counts the rows, and the one after it the columns."""
    rows, columns = (axis + 1) % 3, (axis + 2) % 3
    a, b, c = points[faces[face, 0]], points[faces[face, 1]], points[faces[face, 2]]
    return (a[columns], a[rows], a[axis]), (b[columns], b[rows], b[axis]), (c[columns], c[rows], c[axis])


@inline
def cell_after(position: float) -> int:
    """The first cell whose centre is at or past `position`."""
    return math.ceil(position - 0.5)


@inline
def rows_held(a: Vector, b: Vector, c: Vector) -> tuple[int, int]:
    if normal(a, b, c)[2] == 0:
        return 0, 0
    return cell_after(min(a[1], b[1], c[1])), cell_after(max(a[1], b[1], c[1]))


@inline
def columns_held(a: Vector, b: Vector, c: Vector, row: int) -> tuple[int, int]:
    low, high = _cut(a, b, c, row + 0.5)
    return (cell_after(low), cell_after(high)) if low <= high else (0, 0)


@inline
def rows_touched(a: Vector, b: Vector, c: Vector) -> tuple[int, int]:
    return math.floor(min(a[1], b[1], c[1])), math.floor(max(a[1], b[1], c[1])) + 1


@inline
def columns_touched(a: Vector, b: Vector, c: Vector, row: int) -> tuple[int, int]:
    below, above = _cut(a, b, c, real(row)), _cut(a, b, c, row + 1.0)
    low, high = min(below[0], above[0]), max(below[1], above[1])
    for corner in (a, b, c):
        if row <= corner[1] <= row + 1:
            low, high = min(low, corner[0]), max(high, corner[0])
    return math.floor(low), math.floor(high) + 1


@inline
def _cut(a: Vector, b: Vector, c: Vector, level: float) -> tuple[float, float]:
    """From where to where a line along the rows runs through the triangle. If it misses, inf to -inf."""
    low, high = np.inf, -np.inf
    for _ in range(3):
        start, end = (a, b) if a[1] < b[1] else (b, a)  # So that both triangles of an edge get one number.
        if start[1] <= level < end[1]:
            at = start[0] + (end[0] - start[0]) * (level - start[1]) / (end[1] - start[1])
            low, high = min(low, at), max(high, at)
        a, b, c = b, c, a
    return low, high


@inline
def weights_at(a: Vector, b: Vector, c: Vector, x: float, y: float) -> Vector:
    """The barycentric coordinates of (x, y)."""
    point, area = (x, y, 0.0), normal(a, b, c)[2] + 1e-30
    return normal(point, b, c)[2] / area, normal(a, point, c)[2] / area, normal(a, b, point)[2] / area


@inline
def hit_at(a: Vector, b: Vector, c: Vector, row: int, column: int) -> Vector:
    """At the centre of a cell that is held: the weights of `b` and `c`, and the depth."""
    point, scale = (column + 0.5, row + 0.5, 0.0), 1 / normal(a, b, c)[2]
    s = min(max(normal(a, point, c)[2] * scale, 0.0), 1.0)
    t = min(max(normal(a, b, point)[2] * scale, 0.0), 1.0 - s)
    return s, t, a[2] + s * (b[2] - a[2]) + t * (c[2] - a[2])
