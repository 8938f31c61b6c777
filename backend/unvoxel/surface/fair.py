"""Irons out ripples and keeps edges: a bilateral filter on the faces' normals, which the vertices follow."""

import numpy as np

from unvoxel.surface.editable import GONE, Editable, editable, face_labels, loose_axes, placed
from unvoxel.surface.fans import FOLD_COSINE, Fans, gather, may_move, new_fans, sharpest_fold
from unvoxel.surface.halfedges import before, face_of
from unvoxel.surface.normals import scaled_normals
from unvoxel.surface.vectors import (
    Vector,
    add,
    dot,
    inline,
    kernel,
    length,
    masked,
    row,
    scaled,
    set_row,
    squared,
    sub,
    unit,
)

FILTER_ROUNDS = 4
RIPPLE = 1.0  # Unit normals that differ by this much or more have an edge between them, and do not mix.
FITTING_ROUNDS = 15
STAGES = 3  # Vertices move one by one, so they go in stages, or thin faces would tip over.


def faired(mesh: Editable, furthest: float, seams: int, keep_centres: bool) -> Editable:
    """A compact mesh with no vertex moved over `furthest`. From then on, errors are measured from this."""
    faces = mesh.origin.reshape(-1, 3)
    normals = scaled_normals(mesh.points, faces)
    areas = np.linalg.norm(normals, axis=1)
    normals /= areas[:, None] + 1e-30
    for _ in range(FILTER_ROUNDS):
        _filter(mesh.twin, areas, normals.copy(), normals)
    targets = mesh.points.astype(np.float64)
    for _ in range(FITTING_ROUNDS):
        _fit(mesh, faces, normals, seams, furthest, np.zeros((len(targets), 4)), targets)
    for stage in range(STAGES):
        _move(mesh, new_fans(), keep_centres, targets, 1 / (STAGES - stage))
    result = editable(mesh.points, faces, face_labels(mesh), mesh.walls, seams)
    return result._replace(pins=mesh.pins)


@kernel
def _filter(twin: np.ndarray, areas: np.ndarray, normals: np.ndarray, out: np.ndarray) -> None:
    """Average each normal with those like it among the faces that share a vertex."""
    for face in range(len(normals)):
        own = row(normals, face)
        total = scaled(own, areas[face])
        for corner in range(3 * face, 3 * face + 3):
            edge = twin[before(corner)]
            while face_of(twin[before(edge)]) != face:  # The last belongs to the next corner's fan.
                other = row(normals, face_of(edge))
                likeness = max(1 - squared(sub(own, other)) / RIPPLE**2, 0.0) ** 4
                total = add(total, scaled(other, likeness * areas[face_of(edge)]))
                edge = twin[before(edge)]
        set_row(out, face, unit(total))


@kernel
def _fit(
    mesh: Editable,
    faces: np.ndarray,
    normals: np.ndarray,
    seams: int,
    furthest: float,
    pulls: np.ndarray,
    targets: np.ndarray,
) -> None:
    """Move `targets` towards the planes of their faces. `pulls` (V, 4) is for sums and counts."""
    for face in range(len(faces)):
        up = row(normals, face)
        a, b, c = row(targets, faces[face, 0]), row(targets, faces[face, 1]), row(targets, faces[face, 2])
        level = dot(up, add(a, add(b, c))) / 3
        for corner in range(3):
            vertex = faces[face, corner]
            set_row(pulls, vertex, add(row(pulls, vertex), scaled(up, level - dot(up, row(targets, vertex)))))
            pulls[vertex, 3] += 1
    for vertex in range(len(targets)):
        if not mesh.pins[vertex] & seams:
            home = row(mesh.points, vertex)
            step = add(sub(row(targets, vertex), home), scaled(row(pulls, vertex), 1 / pulls[vertex, 3]))
            step = masked(step, loose_axes(mesh, vertex))
            set_row(targets, vertex, add(home, scaled(step, min(furthest / (length(step) + 1e-30), 1.0))))


@kernel
def _move(mesh: Editable, fans: Fans, keep_centres: bool, targets: np.ndarray, share: float) -> None:
    for vertex in range(len(targets)):
        place = placed(mesh, vertex, scaled(sub(row(targets, vertex), row(mesh.points, vertex)), share))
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
