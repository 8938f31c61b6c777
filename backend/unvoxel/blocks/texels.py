"""How large the pixels of a mesh's textures are."""

import numpy as np

from unvoxel.blocks.appearance import material_indices, textured
from unvoxel.blocks.source import SourceMesh

INSET = 0.07  # Exporters pull UVs in by up to this much of a pixel, so that its neighbours do not bleed in.


def texel_sizes(mesh: SourceMesh, triangles: np.ndarray, areas: np.ndarray) -> tuple[np.ndarray | None, bool]:
    """A pixel's typical length along each axis (3,), and whether most of the mesh shows pixels of that size.

    `triangles` (F, 3, 3) are the mesh's faces in the axes to measure along. A palette, which gives
    each face one pixel or less, has no size.
    """
    if mesh.uvs is None:
        return None, False
    pixels = np.zeros((len(triangles), 2, 2))  # Each face's two sides, in texels.
    for chosen, texture in textured(mesh, np.arange(len(triangles))):
        if mesh.materials[material_indices(mesh, chosen[:1])[0]].is_drawn:
            pixels[chosen] = np.nan_to_num(mesh.uvs[chosen, 1:] - mesh.uvs[chosen, :1]) * texture.shape[1::-1]
    pixels = np.where(np.abs(pixels - np.rint(pixels)) < INSET, np.rint(pixels), pixels)
    usable = (np.abs(np.linalg.det(pixels)) > 1.5) & (areas > 0)
    if areas[usable].sum() <= 0.5 * areas.sum():
        return None, False
    strides = np.linalg.solve(pixels[usable], triangles[usable, 1:] - triangles[usable, :1]).reshape(-1, 3)
    lengths, axes, weights = (
        np.linalg.norm(strides, axis=1),
        np.abs(strides).argmax(1),
        areas[usable].repeat(2),
    )
    sizes = np.array([_median(lengths[axes == axis], weights[axes == axis]) for axis in range(3)])
    sizes[np.isnan(sizes)] = np.nanmin(sizes)
    return sizes, bool(weights[np.abs(lengths / sizes[axes] - 1) < 0.1].sum() > 0.5 * weights.sum())


def _median(values: np.ndarray, weights: np.ndarray) -> float:
    if len(values) == 0:
        return np.nan
    order = np.argsort(values)
    return float(values[order[np.searchsorted(np.cumsum(weights[order]), weights.sum() / 2)]])
