"""Cuts a mesh along its colour borders, so that each face has one label."""

import numpy as np

from unvoxel.core.kernels import inline, kernel
from unvoxel.core.vertex_normals import summed_normals
from unvoxel.surface.colour.labeller import Labeller
from unvoxel.surface.halfedges import after, before

BISECTIONS = 5
SHORTEST_CUT = 0.004  # Blocks between a cut and either end of its edge, where the edge is long enough.


def cut_along_borders(
    vertices: np.ndarray, faces: np.ndarray, labeller: Labeller
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns vertices (V', 3), faces (F', 3) and labels (F',). The surface itself does not move."""
    origin, normals = faces.ravel(), summed_normals(vertices, faces)
    labels = labeller(vertices, normals)
    corner_labels = labels.take(faces)  # (F, 3)
    mixed = np.flatnonzero(
        (corner_labels[:, 0] != corner_labels[:, 1]) | (corner_labels[:, 1] != corner_labels[:, 2])
    )
    starts, ends = faces[mixed].astype(np.int64), np.roll(faces[mixed], -1, 1)  # (M, 3)
    is_cut = labels[starts] != labels[ends]
    keys = np.minimum(starts, ends) * len(vertices) + np.maximum(starts, ends)
    keys, cut_number = np.unique(keys[is_cut], return_inverse=True)
    low, high = np.divmod(keys, len(vertices))
    cuts = _cuts(vertices[low], vertices[high], normals[np.stack([low, high])], labels[low], labeller)

    # The new vertex on each side of a mixed face, and the one in its middle if three colours meet there.
    new = np.full((len(mixed), 4), -1)
    new[:, :3][is_cut] = cut_number
    meeting = is_cut.all(1)
    new[meeting, 3] = len(cuts) + np.arange(meeting.sum())
    added = np.concatenate([cuts, cuts[new[meeting, :3]].mean(1)])
    points, old_index, new_index = _interleave(vertices, added, np.concatenate([low, starts[meeting, 0]]))
    count = len(faces) + 2 * len(added)
    out_faces, out_labels = np.empty((count, 3), np.int32), np.empty(count, np.int32)
    new = np.append(new_index, np.int32(-1))[new]
    count = _split_faces(origin, labels.astype(np.int32), old_index, new, out_faces, out_labels)
    return points, out_faces[:count], out_labels[:count]  # An open mesh gains fewer faces.


def _cuts(
    start: np.ndarray, end: np.ndarray, normals: np.ndarray, labels: np.ndarray, labeller: Labeller
) -> np.ndarray:
    """(N, 3) where each edge leaves the label of its start. `normals` (2, N, 3) are those at its ends."""
    along, turn = end - start, normals[1] - normals[0]
    share = np.full((len(start), 1), 0.5, np.float32)
    for halving in range(BISECTIONS):
        inside = labeller(start + share * along, normals[0] + share * turn) == labels
        share += np.where(inside, 0.25, -0.25)[:, None] / 2**halving
    least = np.minimum(SHORTEST_CUT / np.linalg.norm(along, axis=1, keepdims=True), 0.5)
    return start + share.clip(least, 1 - least) * along


def _interleave(
    vertices: np.ndarray, added: np.ndarray, beside: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Put each added vertex after its `beside`, since the simplifier shares out its work by index.

    Returns all vertices, and the places among them of the old and of the added.
    """
    old_index = np.arange(len(vertices), dtype=np.int32)
    old_index[1:] += np.bincount(beside, minlength=len(vertices)).cumsum(dtype=np.int32)[:-1]
    order = np.argsort(beside, kind="stable")
    new_index = np.empty(len(added), np.int32)
    new_index[order] = beside[order] + np.arange(1, len(added) + 1)
    source = np.empty(len(vertices) + len(added), np.int32)
    source[old_index], source[new_index] = np.arange(len(vertices)), len(vertices) + np.arange(len(added))
    return np.concatenate([vertices, added]).take(source, 0), old_index, new_index


@kernel
def _split_faces(
    origin: np.ndarray,
    labels: np.ndarray,
    index: np.ndarray,
    new: np.ndarray,
    faces: np.ndarray,
    out: np.ndarray,
) -> int:
    """Fill `faces` and their labels `out`, and count them.

    `new` (M, 4) has the added vertices of each mixed face, or -1.
    """
    count = mixed = 0
    for first in range(0, len(origin), 3):
        a, b, c = origin[first], origin[first + 1], origin[first + 2]
        if labels[a] == labels[b] == labels[c]:
            count = _emit(faces, out, count, index[a], index[b], index[c], labels[a])
            continue
        for edge in range(first, first + 3):
            corner, label = index[origin[edge]], labels[origin[edge]]
            ahead, behind, middle = new[mixed, edge - first], new[mixed, before(edge) - first], new[mixed, 3]
            if middle >= 0:
                count = _emit(faces, out, count, corner, ahead, middle, label)
                count = _emit(faces, out, count, corner, middle, behind, label)
            elif ahead >= 0 and behind >= 0:  # The odd corner out; the rest of the face is a quad.
                b, c = origin[after(edge)], origin[before(edge)]
                count = _emit(faces, out, count, corner, ahead, behind, label)
                count = _emit(faces, out, count, ahead, index[b], index[c], labels[b])
                count = _emit(faces, out, count, ahead, index[c], behind, labels[b])
        mixed += 1
    return count


@inline
def _emit(faces: np.ndarray, labels: np.ndarray, count: int, a: int, b: int, c: int, label: int) -> int:
    faces[count, 0], faces[count, 1], faces[count, 2], labels[count] = a, b, c, label
    return count + 1
