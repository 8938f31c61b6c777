"""Smooth normals at the vertices of a mesh."""

import numpy as np

from unvoxel.core.kernels import kernel
from unvoxel.core.vectors import add, normal, row, set_row


def summed_normals(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """(V, 3) float32, not of unit length: the normals of each vertex's faces, weighted by area."""
    normals = np.zeros(vertices.shape, np.float32)
    _sum_normals(np.ascontiguousarray(vertices), np.ascontiguousarray(faces), normals)
    return normals


@kernel
def _sum_normals(vertices: np.ndarray, faces: np.ndarray, normals: np.ndarray) -> None:
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        facing = normal(row(vertices, a), row(vertices, b), row(vertices, c))
        for vertex in (a, b, c):
            set_row(normals, vertex, add(row(normals, vertex), facing))
