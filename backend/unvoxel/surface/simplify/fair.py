"""Irons out ripples and keeps edges: a bilateral filter on the faces' normals, which the vertices follow."""

from functools import partial

import numpy as np

from unvoxel.core.kernels import inline, kernel, whole
from unvoxel.core.mesh import scaled_normals
from unvoxel.core.threads import over_range
from unvoxel.core.vectors import Vector, add, dot, length, masked, row, scaled, set_row, squared, sub, unit
from unvoxel.surface.halfedges import before, face_of
from unvoxel.surface.simplify import quadrics
from unvoxel.surface.simplify.editable import (
    GONE,
    Editable,
    editable,
    face_labels,
    loose_axes,
    placed,
    reflected,
)
from unvoxel.surface.simplify.fans import FOLD_COSINE, Fans, gather, may_move, new_fans, sharpest_fold
from unvoxel.surface.simplify.lid import LID
from unvoxel.surface.simplify.quadrics import WEIGHT
from unvoxel.surface.simplify.rounded import favour_rounded_edges, roundness

FILTER_ROUNDS = 4
RIPPLE = 1.0  # Unit normals that differ by this much or more have an edge between them, and do not mix.
ROUNDED_RIPPLE = 0.3  # The same on a rounded edge, whose faces would otherwise join the walls beside it.
FITTING_ROUNDS = 15
DAMPING = 0.1  # How strongly a vertex holds back in each round, against 1 for all its faces.
STAGES = 3  # Vertices move one by one, so they go in stages, or thin faces would tip over.
THREAD_FACES = 2500  # The fewest that are worth a thread.


def faired(mesh: Editable, furthest: float, seams: int, keep_centres: bool, rounded: bool) -> Editable:
    """A compact mesh with no vertex moved over `furthest`. From then on, errors are measured from this."""
    faces = mesh.origin.reshape(-1, 3)
    normals = scaled_normals(mesh.points, faces)
    normals[mesh.region == LID] = 0
    areas = np.linalg.norm(normals, axis=1)
    ripples = np.full(len(faces), RIPPLE)
    if rounded:
        ripples *= (ROUNDED_RIPPLE / RIPPLE) ** roundness(mesh)
    normals /= areas[:, None] + 1e-30
    for _ in range(FILTER_ROUNDS):
        over_range(partial(_filter, mesh, areas, ripples, normals.copy(), normals), len(faces), THREAD_FACES)
    targets = mesh.points.astype(np.float64)
    for _ in range(FITTING_ROUNDS):
        planes = np.zeros(mesh.shape.shape)
        _gather_planes(faces, normals, areas, targets, planes)
        _fit(mesh, planes, seams, furthest, targets)
    for stage in range(STAGES):
        _move(mesh, new_fans(), keep_centres, targets, 1 / (STAGES - stage))
    result = editable(mesh.points, faces, face_labels(mesh), mesh.walls, seams, mesh.mirrors)
    if rounded:
        favour_rounded_edges(result)
    return result._replace(pins=mesh.pins)


@kernel
def _filter(
    mesh: Editable,
    areas: np.ndarray,
    ripples: np.ndarray,
    normals: np.ndarray,
    out: np.ndarray,
    first: int,
    last: int,
) -> None:
    """Average each normal with those like it among the faces that share a vertex, and their images."""
    twin = mesh.twin
    for face in range(first, last):
        if mesh.region[face] == LID:
            continue
        own = row(normals, face)
        total = scaled(own, areas[face])
        for corner in range(3 * face, 3 * face + 3):
            edge = twin[before(corner)]
            while face_of(twin[before(edge)]) != face:  # The last belongs to the next corner's fan.
                other = row(normals, face_of(edge))
                total = add(total, _say(areas, ripples, face, own, face_of(edge), other))
                edge = twin[before(edge)]
            edge, on = corner, whole(mesh.pins[mesh.origin[corner]]) & mesh.mirrors
            while on:
                other = reflected(row(normals, face_of(edge)), on)
                total = add(total, _say(areas, ripples, face, own, face_of(edge), other))
                edge = twin[before(edge)]
                if edge == corner:
                    break
        set_row(out, face, unit(total))


@inline
def _say(
    areas: np.ndarray, ripples: np.ndarray, face: int, own: Vector, other: int, normal: Vector
) -> Vector:
    """What the `normal` of an `other` face adds to a face's `own`."""
    likeness = max(1 - squared(sub(own, normal)) / min(ripples[face], ripples[other]) ** 2, 0.0) ** 4
    return scaled(normal, likeness * areas[other])


@kernel
def _gather_planes(
    faces: np.ndarray, normals: np.ndarray, areas: np.ndarray, points: np.ndarray, planes: np.ndarray
) -> None:
    """Sum into quadrics `planes` (V, 11) the planes that each vertex's faces would like to lie in."""
    for face in range(len(faces)):
        up = row(normals, face)
        a, b, c = row(points, faces[face, 0]), row(points, faces[face, 1]), row(points, faces[face, 2])
        level = dot(up, add(a, add(b, c))) / 3
        for corner in range(3):
            vertex = whole(faces[face, corner])
            quadrics.add_plane(planes, vertex, up, areas[face])
            quadrics.add_slope(
                planes, vertex, scaled(up, areas[face] * (dot(up, row(points, vertex)) - level))
            )


@kernel
def _fit(mesh: Editable, planes: np.ndarray, seams: int, furthest: float, targets: np.ndarray) -> None:
    """Move `targets` towards their `planes`, without dragging colour borders sideways."""
    for vertex in range(len(targets)):
        if mesh.pins[vertex] & seams:
            continue
        home, total = row(mesh.points, vertex), quadrics.load(planes, vertex)
        so_far, pull = sub(row(targets, vertex), home), DAMPING * total[WEIGHT] + 1e-12
        if mesh.border[vertex, WEIGHT] > 0:
            border = quadrics.moved(quadrics.load(mesh.border, vertex), so_far)
            total = quadrics.plus(total, border, pull / border[WEIGHT])
        step = add(so_far, quadrics.minimum(total, (0.0, 0.0, 0.0), (pull, pull, pull)))
        step = masked(step, loose_axes(whole(mesh.pins[vertex])))
        set_row(targets, vertex, add(home, scaled(step, min(furthest / (length(step) + 1e-30), 1.0))))


@kernel
def _move(mesh: Editable, fans: Fans, keep_centres: bool, targets: np.ndarray, share: float) -> None:
    for vertex in range(len(targets)):
        start = row(mesh.points, vertex)
        place = placed(mesh, start, scaled(sub(row(targets, vertex), start), share), whole(mesh.pins[vertex]))
        count = gather(mesh, fans, 0, vertex)
        if count and may_move(mesh, keep_centres, fans, 0, count, vertex, GONE, place):
            _move_unless_folding(mesh, fans, count, vertex, place)


@inline
def _move_unless_folding(mesh: Editable, fans: Fans, count: int, vertex: int, place: Vector) -> None:
    old = row(mesh.points, vertex)
    set_row(mesh.points, vertex, place)
    fold = sharpest_fold(mesh, fans, 0, count)
    if fold < FOLD_COSINE:
        set_row(mesh.points, vertex, old)
        if fold >= sharpest_fold(mesh, fans, 0, count):
            set_row(mesh.points, vertex, place)
