"""Keeps every block centre on its own side of a surface that is being edited."""

import math

from unvoxel.core.kernels import helper, inline
from unvoxel.core.vectors import Vector, cross, dot, highest, length, lowest, normal, sub, unit

CLEARANCE = 0.002  # Blocks between a centre and any new face: far more than float32 rounds away.


@inline
def _cells(low: float, high: float) -> tuple[int, int]:
    """The range of cells whose centres lie between `low` and `high`, or close by."""
    return math.ceil(low - 0.5 - CLEARANCE), math.floor(high - 0.5 + CLEARANCE) + 1


@inline
def box_holds_centre(low: Vector, high: Vector) -> bool:
    x, y, z = _cells(low[0], high[0]), _cells(low[1], high[1]), _cells(low[2], high[2])
    return (x[0] < x[1]) & (y[0] < y[1]) & (z[0] < z[1])


@inline
def _rolled(a: Vector) -> Vector:
    return a[1], a[2], a[0]


@helper
def sweeps_centre(old: Vector, new: Vector, a: Vector, b: Vector) -> bool:
    """Whether triangle (old, a, b) passes a centre, or ends beside one, as it turns into (new, a, b)."""
    up = unit(normal(new, a, b))
    for _ in range(2):  # The lattice looks the same along every axis, so let the triangle face z.
        if abs(up[2]) < max(abs(up[0]), abs(up[1])):
            old, new, a, b, up = _rolled(old), _rolled(new), _rolled(a), _rolled(b), _rolled(up)
    low, high = lowest(lowest(old, new), lowest(a, b)), highest(highest(old, new), highest(a, b))
    if up[2] == 0 or not box_holds_centre(low, high):  # Without area, it sweeps no volume.
        return False
    rise = dot(up, sub(old, new)) / up[2]
    xs, ys = _cells(low[0], high[0]), _cells(low[1], high[1])
    for i in range(xs[0], xs[1]):
        for j in range(ys[0], ys[1]):
            z = new[2] - (up[0] * (i + 0.5 - new[0]) + up[1] * (j + 0.5 - new[1])) / up[2]
            zs = _cells(z + min(rise, 0.0) - CLEARANCE, z + max(rise, 0.0) + CLEARANCE)
            for k in range(zs[0], zs[1]):
                centre = (i + 0.5, j + 0.5, k + 0.5)
                if _in_tetrahedron(centre, old, new, a, b) or _grazes(centre, new, a, b):
                    return True
    return False


@inline
def _in_tetrahedron(point: Vector, p: Vector, q: Vector, r: Vector, s: Vector) -> bool:
    a, b, c, d = sub(p, point), sub(q, point), sub(r, point), sub(s, point)
    ab, cd = cross(a, b), cross(c, d)
    w, x, y, z = dot(b, cd), -dot(a, cd), dot(d, ab), -dot(c, ab)
    volume = w + x + y + z
    if abs(volume) < 1e-13:
        return False
    return min(w / volume, x / volume, y / volume, z / volume) > -1e-6


@inline
def _grazes(point: Vector, a: Vector, b: Vector, c: Vector) -> bool:
    up = unit(normal(a, b, c))
    if abs(dot(up, sub(point, a))) > CLEARANCE:
        return False
    for _ in range(3):
        if dot(up, normal(a, b, point)) < -CLEARANCE * length(sub(b, a)):
            return False
        a, b, c = b, c, a
    return True
