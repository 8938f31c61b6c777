"""Tangents as MikkTSpace defines them, which Blender, glTF, Unity, Unreal and Godot all follow."""

import numpy as np

from unvoxel.core.mesh import Surface, unit
from unvoxel.core.split_corners import shared_corners


def tangents(surface: Surface) -> np.ndarray:
    """(F, 3, 4) float32 for a surface with normals and UVs: each corner's tangent, and its handedness."""
    assert surface.normals is not None and surface.uvs is not None
    corners, normals = surface.vertices[surface.faces].astype(np.float64), surface.normals.reshape(-1, 3)
    edges, steps = corners[:, 1:] - corners[:, :1], surface.uvs[:, 1:] - surface.uvs[:, :1].astype(np.float64)
    signs = np.where(np.linalg.det(steps) < 0, -1.0, 1.0)[:, None]
    along_u = (steps[:, 1, 1:] * edges[:, 0] - steps[:, 0, 1:] * edges[:, 1]) * signs

    def level(vectors: np.ndarray) -> np.ndarray:
        """Each corner's vector (C, 3), in the plane of its normal."""
        return vectors - normals * (vectors * normals).sum(1, keepdims=True)

    ahead, behind = (unit(level((np.roll(corners, by, 1) - corners).reshape(-1, 3))) for by in (-1, 1))
    angles = np.arccos((ahead * behind).sum(1).clip(-1, 1)) * along_u.any(1).repeat(3)
    signs, shares = signs.repeat(3, 0), unit(level(along_u.repeat(3, 0))) * angles[:, None]
    traits = np.concatenate([normals, surface.uvs.reshape(-1, 2), signs], 1, dtype=np.float32)
    groups = shared_corners(surface.faces.ravel(), traits)[1]
    summed = np.stack([np.bincount(groups, part) for part in shares.T], 1)[groups]
    # A face on a swatch has no extent in the texture, so any tangent will do.
    spare = np.cross(normals, np.eye(3)[np.abs(normals).argmin(1)])
    summed = np.where(np.linalg.norm(summed, axis=1, keepdims=True) > 1e-9, summed, spare)
    return np.concatenate([unit(summed), signs], 1, dtype=np.float32).reshape(-1, 3, 4)
