"""Closing the part of a symmetric mesh, as edits need a face on both sides of every edge.

The lid is a fan of faces from the opening to one extra vertex, the first. It has no shape: edits heed only
how it is connected.
"""

import numpy as np

LABEL_BITS = 24
LID = (1 << LABEL_BITS) - 1  # The label of its faces


def with_lid(
    vertices: np.ndarray, faces: np.ndarray, labels: np.ndarray, planes: dict[int, float]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For a mesh that may be open along `planes`, by axis."""
    if not planes:
        return vertices, faces, labels
    on = sum((vertices[:, axis] == plane).view(np.uint8) << axis for axis, plane in planes.items())
    corners = np.take(on, faces)  # (F, 3)
    face, corner = np.divmod(np.flatnonzero(corners & np.roll(corners, -1, 1)), 3)
    if not len(face):
        return vertices.copy(), faces.copy(), labels
    lid = np.stack([faces[face, (corner + 1) % 3], faces[face, corner], np.full(len(face), -1, np.int32)], 1)
    return (
        np.concatenate([vertices[lid[:1, 0]], vertices]),
        np.concatenate([lid, faces]) + 1,
        np.concatenate([np.full(len(lid), LID, np.int32), labels]),
    )


def without_lid(
    vertices: np.ndarray, faces: np.ndarray, labels: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    real = labels != LID
    return (vertices, faces, labels) if real.all() else (vertices[1:], faces[real] - 1, labels[real])
