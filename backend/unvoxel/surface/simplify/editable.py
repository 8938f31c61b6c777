"""A mesh that can be edited in place, and that remembers the surface it began as."""

from typing import NamedTuple

import numpy as np

from unvoxel.core.kernels import inline, kernel, real, whole
from unvoxel.core.threads import together
from unvoxel.core.vectors import Vector, add, cross, dot, length, masked, normal, row, scaled, sub, unit
from unvoxel.surface.halfedges import after, corners, face_normal, face_of, twins
from unvoxel.surface.mesher.marching import RIM
from unvoxel.surface.mirroring import GAP
from unvoxel.surface.simplify import quadrics
from unvoxel.surface.simplify.lid import LABEL_BITS, LID

GONE = -1
FROZEN = 1 << 6  # Among the pins: the vertex neither moves nor goes.
SEAM_STRICTNESS = 25.0  # A seam's outline strays this many times less than a colour border.
CHAMFER = 0.35  # Blocks. No edge of a dense mesh at scale 4 is longer.


class Editable(NamedTuple):
    points: np.ndarray  # (V, 3) float32
    leaving: np.ndarray  # (V,) int32, a half-edge that starts at the vertex, or GONE
    origin: np.ndarray  # (3F,) int32, the vertex where each half-edge starts
    twin: np.ndarray  # (3F,) int32
    # (F,) int32, or GONE: a label, and above LABEL_BITS the seam that the face lies on. Borders part regions.
    region: np.ndarray
    shape: np.ndarray  # (V, 11) float32, quadrics of the faces that the vertex stands for
    border: np.ndarray  # (V, 11) float32, quadrics of the border edges that it stands for
    pins: np.ndarray  # (V,) uint8, bit 3 side + axis for each wall that the vertex stays on
    cheapest: np.ndarray  # (V,) float32, no collapse of the vertex costs less
    walls: np.ndarray  # (2, 3) float64, the lowest and highest coordinates allowed
    mirrors: int  # A bit for each low wall that is a mirror


def editable(
    vertices: np.ndarray,
    faces: np.ndarray,
    labels: np.ndarray,
    walls: np.ndarray,
    seams: int,
    mirrors: int = 0,
) -> Editable:
    """Takes over `vertices` and `faces`. `seams` has the bits of those walls whose outlines must be kept."""
    count = len(vertices)
    mesh = Editable(
        points=vertices,
        leaving=np.full(count, GONE, np.int32),
        origin=faces.ravel(),
        twin=np.empty(faces.size, np.int32),
        region=labels.astype(np.int32),
        shape=np.zeros((count, quadrics.SIZE), np.float32),
        border=np.zeros((count, quadrics.SIZE), np.float32),
        pins=np.zeros(count, np.uint8),
        cheapest=np.zeros(count, np.float32),
        walls=walls,
        mirrors=mirrors,
    )
    together(lambda: twins(faces, mesh.twin), lambda: _measure_faces(mesh, seams))
    _measure_borders(mesh)
    return mesh


def compacted(mesh: Editable) -> Editable:
    """The same mesh without the vertices and faces that are gone."""
    vertices, faces = np.flatnonzero(mesh.leaving != GONE), np.flatnonzero(mesh.region != GONE)
    result = Editable(
        points=mesh.points.take(vertices, 0),
        leaving=mesh.leaving.take(vertices),
        origin=mesh.origin.reshape(-1, 3).take(faces, 0).ravel(),
        twin=mesh.twin.reshape(-1, 3).take(faces, 0).ravel(),
        region=mesh.region.take(faces),
        shape=mesh.shape.take(vertices, 0),
        border=mesh.border.take(vertices, 0),
        pins=mesh.pins.take(vertices),
        cheapest=mesh.cheapest.take(vertices),
        walls=mesh.walls,
        mirrors=mesh.mirrors,
    )
    _renumber(result, vertices, faces, np.empty_like(mesh.leaving), np.empty_like(mesh.region))
    return result


@kernel
def _renumber(
    mesh: Editable, vertices: np.ndarray, faces: np.ndarray, new_vertex: np.ndarray, new_face: np.ndarray
) -> None:
    """`vertices` and `faces` are the old numbers, which the mesh still uses."""
    for vertex in range(len(vertices)):
        new_vertex[vertices[vertex]] = vertex
    for face in range(len(faces)):
        new_face[faces[face]] = face
    for edges in (mesh.leaving, mesh.twin):
        for index in range(len(edges)):
            face = face_of(edges[index])
            edges[index] += 3 * (new_face[face] - face)
    for edge in range(len(mesh.origin)):
        mesh.origin[edge] = new_vertex[mesh.origin[edge]]


def face_labels(mesh: Editable) -> np.ndarray:
    """(F,) int32."""
    return mesh.region & LID


def real_faces(mesh: Editable) -> np.ndarray:
    """(F, 3) those of a compact mesh that are no lid."""
    faces = mesh.origin.reshape(-1, 3)
    return faces[mesh.region != LID] if mesh.mirrors else faces


