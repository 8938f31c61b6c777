"""The faces around a vertex, and whether they allow it to move."""

from typing import NamedTuple

import numpy as np

from unvoxel.core.kernels import helper, inline, whole
from unvoxel.core.vectors import Vector, dot, highest, lowest, normal, row, squared, sub
from unvoxel.surface.halfedges import after, before
from unvoxel.surface.simplify.centres import box_holds_centre, sweeps_centre
from unvoxel.surface.simplify.editable import Editable, facing, is_real

MOST_SPOKES = 64
SLIVER = 0.01  # Twice the area over the summed squares of the sides; 0.29 for an equilateral triangle.
LEAST_TURN_COSINE = 0.6  # Between a face before and after one edit.
FOLD_COSINE = -0.3  # Edits make no sharper edge than this, unless there was one already.


class Fans(NamedTuple):
    """Scratch space: what lies around the vertex that goes (row 0) and the one that stays (row 1)."""

    spokes: np.ndarray  # (2, MOST_SPOKES) int32, half-edges that leave it, anticlockwise
    rim: np.ndarray  # (2, MOST_SPOKES + 1) int32, where they end; the first comes again at the end
    costs: np.ndarray  # (MOST_SPOKES,) float64


def new_fans() -> Fans:
    spokes, rim = np.empty((2, MOST_SPOKES), np.int32), np.empty((2, MOST_SPOKES + 1), np.int32)
    return Fans(spokes, rim, np.empty(MOST_SPOKES))


@inline
def gather(mesh: Editable, fans: Fans, side: int, vertex: int) -> int:
    """Fill one row of `fans` and return the number of spokes, or 0 if there are too many."""
    start = edge = whole(mesh.leaving[vertex])
    for count in range(MOST_SPOKES):
        fans.spokes[side, count], fans.rim[side, count] = edge, mesh.origin[after(edge)]
        edge = mesh.twin[before(edge)]
        if edge == start:
            fans.rim[side, count + 1] = fans.rim[side, 0]
            return count + 1
    return 0


@inline
def may_move(
    mesh: Editable,
    keep_centres: bool,
    fans: Fans,
    side: int,
    count: int,
    vertex: int,
    partner: int,
    new: Vector,
) -> bool:
    """Whether the faces around a vertex stay sound, and pass no centre, as it moves to `new`."""
    old = row(mesh.points, vertex)
    low, high, sound = lowest(old, new), highest(old, new), True
    for k in range(count):
        a, b = row(mesh.points, fans.rim[side, k]), row(mesh.points, fans.rim[side, k + 1])
        low, high = lowest(low, a), highest(high, a)
        vanishes = (fans.rim[side, k] == partner) | (fans.rim[side, k + 1] == partner)
        sound &= vanishes | _stays_sound(old, new, a, b) | (not is_real(mesh, fans.spokes[side, k]))
    if not (sound and keep_centres and box_holds_centre(low, high)):
        return sound
    for k in range(count):
        start, end = fans.rim[side, k], fans.rim[side, k + 1]
        # The edge's own two faces sweep once, with the first vertex to move; then they are flat.
        if (side == 1 and (start == partner or end == partner)) or not is_real(mesh, fans.spokes[side, k]):
            continue
        a, b = row(mesh.points, start), row(mesh.points, end)
        if sweeps_centre(old, new, a, b):
            return False
    return True


@helper
def sharpest_fold(mesh: Editable, fans: Fans, side: int, count: int) -> float:
    """The least cosine between a face of the fan and one beside it."""
    least = 1.0
    for k in range(count):
        spoke = whole(fans.spokes[side, k])
        own = facing(mesh, spoke)
        for edge in (spoke, after(spoke)):
            least = min(least, dot(own, facing(mesh, mesh.twin[edge])))
    return least


@inline
def fatness(a: Vector, b: Vector, c: Vector) -> float:
    """The square of the measure that SLIVER bounds."""
    return squared(normal(a, b, c)) / (squared(sub(a, b)) + squared(sub(b, c)) + squared(sub(c, a))) ** 2


@inline
def _stays_sound(old: Vector, new: Vector, a: Vector, b: Vector) -> bool:
    was, now = normal(old, a, b), normal(new, a, b)
    agreement = dot(was, now)
    upright = agreement * abs(agreement) > LEAST_TURN_COSINE**2 * squared(was) * squared(now)
    fat = fatness(new, a, b)
    return upright & ((fat > SLIVER**2) | (fat >= fatness(old, a, b)))
