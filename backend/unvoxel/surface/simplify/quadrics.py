"""Sums of squared distances to planes (Garland and Heckbert's quadrics).

A quadric is xx, xy, xz, yy, yz, zz, x, y, z, constant, weight. Each is kept relative to its own vertex, so
that float32 is enough anywhere in a large scene.
"""

import numpy as np

from unvoxel.core.kernels import inline, real
from unvoxel.core.vectors import Vector, add, cross, dot, scaled

SIZE = 11
WEIGHT = 10
Quadric = tuple[float, float, float, float, float, float, float, float, float, float, float]


@inline
def load(quadrics: np.ndarray, vertex: int) -> Quadric:
    q, f = quadrics[vertex], real
    return f(q[0]), f(q[1]), f(q[2]), f(q[3]), f(q[4]), f(q[5]), f(q[6]), f(q[7]), f(q[8]), f(q[9]), f(q[10])


@inline
def store(quadrics: np.ndarray, vertex: int, q: Quadric) -> None:
    out = quadrics[vertex]
    out[0], out[1], out[2], out[3], out[4], out[5], out[6], out[7], out[8], out[9], out[10] = q


@inline
def add_plane(quadrics: np.ndarray, vertex: int, direction: Vector, weight: float) -> None:
    """Add the plane through the vertex. A `direction` longer than 1 makes errors count for more."""
    q, (x, y, z) = quadrics[vertex], direction
    q[0] += weight * x * x
    q[1] += weight * x * y
    q[2] += weight * x * z
    q[3] += weight * y * y
    q[4] += weight * y * z
    q[5] += weight * z * z
    q[WEIGHT] += weight


@inline
def add_slope(quadrics: np.ndarray, vertex: int, slope: Vector) -> None:
    """Add half a gradient, as a plane that misses the vertex gives."""
    for axis in range(3):
        quadrics[vertex, 6 + axis] += slope[axis]


@inline
def add_plane_at(quadrics: np.ndarray, vertex: int, direction: Vector, gap: float, weight: float) -> None:
    """Add the plane that lies `gap` from the vertex, in the unit `direction`."""
    add_plane(quadrics, vertex, direction, weight)
    add_slope(quadrics, vertex, scaled(direction, -weight * gap))
    quadrics[vertex, 9] += weight * gap**2


@inline
def plus(p: Quadric, q: Quadric, k: float) -> Quadric:
    """p + k q."""
    return (
        p[0] + k * q[0], p[1] + k * q[1], p[2] + k * q[2], p[3] + k * q[3], p[4] + k * q[4], p[5] + k * q[5],
        p[6] + k * q[6], p[7] + k * q[7], p[8] + k * q[8], p[9] + k * q[9], p[10] + k * q[10],
    )  # fmt: skip


@inline
def _times(q: Quadric, d: Vector) -> Vector:
    return dot((q[0], q[1], q[2]), d), dot((q[1], q[3], q[4]), d), dot((q[2], q[4], q[5]), d)


@inline
def error(q: Quadric, offset: Vector) -> float:
    return dot(add(_times(q, offset), (2 * q[6], 2 * q[7], 2 * q[8])), offset) + q[9]


@inline
def moved(q: Quadric, offset: Vector) -> Quadric:
    """The same planes, as seen from `offset`."""
    x, y, z = add(_times(q, offset), (q[6], q[7], q[8]))
    return q[0], q[1], q[2], q[3], q[4], q[5], x, y, z, error(q, offset), q[WEIGHT]


@inline
def minimum(q: Quadric, home: Vector, pull: Vector) -> Vector:
    """The offset of least error, with a spring of stiffness `pull` along each axis towards `home`."""
    a, b, c = (q[0] + pull[0], q[1], q[2]), (q[1], q[3] + pull[1], q[4]), (q[2], q[4], q[5] + pull[2])
    force = (pull[0] * home[0] - q[6], pull[1] * home[1] - q[7], pull[2] * home[2] - q[8])
    bc, ca, ab = cross(b, c), cross(c, a), cross(a, b)
    return scaled((dot(bc, force), dot(ca, force), dot(ab, force)), 1 / dot(a, bc))
