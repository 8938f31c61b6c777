"""Shading the rims of a tile's ends by their outlines alone, so that no seam shows between two tiles."""

import numpy as np

from unvoxel.core.mesh import scaled_normals, unit
from unvoxel.surface.halfedges import twins
from unvoxel.surface.mesher.marching import RIM

_SHARP_TO_SMOOTH = np.cos(np.radians([42, 32]))  # Rounded corners bend less at a vertex, bevelled ones more.


def seam_normals(
    vertices: np.ndarray, faces: np.ndarray, normals: np.ndarray, walls: np.ndarray, seams: int
) -> np.ndarray:
    """Corner `normals` (F, 3, 3), renewed on the rims of those `walls` (2, 3) whose bits `seams` has."""
    on = np.zeros(len(vertices), np.uint8)
    for wall in (wall for wall in range(6) if seams >> wall & 1):
        on[abs(vertices[:, wall % 3] - walls.flat[wall]) <= 1.1 * RIM] |= 1 << wall
    caps = np.bitwise_and.reduce(on[faces], 1).repeat(3)  # By half-edge
    twin, starts = twins(faces), faces.ravel()
    rim = np.flatnonzero((caps == 0) & (caps[twin] != 0))
    wall = np.log2(caps[twin[rim]].astype(float)).astype(int)
    along = vertices[starts[twin[rim]]] - vertices[starts[rim]]
    sides = np.zeros((2, len(vertices), 3))  # The normals of the rim's edges that leave and reach each vertex
    sides[0, starts[rim]] = sides[1, starts[twin[rim]]] = np.cross(
        along, np.eye(3)[wall % 3] * np.where(wall < 3, 1, -1)[:, None]
    )
    corners = np.flatnonzero((caps == 0) & sides.any((0, 2))[starts])
    (one, other), normals = sides[:, starts[corners]], normals.reshape(-1, 3).copy()
    facing = scaled_normals(vertices, faces[corners // 3])
    is_nearer = (facing * (unit(one) - unit(other))).sum(1, keepdims=True) > 0
    shared = np.interp((unit(one) * unit(other)).sum(1, keepdims=True), _SHARP_TO_SMOOTH, (0, 1))
    # By their lengths squared, so that a floor shades flat right up to a rounded corner.
    one, other = (side * np.linalg.norm(side, axis=1, keepdims=True) for side in (one, other))
    normals[corners] = unit(np.where(is_nearer, one + shared * other, other + shared * one))
    return normals.reshape(-1, 3, 3)
