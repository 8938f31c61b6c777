"""What a mesh looks like at given points."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from unvoxel.blocks.crossings import Crossings
from unvoxel.blocks.source import FAINTEST, SourceMesh
from unvoxel.core.colour import GREY, to_linear, to_srgb
from unvoxel.core.palette import HAZY, Material, blended

_MOST_STRENGTHS = 4  # Of one glow map, before they are rounded. Each becomes a material of the result.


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
    kinds = material_indices(mesh, crossings.faces)
    light = tints[kinds]
    if mesh.colours is not None:
        light *= _interpolate(mesh.colours, crossings)
    if mesh.uvs is not None:
        uvs = _interpolate(mesh.uvs, crossings)
        for chosen, texture in textured(mesh, crossings.faces):
            texels = texels_at(texture, uvs[chosen])
            light[chosen] *= to_linear(texels[:, :3])
            if texture.shape[2] == 4:
                opaque[chosen] = texels[:, 3] >= 255 * mesh.materials[kinds[chosen[0]]].cutoff
    for properties, chosen, glow in _glows(mesh, crossings, kinds):
        outshone = _outshines(glow, properties.emission, light[chosen])
        light[chosen[outshone]] = glow[outshone]
    return to_srgb(light), opaque


def materials_at(
    mesh: SourceMesh, crossings: Crossings, colours: np.ndarray
) -> tuple[np.ndarray, list[Material]]:
    """Indices (N,) into a list of materials, with which `colours` (N, 3) glow and let light through."""
    kinds = material_indices(mesh, crossings.faces)
    materials = [material.properties for material in mesh.materials]
    for properties, chosen, glow in _glows(mesh, crossings, kinds.copy()):
        shares = (glow.max(1) / to_linear(colours[chosen]).max(1).clip(1e-6)).astype(float).round(2)
        if len(np.unique(shares)) > _MOST_STRENGTHS:
            shares[shares > 0] = 2 ** np.rint(np.log2(shares[shares > 0]))
        shares, rows = np.unique(shares, return_inverse=True)
        kinds[chosen] = len(materials) + rows
        materials += [replace(properties, emission=properties.emission * share) for share in shares.tolist()]
    for chosen, texture in textured(mesh, crossings.faces):
        blends = mesh.materials[material_indices(mesh, crossings.faces[chosen[:1]])[0]].cutoff <= FAINTEST
        if mesh.uvs is not None and blends and texture[..., 3:].min(initial=255) < 255 * HAZY:
            alphas = texels_at(texture, _interpolate(mesh.uvs, crossings[chosen]))[:, 3]
            chosen, fifths = (
                chosen[alphas < 255 * HAZY],
                np.ceil(5 - alphas[alphas < 255 * HAZY] / 51).astype(int),
            )
            pairs, rows = np.unique(kinds[chosen] * 6 + fifths, return_inverse=True)
            kinds[chosen] = len(materials) + rows
            materials += [blended(materials[pair // 6], 1 - pair % 6 / 5) for pair in pairs.tolist()]
    return kinds, materials


def _glows(
    mesh: SourceMesh, crossings: Crossings, kinds: np.ndarray
) -> Iterator[tuple[Material, np.ndarray, np.ndarray]]:
    """For each glow map in use: its material, the crossings that show it (M,), and its light there (M, 3)."""
    for kind, material in enumerate(mesh.materials):
        if material.glow is not None and material.properties.emission:
            chosen = np.flatnonzero(kinds == kind)
            uvs = (
                np.zeros((len(chosen), 2)) if mesh.uvs is None else _interpolate(mesh.uvs, crossings[chosen])
            )
            yield material.properties, chosen, to_linear(texels_at(material.glow, uvs)[:, :3])


def _outshines(glow: np.ndarray, strength: float, own: np.ndarray) -> np.ndarray:
    """(N,) bool. A block has one colour: its glow's (N, 3), unless that is faint or a shade of its `own`."""
    glowing, lit = glow.max(1, keepdims=True), own.max(1, keepdims=True)
    is_shade = (np.abs(glow * lit - own * glowing) <= 0.1 * glowing * lit).all(1) & (glowing <= lit)[:, 0]
    return ~is_shade & (2 * strength * glowing > lit)[:, 0]


def texels_at(texture: np.ndarray, uvs: np.ndarray) -> np.ndarray:
    """(N, C): the pixels of `texture` (H, W, C) at `uvs` (N, 2)."""
    height, width = texture.shape[:2]
    uvs = np.nan_to_num(uvs, posinf=0, neginf=0)
    # Textures repeat, but a palette's last colour may be named by exactly 1.
    uvs = np.where(uvs == 1, 1, uvs % 1)
    x, y = (uvs * (width, height)).astype(np.intp).clip(0, (width - 1, height - 1)).T
    return texture[height - 1 - y, x]


def face_middles(mesh: SourceMesh) -> Crossings:
    """The middle of each face, as a place to look at. No line crosses it."""
    count = len(mesh.faces)
    nowhere, thirds = np.zeros(count, np.int8), np.full((count, 2), 1 / 3, np.float32)
    return Crossings(nowhere, nowhere, nowhere, np.arange(count), thirds, nowhere)


def face_colours(mesh: SourceMesh) -> np.ndarray:
    """(F, 3) uint8 sRGB, at the middle of each face."""
    return colours_at(mesh, face_middles(mesh))[0]


def _interpolate(corners: np.ndarray, crossings: Crossings) -> np.ndarray:
    """`corners` (F, 3, C) at each crossing, (N, C). Equal corners give their value exactly."""
    first, second, third = (corners[:, corner].take(crossings.faces, 0) for corner in range(3))
    return first + crossings.weights[:, :1] * (second - first) + crossings.weights[:, 1:] * (third - first)
