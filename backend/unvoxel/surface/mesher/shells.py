"""Dropping the specks and inner bubbles that a field can leave beside the real pieces."""

import numpy as np
from scipy import ndimage

from unvoxel.blocks.pieces import pieces
from unvoxel.core.kernels import compiled
from unvoxel.core.mesh import without_loose_vertices
from unvoxel.field.lattice import Lattice
from unvoxel.field.mirrors import Mirrors
from unvoxel.surface.mirroring import whole_mesh

_SPECK = 1.0  # With `inside`, a fragment smaller than this many blocks is dropped.


def drop_stray_shells(
    vertices: np.ndarray, faces: np.ndarray, lattice: Lattice, mirrors: Mirrors
) -> tuple[np.ndarray, np.ndarray]:
    """The mesh with only the shells of real pieces and of their rooms."""
    shells = _label_shells(faces, len(vertices))
    if not shells.any():
        return vertices, faces
    if lattice.fit == "keep":
        wanted = _enclosing_centres(vertices, shells, lattice.filled)
    else:
        points, triangles = whole_mesh(vertices, faces, mirrors)
        closed = _label_shells(triangles, len(points)) if mirrors else shells
        sizeable = np.isin(closed, _sizeable(points, triangles, closed, lattice.filled))[triangles[:, 0]]
        # A shell stays if any of its images would.
        wanted = np.unique(shells[faces[sizeable.reshape(-1, len(faces)).any(0), 0]])
    return _only(wanted, vertices, faces, shells)


def drop_small_shells(vertices: np.ndarray, faces: np.ndarray, least: float) -> tuple[np.ndarray, np.ndarray]:
    """The mesh with only its largest shell, and the outer ones that hold the `least` volume."""
    shells = _label_shells(faces, len(vertices))
    volumes = _volumes(vertices, faces, shells[faces[:, 0]])
    return _only(np.flatnonzero(volumes >= min(least, volumes.max())), vertices, faces, shells)


def _only(
    wanted: np.ndarray, vertices: np.ndarray, faces: np.ndarray, shells: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    if len(wanted) == shells.max() + 1:
        return vertices, faces
    return without_loose_vertices(vertices, faces[np.isin(shells, wanted)[faces[:, 0]]])


def _enclosing_centres(vertices: np.ndarray, shells: np.ndarray, filled: np.ndarray) -> np.ndarray:
    """The shells that some line between neighbouring block centres crosses an odd number of times."""
    centred = vertices - np.floor(vertices) == 0.5
    on_line = np.flatnonzero(centred.view(np.uint8) @ np.ones(3, np.uint8) == 2)
    starts = np.ravel_multi_index(np.floor(vertices[on_line] - 0.5).astype(int).T, filled.shape)
    lines = 3 * starts + centred[on_line].argmin(1)
    pairs, crossings = np.unique(lines * len(vertices) + shells[on_line], return_counts=True)
    return np.unique(pairs[crossings % 2 == 1] % len(vertices))


def _sizeable(vertices: np.ndarray, faces: np.ndarray, shells: np.ndarray, filled: np.ndarray) -> np.ndarray:
    """The outer shells that are no specks, or are the largest that their piece of the blocks has.

    And the inner shells that hold a room, where the others are bubbles.
    """
    face_shells = shells[faces[:, 0]]
    volumes = _volumes(vertices, faces, face_shells)
    points = vertices[np.unique(shells, return_index=True)[1]]  # One on each shell.
    numbers = ndimage.label(filled, np.ones((3, 3, 3)))[0]
    piece = ndimage.maximum_filter(numbers, 2)[tuple(np.rint(points).astype(int).T)]
    by_volume = np.argsort(-volumes)
    largest = by_volume[np.unique(piece[by_volume], return_index=True)[1]]
    others = np.setdiff1d(np.flatnonzero(volumes >= _SPECK), largest)
    inner, rooms = np.flatnonzero(volumes < -_SPECK / 2), _room_centres(filled)
    walls = [shell for shell in inner if _holds_any(vertices[faces[face_shells == shell]], rooms)]
    bubbles = vertices[faces[np.isin(face_shells, np.setdiff1d(inner, walls))]]
    return np.array(
        [*largest, *walls, *(shell for shell in others if not _holds_any(bubbles, points[[shell]]))]
    )


def _room_centres(filled: np.ndarray) -> np.ndarray:
    """(R, 3) the centre of one cell in each sealed hollow."""
    starts, numbers = pieces(filled)
    return np.stack(np.unravel_index(starts[np.unique(numbers[::2])[1:]], filled.shape), 1) + 0.5


def _holds_any(triangles: np.ndarray, points: np.ndarray) -> bool:
    """Whether closed (F, 3, 3) triangles wrap around any of (N, 3) points."""
    within = (points > triangles.min((0, 1), initial=np.inf)) & (
        points < triangles.max((0, 1), initial=-np.inf)
    )
    return any(abs(_winding(triangles - point)) > 0.5 for point in points[within.all(1)])


def _winding(triangles: np.ndarray) -> float:
    """How often (F, 3, 3) triangles wrap around the origin."""
    a, b, c = (triangles / np.linalg.norm(triangles, axis=2, keepdims=True)).transpose(1, 0, 2)
    half_angles = np.arctan2((a * np.cross(b, c)).sum(1), 1 + (a * b + b * c + c * a).sum(1))
    return float(half_angles.sum() / (2 * np.pi))


@compiled
def _volumes(vertices: np.ndarray, faces: np.ndarray, face_shells: np.ndarray) -> np.ndarray:
    volumes = np.zeros(face_shells.max() + 1)
    for face in range(len(faces)):
        a, b, c = vertices[faces[face, 0]], vertices[faces[face, 1]], vertices[faces[face, 2]]
        shadow = np.float64(b[0] - a[0]) * (c[1] - a[1]) - np.float64(b[1] - a[1]) * (c[0] - a[0])
        volumes[face_shells[face]] += shadow * (np.float64(a[2]) + b[2] + c[2]) / 6
    return volumes


@compiled
def _label_shells(faces: np.ndarray, vertex_count: int) -> np.ndarray:
    """(V,) int32: the connected shell of each vertex, numbered from 0."""
    parents = np.arange(vertex_count).astype(np.int32)

    def root(vertex: int) -> int:
        while parents[vertex] != vertex:
            parents[vertex] = parents[parents[vertex]]
            vertex = parents[vertex]
        return vertex

    for face in range(len(faces)):
        i, j, k = np.uint32(faces[face, 0]), np.uint32(faces[face, 1]), np.uint32(faces[face, 2])
        if (parents[i] != parents[j]) | (parents[j] != parents[k]):
            a, b, c = root(parents[i]), root(parents[j]), root(parents[k])
            parents[i] = parents[j] = parents[k] = parents[a] = parents[b] = parents[c] = min(a, b, c)
    count = 0
    for vertex in range(vertex_count):  # A parent comes first, so it already holds its shell's number.
        is_root = parents[vertex] == vertex
        parents[vertex] = count if is_root else parents[parents[vertex]]
        count += is_root
    return parents
