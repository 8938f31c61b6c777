"""What a mesh looks like at given points."""

from collections.abc import Iterator

import numpy as np

from unvoxel.blocks.crossings import Crossings
from unvoxel.blocks.source import SourceMesh
from unvoxel.core.colour import GREY, to_linear, to_srgb


def material_indices(mesh: SourceMesh, faces: np.ndarray) -> np.ndarray:
    """(N,) indices into `mesh.materials`, for the face indices `faces` (N,)."""
    if mesh.face_materials is None or not mesh.materials:
        return np.zeros(len(faces), np.intp)
    return mesh.face_materials[faces].clip(0, len(mesh.materials) - 1)


def textured(mesh: SourceMesh, faces: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each texture in use: which of `faces` (N,) show it, as indices, and the texture."""
    if mesh.uvs is None:
        return
    kinds = material_indices(mesh, faces)
    order = np.argsort(kinds, kind="stable")
    starts = np.searchsorted(kinds[order], np.arange(len(mesh.materials) + 1))
    for material, start, end in zip(mesh.materials, starts, starts[1:], strict=False):
        if material.texture is not None and end > start:
            yield order[start:end], material.texture


def colours_at(mesh: SourceMesh, crossings: Crossings) -> tuple[np.ndarray, np.ndarray]:
    """sRGB (N, 3) uint8 at each crossing, and whether the texture is opaque there (N,)."""
    opaque = np.ones(len(crossings.faces), bool)
    if mesh.colours is None and not mesh.materials:
        return np.full((len(opaque), 3), GREY, np.uint8), opaque
    tints = np.array([material.colour for material in mesh.materials] or [(1, 1, 1)], np.float32)
    light = tints[material_indices(mesh, crossings.faces)]
    if mesh.colours is not None:
        light *= _interpolate(mesh.colours, crossings)
    if mesh.uvs is not None:
        uvs = np.nan_to_num(_interpolate(mesh.uvs, crossings), posinf=0, neginf=0)
        # Textures repeat, but a palette's last colour may be named by exactly 1.
        uvs = np.where(uvs == 1, 1, uvs % 1)
        for chosen, texture in textured(mesh, crossings.faces):
            height, width = texture.shape[:2]
            x, y = (uvs[chosen] * (width, height)).astype(np.intp).clip(0, (width - 1, height - 1)).T
            texels = texture[height - 1 - y, x]
            light[chosen] *= to_linear(texels[:, :3])
            if texture.shape[2] == 4:
                opaque[chosen] = texels[:, 3] >= 128
    return to_srgb(light), opaque


def _interpolate(corners: np.ndarray, crossings: Crossings) -> np.ndarray:
    """`corners` (F, 3, C) at each crossing, (N, C). Equal corners give their value exactly."""
    first, second, third = (corners[:, corner].take(crossings.faces, 0) for corner in range(3))
    return first + crossings.weights[:, :1] * (second - first) + crossings.weights[:, 1:] * (third - first)
