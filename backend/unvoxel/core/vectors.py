"""Three-vectors as tuples, which compiled code keeps in registers."""

import numpy as np

from unvoxel.core.kernels import inline, real

Vector = tuple[float, float, float]


@inline
def row(rows: np.ndarray, index: int) -> Vector:
    return real(rows[index, 0]), real(rows[index, 1]), real(rows[index, 2])


@inline
def set_row(rows: np.ndarray, index: int, a: Vector) -> None:
    rows[index, 0], rows[index, 1], rows[index, 2] = a


@inline
def add(a: Vector, b: Vector) -> Vector:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@inline
def sub(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inline
def scaled(a: Vector, factor: float) -> Vector:
    return a[0] * factor, a[1] * factor, a[2] * factor


@inline
def masked(a: Vector, mask: Vector) -> Vector:
    return a[0] * mask[0], a[1] * mask[1], a[2] * mask[2]


@inline
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inline
def squared(a: Vector) -> float:
    return dot(a, a)


@inline
def length(a: Vector) -> float:
    return np.sqrt(dot(a, a))


@inline
def unit(a: Vector) -> Vector:
    return scaled(a, 1 / (length(a) + 1e-30))


@inline
def lowest(a: Vector, b: Vector) -> Vector:
    return min(a[0], b[0]), min(a[1], b[1]), min(a[2], b[2])


@inline
def highest(a: Vector, b: Vector) -> Vector:
    return max(a[0], b[0]), max(a[1], b[1]), max(a[2], b[2])


@inline
def normal(a: Vector, b: Vector, c: Vector) -> Vector:
    """The triangle's normal, as long as twice its area."""
    return cross(sub(b, a), sub(c, a))
