"""Edge collapses that keep a mesh's topology, its borders and the block centres' sides."""

from typing import NamedTuple

import numpy as np

from unvoxel.core.kernels import helper, inline, kernel, real, whole
from unvoxel.core.vectors import Vector, dot, normal, row, scaled, set_row, squared, sub, unit
from unvoxel.surface.halfedges import after, before, face_of, join
from unvoxel.surface.simplify import quadrics
from unvoxel.surface.simplify.editable import (
    FROZEN,
    GONE,
    Editable,
    facing,
    is_border,
    is_real,
    loose_axes,
    placed,
)
from unvoxel.surface.simplify.fans import (
    FOLD_COSINE,
    MOST_SPOKES,
    Fans,
    gather,
    may_move,
    new_fans,
    sharpest_fold,
)
from unvoxel.surface.simplify.quadrics import WEIGHT, Quadric

BORDER_WEIGHT = 0.3  # Colour borders may stray further than the shape.
WIDE_AREA = 40.0  # Square blocks. Errors are averaged over little more, or a wide wall would swallow a dent.
SLACK, STIFF = 2e-4, 1e5  # Springs to the middle of the edge, along free and pinned axes.
NEVER = 1e30
WAITING, TRIED, MERGED = range(3)  # A vertex in one sweep. It merges only once, so that faces grow evenly.


class Rules(NamedTuple):
    limit: float  # Mean squared error that a collapse may leave, in square blocks.
    length_cost: float  # Added per square block of edge, so that short edges go first where all is flat.
    free: bool  # The merged vertex may move to where it fits best.
    keep_centres: bool


def collapse_within(
    mesh: Editable, rules: Rules, states: np.ndarray, first: int, last: int, most: int
) -> int:
    """Remove up to `most` of the vertices from `first` up to `last`, in one sweep. Returns how many went.

    `states` (V,) uint8 begins as WAITING. A vertex whose collapse could touch another range is left so,
    and sweeps over separate ranges may therefore run side by side.
    """
    return _sweep(mesh, rules, new_fans(), states[first:last], first, most)


@kernel
def _sweep(mesh: Editable, rules: Rules, fans: Fans, states: np.ndarray, first: int, most: int) -> int:
    removed = 0
    for vertex in range(first, first + len(states)):
        if removed >= most:
            break
        if mesh.leaving[vertex] == GONE or states[vertex - first] or mesh.cheapest[vertex] > rules.limit:
            continue
        count = gather(mesh, fans, 0, vertex)
        if count and _rim_within(fans, 0, count, first, len(states)):
            states[vertex - first] = TRIED
            _price_spokes(mesh, rules, fans, vertex, count, states, first)
            removed += _collapse_cheapest(mesh, rules, fans, vertex, count, states, first)
    return removed


@inline
def _rim_within(fans: Fans, side: int, count: int, first: int, span: int) -> bool:
    within = True
    for k in range(count):
        within &= 0 <= fans.rim[side, k] - first < span
    return within


@inline
def _price_spokes(
    mesh: Editable, rules: Rules, fans: Fans, vertex: int, count: int, states: np.ndarray, first: int
) -> None:
    """Fill `fans.costs`."""
    on_border = False
    for k in range(count):
        on_border |= mesh.region[face_of(fans.spokes[0, k])] != mesh.region[face_of(fans.spokes[0, 0])]
    cheapest = NEVER
    for k in range(count):
        other, cost = whole(fans.rim[0, k]), NEVER
        merged = states[other - first] == MERGED
        if _may_join(mesh, rules.free, whole(fans.spokes[0, k]), vertex, other, on_border):
            offset = sub(row(mesh.points, other), row(mesh.points, vertex))
            cost = rules.length_cost * squared(offset)
            if not rules.free:  # So cheap that working it out in vain beats a branch that is hard to foresee.
                cost += (not merged) * _cost_in_place(mesh, vertex, other, on_border)
            elif not merged:
                cost += _best_place(mesh, vertex, other)[0]
        cheapest = min(cheapest, cost)
        fans.costs[k] = max(cost, merged * NEVER)
    mesh.cheapest[vertex] = cheapest


@inline
def _may_join(mesh: Editable, free: bool, edge: int, vertex: int, other: int, on_border: bool) -> bool:
    """A vertex on a border or a wall only moves along it, or into the corner with another wall."""
    own, both = whole(mesh.pins[vertex]), whole(mesh.pins[vertex] | mesh.pins[other])
    if own & FROZEN:
        return False
    if both != mesh.pins[other]:
        return free and both != own and not both & (both >> 3 & 7 | FROZEN)
    return not on_border or is_border(mesh, edge)


