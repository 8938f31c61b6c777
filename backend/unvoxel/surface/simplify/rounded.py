"""Keeps rounded edges even. Beside wide walls they count for so little that they would taper to a point."""

import numpy as np

from unvoxel.core.kernels import compiled, kernel
from unvoxel.core.vectors import cross, dot, length, row, set_row, sub, unit
from unvoxel.surface.halfedges import after, face_normal, face_of
from unvoxel.surface.simplify import quadrics
from unvoxel.surface.simplify.editable import Editable, facing

FLAT, ROUND = 0.4, 0.9  # Curvatures, per block, at which a face is not at all and wholly on a rounded edge.
_UNBENT = 0.002  # Radians
FAVOUR = 5.0  # How many more times the area of such a face counts.


@compiled
def roundness(mesh: Editable) -> np.ndarray:
    """(F,) from 0 to 1, for a compact mesh. Half of the outward bend at each of its edges is a face's own."""
    normals, shares = np.empty((len(mesh.region), 3), np.float32), np.empty(len(mesh.region), np.float32)
    for face in range(len(normals)):
        set_row(normals, face, facing(mesh, 3 * face))
        shares[face] = length(face_normal(mesh.points, mesh.origin, 3 * face)) + 1e-30  # Twice the area
    for face in range(len(normals)):
        bends = 0.0
        for edge in range(3 * face, 3 * face + 3):
            bend = cross(row(normals, face), row(normals, face_of(mesh.twin[edge])))
            if dot(bend, bend) > _UNBENT**2:  # Most edges lie in walls.
                bends += dot(
                    bend, sub(row(mesh.points, mesh.origin[after(edge)]), row(mesh.points, mesh.origin[edge]))
                )
        shares[face] = min(max((bends / shares[face] - FLAT) / (ROUND - FLAT), 0.0), 1.0)
    return shares


def favour_rounded_edges(mesh: Editable) -> None:
    """Add to the fresh quadrics of a compact mesh."""
    _add_planes(mesh, roundness(mesh))


@kernel
def _add_planes(mesh: Editable, shares: np.ndarray) -> None:
    for edge in range(len(mesh.origin)):
        if shares[face_of(edge)] > 0:
            across = face_normal(mesh.points, mesh.origin, edge)
            weight = FAVOUR * shares[face_of(edge)] * length(across) / 6
            quadrics.add_plane(mesh.shape, mesh.origin[edge], unit(across), weight)