@inline
def is_real(mesh: Editable, edge: int) -> bool:
    return mesh.region[face_of(edge)] != LID


@inline
def facing(mesh: Editable, edge: int) -> Vector:
    """The unit normal of the half-edge's face. The lid has none."""
    return scaled(unit(face_normal(mesh.points, mesh.origin, edge)), real(is_real(mesh, edge)))


@inline
def reflected(direction: Vector, mirrors: int) -> Vector:
    return masked(direction, sub(scaled(loose_axes(mirrors), 2.0), (1.0, 1.0, 1.0)))


@inline
def is_border(mesh: Editable, edge: int) -> bool:
    return mesh.region[face_of(edge)] != mesh.region[face_of(mesh.twin[edge])]


@inline
def loose_axes(pins: int) -> Vector:
    """1 for each axis that a vertex with these pins may move along, else 0."""
    pinned = 7 if pins & FROZEN else pins | pins >> 3
    return real(pinned & 1 == 0), real(pinned & 2 == 0), real(pinned & 4 == 0)


@inline
def placed(mesh: Editable, start: Vector, step: Vector, pins: int) -> Vector:
    """Where a step from `start` ends, as far as the pins, the walls and float32 allow."""
    end = add(start, masked(step, loose_axes(pins)))
    return _held(mesh, end[0], 0, pins), _held(mesh, end[1], 1, pins), _held(mesh, end[2], 2, pins)


@inline
def _held(mesh: Editable, value: float, axis: int, pins: int) -> float:
    low, high = mesh.walls[0, axis], mesh.walls[1, axis]
    if pins >> axis & 0b1001:
        return low if pins >> axis & 1 else high
    return real(np.float32(min(max(value, low + GAP * (mesh.mirrors >> axis & 1)), high)))


@kernel
def _measure_faces(mesh: Editable, seams: int) -> None:
    for vertex in range(len(mesh.points)):
        for wall in range(6):
            # The rim of a flat cut lies just off its wall. Left free, it would drift and open a groove.
            if abs(mesh.points[vertex, wall % 3] - mesh.walls[wall // 3, wall % 3]) <= 1.1 * RIM:
                mesh.pins[vertex] |= 1 << wall
    for face in range(len(mesh.region)):
        if mesh.region[face] == LID:
            mesh.pins[0] = FROZEN
            for edge in range(3 * face, 3 * face + 3):
                mesh.leaving[mesh.origin[edge]] = edge
            continue
        a, b, c = corners(mesh.points, mesh.origin, 3 * face)
        across = normal(a, b, c)
        on_seams = seams
        for edge in range(3 * face, 3 * face + 3):
            vertex = mesh.origin[edge]
            mesh.leaving[vertex] = edge
            on_seams &= mesh.pins[vertex]
            quadrics.add_plane(mesh.shape, vertex, unit(across), length(across) / 6)
        mesh.region[face] |= on_seams << LABEL_BITS


@kernel
def _measure_borders(mesh: Editable) -> None:
    """Tie the ends of each border edge to the plane that stands upright on its face, along it."""
    for edge in range(len(mesh.origin)):
        if not (is_border(mesh, edge) and is_real(mesh, edge) and is_real(mesh, mesh.twin[edge])):
            continue
        start, end = whole(mesh.origin[edge]), whole(mesh.origin[after(edge)])
        along = sub(row(mesh.points, end), row(mesh.points, start))
        own, weight = _sideways(mesh, edge), length(along) / 4
        if (mesh.region[face_of(edge)] ^ mesh.region[face_of(mesh.twin[edge])]) >> LABEL_BITS:
            own = scaled(own, SEAM_STRICTNESS)
        elif length(along) < CHAMFER:
            # Where an edge cuts across the corner of a colour, its ends are drawn into that corner instead.
            behind = scaled(_sideways(mesh, _next_border(mesh, whole(mesh.twin[edge]))), -1.0)
            ahead = _sideways(mesh, _next_border(mesh, edge))
            if abs(dot(behind, ahead)) < 0.5 and min(dot(own, behind), dot(own, ahead)) > 0.2:
                quadrics.add_plane_at(mesh.border, start, ahead, dot(ahead, along), weight)
                quadrics.add_plane_at(mesh.border, end, behind, -dot(behind, along), weight)
                continue
        quadrics.add_plane(mesh.border, start, own, weight)
        quadrics.add_plane(mesh.border, end, own, weight)


@inline
def _sideways(mesh: Editable, edge: int) -> Vector:
    """The unit vector from an edge into its face."""
    a, b, c = corners(mesh.points, mesh.origin, edge)
    return unit(cross(normal(a, b, c), sub(b, a)))


@inline
def _next_border(mesh: Editable, edge: int) -> int:
    """The edge after a border edge, around the same region."""
    edge = after(edge)
    while not is_border(mesh, edge):
        edge = after(whole(mesh.twin[edge]))
    return edge