@inline
def _per_area(area: float) -> float:
    return 1 / (area + 1e-12) + 1 / WIDE_AREA


@inline
def _cost_in_place(mesh: Editable, vertex: int, other: int, on_border: bool) -> float:
    """The error left by moving `vertex` onto `other`."""
    offset = sub(row(mesh.points, other), row(mesh.points, vertex))
    shape = quadrics.error(quadrics.load(mesh.shape, vertex), offset) + mesh.shape[other, 9]
    cost = shape * _per_area(real(mesh.shape[vertex, WEIGHT] + mesh.shape[other, WEIGHT]))
    if on_border:
        border = quadrics.error(quadrics.load(mesh.border, vertex), offset) + mesh.border[other, 9]
        cost += border * BORDER_WEIGHT / (mesh.border[vertex, WEIGHT] + mesh.border[other, WEIGHT] + 1e-12)
    return cost


@inline
def _summed(table: np.ndarray, vertex: int, other: int, offset: Vector) -> Quadric:
    """Both vertices' quadrics, as seen from `other`, which lies at `offset` from `vertex`."""
    return quadrics.plus(
        quadrics.load(table, other), quadrics.moved(quadrics.load(table, vertex), offset), 1.0
    )


@inline
def _best_place(mesh: Editable, vertex: int, other: int) -> tuple[float, Vector]:
    """The least error that merging two vertices can leave, and where."""
    there = row(mesh.points, other)
    offset = sub(there, row(mesh.points, vertex))
    total = _summed(mesh.shape, vertex, other, offset)
    total = quadrics.plus(total, total, _per_area(total[WEIGHT]) - 1)
    if mesh.border[vertex, WEIGHT] + mesh.border[other, WEIGHT] > 0:
        border = _summed(mesh.border, vertex, other, offset)
        total = quadrics.plus(total, border, BORDER_WEIGHT / border[WEIGHT])
    pins = whole(mesh.pins[vertex] | mesh.pins[other])
    home = sub(placed(mesh, there, scaled(offset, -0.5), pins), there)
    pull = sub((STIFF, STIFF, STIFF), scaled(loose_axes(pins), STIFF - SLACK))
    place = placed(mesh, there, quadrics.minimum(total, home, pull), pins)
    return quadrics.error(total, sub(place, there)), place


@inline
def _collapse_cheapest(
    mesh: Editable, rules: Rules, fans: Fans, vertex: int, count: int, states: np.ndarray, first: int
) -> bool:
    """Merge the vertex into a neighbour, if some collapse is cheap and safe."""
    while True:
        best, least = 0, NEVER
        for k in range(count):
            best, least = best + (fans.costs[k] < least) * (k - best), min(least, fans.costs[k])
        if not least <= rules.limit:
            return False
        fans.costs[best] = NEVER
        other = whole(fans.rim[0, best])
        other_count = gather(mesh, fans, 1, other)
        if rules.free and not _rim_within(fans, 1, other_count, first, len(states)):
            states[vertex - first] = WAITING
            return False
        if not _keeps_topology(fans, count, other_count):
            continue
        newly_on = whole(mesh.pins[vertex] ^ mesh.pins[other]) & mesh.mirrors
        if newly_on and _pinches(mesh, fans, vertex, count, other_count, newly_on):
            continue
        place = row(mesh.points, other)
        if rules.free:
            found, place = _safe_place(mesh, rules, fans, vertex, count, other, other_count)
        else:
            found = may_move(mesh, rules.keep_centres, fans, 0, count, vertex, other, place)
        if found:
            _merge(mesh, fans, count, best, place)
            for k in range(other_count if rules.free else 0):
                mesh.cheapest[fans.rim[1, k]] = 0
            states[other - first] = MERGED
            return True


@inline
def _keeps_topology(fans: Fans, count: int, other_count: int) -> bool:
    """The link condition: the ends share only the two neighbours across the edge, and are no tetrahedron."""
    if other_count == 0 or not 2 < count + other_count - 4 <= MOST_SPOKES // 2:
        return False
    shared = 0
    for k in range(count):
        for j in range(other_count):
            shared += fans.rim[0, k] == fans.rim[1, j]
    return shared == 2


