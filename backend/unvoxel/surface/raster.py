"""Which cells of a flat grid a triangle touches."""

import math

import numpy as np

from unvoxel.surface.vectors import Vector, inline, normal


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
