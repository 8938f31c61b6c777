"""Edge flips that line edges up with creases and give flat parts well-shaped faces."""

import numpy as np

from unvoxel.core.kernels import inline, kernel, whole
from unvoxel.core.vectors import Vector, cross, dot, length, normal, row, sub, unit
from unvoxel.surface.halfedges import after, before, corners, face_of, join
from unvoxel.surface.simplify.centres import sweeps_centre
from unvoxel.surface.simplify.editable import FROZEN, GONE, Editable, facing, is_border, is_real, reflected
from unvoxel.surface.simplify.fans import SLIVER, fatness

FLAT = 0.02  # Radians of bend that a better-shaped pair of faces is worth.


@kernel
def flip_edges(mesh: Editable, tolerance: float, keep_centres: bool) -> int:
    """Flip each edge that is better the other way, if the surface moves by at most `tolerance`."""
    flipped = 0
    for edge in range(len(mesh.origin)):
        if mesh.region[face_of(edge)] == GONE or mesh.twin[edge] < edge or is_border(mesh, edge):
            continue
        if not is_real(mesh, edge):
            continue
        a, b, c = corners(mesh.points, mesh.origin, edge)
        d = row(mesh.points, mesh.origin[before(mesh.twin[edge])])
        if not _is_better(mesh, edge, a, b, c, d, tolerance) or not _keeps_topology(mesh, edge):
            continue
        if keep_centres and (sweeps_centre(b, d, c, a) or sweeps_centre(a, c, d, b)):
            continue
        _flip(mesh, edge)
        flipped += 1
    return flipped


@inline
def _is_better(
    mesh: Editable, edge: int, a: Vector, b: Vector, c: Vector, d: Vector, tolerance: float
) -> bool:
    """Whether faces (c, a, d) and (d, b, c) should replace (a, b, c) and (b, a, d)."""
    up = cross(sub(b, a), sub(c, d))
    if not abs(dot(up, sub(c, a))) < tolerance * length(up):
        return False
    at_a, at_b = normal(c, a, d), normal(d, b, c)
    if min(dot(at_a, up), dot(at_b, up)) <= 0:
        return False
    was, now = min(fatness(a, b, c), fatness(b, a, d)), min(fatness(c, a, d), fatness(d, b, c))
    if now < min(was, SLIVER**2):
        return False
    at_a, at_b, at_c, at_d = unit(at_a), unit(at_b), unit(normal(a, b, c)), unit(normal(b, a, d))
    if dot(at_a, at_b) < min(dot(at_c, at_d), 0.5):
        return False
    gain = _bend(at_c, at_d, a, b) - _bend(at_a, at_b, c, d)
    back = whole(mesh.twin[edge])
    sides = (
        (after(edge), at_c, at_b, b, c),
        (before(edge), at_c, at_a, c, a),
        (after(back), at_d, at_a, a, d),
        (before(back), at_d, at_b, d, b),
    )
    for side, old, new, start, end in sides:
        if is_real(mesh, mesh.twin[side]):
            outside = facing(mesh, mesh.twin[side])
            gain += _bend(old, outside, start, end) - _bend(new, outside, start, end)
        else:  # Half of the bend against its own image is this side's.
            on = whole(mesh.pins[mesh.origin[side]] & mesh.pins[mesh.origin[after(side)]]) & mesh.mirrors
            gain += (
                _bend(old, reflected(old, on), start, end) - _bend(new, reflected(new, on), start, end)
            ) / 2
    return gain + FLAT * length(sub(b, a)) * (now - was) / (now + was) > 1e-6


@inline
def _bend(left: Vector, right: Vector, start: Vector, end: Vector) -> float:
    """Nearly an edge's length times its angle; it grows faster towards a fold."""
    return length(sub(end, start)) * length(sub(left, right)) / np.sqrt(0.501 + 0.5 * dot(left, right))


@inline
def _keeps_topology(mesh: Editable, edge: int) -> bool:
    """The new edge must not be there already, and the flip must not tilt a face on a wall or a frozen one."""
    start = spoke = before(edge)
    far = mesh.origin[before(mesh.twin[edge])]
    ends = mesh.pins[mesh.origin[edge]] & mesh.pins[mesh.origin[after(edge)]]
    if ends & FROZEN or ends != mesh.pins[mesh.origin[start]] & mesh.pins[far]:
        return False
    while mesh.origin[after(spoke)] != far:
        spoke = mesh.twin[before(spoke)]
        if spoke == start:
            return True
    return False


@inline
def _flip(mesh: Editable, edge: int) -> None:
    origin, twin = mesh.origin, mesh.twin
    back = whole(twin[edge])
    a, b, c, d = origin[edge], origin[back], origin[before(edge)], origin[before(back)]
    outside_bc, outside_ad = twin[after(edge)], twin[after(back)]
    origin[after(edge)], origin[after(back)] = d, c
    join(twin, edge, outside_ad)
    join(twin, back, outside_bc)
    join(twin, after(edge), after(back))
    mesh.leaving[a], mesh.leaving[b] = edge, back
    for vertex in (a, b, c, d):
        mesh.cheapest[vertex] = 0