@helper
def _pinches(mesh: Editable, fans: Fans, vertex: int, count: int, other_count: int, mirrors: int) -> bool:
    """Whether an end that comes to lie on `mirrors` would lay an edge or a face onto its own image."""
    for mirror in (1, 2, 4):
        side = whole(mesh.pins[vertex] & mirror != 0)
        spokes, on, shared = (other_count if side else count), 0, 0
        for k in range(spokes if mirrors & mirror else 0):
            if mesh.pins[fans.rim[side, k]] & mirror:
                on += 1
                for j in range(count + other_count - spokes):
                    shared += fans.rim[side, k] == fans.rim[1 - side, j]
        if on > shared + 1 or on == spokes:
            return True
    return False


@helper
def _safe_place(
    mesh: Editable, rules: Rules, fans: Fans, vertex: int, count: int, other: int, other_count: int
) -> tuple[bool, Vector]:
    """The best place for the merged vertex if that is safe, or else that of `other`."""
    place = _best_place(mesh, vertex, other)[1]
    for attempt in range(2):
        safe = True
        for side in range(2 - attempt):
            mover, partner, spokes = (other, vertex, other_count) if side else (vertex, other, count)
            safe = safe and may_move(mesh, rules.keep_centres, fans, side, spokes, mover, partner, place)
        if safe and not _folds(mesh, fans, vertex, count, other, other_count, place):
            return True, place
        place = row(mesh.points, other)
        cost = _cost_in_place(mesh, vertex, other, mesh.border[vertex, WEIGHT] > 0)
        if cost > rules.limit or mesh.pins[vertex] & ~mesh.pins[other]:
            break
    return False, place


@inline
def _folds(
    mesh: Editable, fans: Fans, vertex: int, count: int, other: int, other_count: int, place: Vector
) -> bool:
    """Whether a collapse would fold a face back on its neighbour more sharply than any is folded now."""
    sharpest = _fold_after(mesh, fans, vertex, count, other, other_count, place)
    if sharpest > FOLD_COSINE:
        return False
    return sharpest < min(sharpest_fold(mesh, fans, 0, count), sharpest_fold(mesh, fans, 1, other_count))


@inline
def _fold_after(
    mesh: Editable, fans: Fans, vertex: int, count: int, other: int, other_count: int, place: Vector
) -> float:
    """The least cosine between a face around the merged vertex and one beside it."""
    least, started = 1.0, False
    first = previous = (0.0, 0.0, 0.0)
    for side in range(2):
        partner, spokes = (vertex, other_count) if side else (other, count)
        k = 0
        while fans.rim[side, k] != partner:
            k += 1
        for _ in range(spokes - 2):
            k = k + 1 if k + 1 < spokes else 0
            a, b = row(mesh.points, fans.rim[side, k]), row(mesh.points, fans.rim[side, k + 1])
            own = scaled(unit(normal(place, a, b)), real(is_real(mesh, fans.spokes[side, k])))
            outside = facing(mesh, mesh.twin[after(fans.spokes[side, k])])
            if not started:
                first, previous, started = own, own, True
            least, previous = min(least, dot(own, previous), dot(own, outside)), own
    return min(least, dot(first, previous))


@inline
def _merge(mesh: Editable, fans: Fans, count: int, spoke: int, place: Vector) -> None:
    edge = whole(fans.spokes[0, spoke])
    back = whole(mesh.twin[edge])
    vertex, other = mesh.origin[edge], mesh.origin[back]
    offset, step = sub(row(mesh.points, other), row(mesh.points, vertex)), sub(place, row(mesh.points, other))
    for table in (mesh.shape, mesh.border):
        if table[vertex, WEIGHT] + table[other, WEIGHT] > 0:
            quadrics.store(table, other, quadrics.moved(_summed(table, vertex, other, offset), step))
    set_row(mesh.points, other, place)
    mesh.pins[other] |= mesh.pins[vertex]
    for k in range(count):
        mesh.origin[fans.spokes[0, k]] = other
        mesh.cheapest[fans.rim[0, k]] = 0
    for side in (edge, back):
        inward, outward = mesh.twin[after(side)], mesh.twin[before(side)]
        join(mesh.twin, inward, outward)
        mesh.leaving[mesh.origin[inward]], mesh.leaving[other] = inward, outward
        mesh.region[face_of(side)] = GONE
    mesh.leaving[vertex] = GONE
