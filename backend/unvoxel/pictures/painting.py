"""Colouring a surface from pictures of it, as photos and drawings both do."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import ndimage

from unvoxel.core.mesh import Surface, unit, with_normals
from unvoxel.core.palette import label_colours
from unvoxel.surface.texture.bake import bake_colours


def textured(
    surface: Surface, colours_at: Callable[[np.ndarray, np.ndarray], np.ndarray], density: float
) -> Surface:
    """With a texture, and for formats without one, each face in the colour at its middle."""
    surface = with_normals(surface)
    assert surface.normals is not None
    uvs, texture = bake_colours(surface.vertices, surface.faces, surface.normals, colours_at, density)
    middles = colours_at(surface.vertices[surface.faces].mean(1), unit(surface.normals.sum(1)))
    labels, palette = label_colours(middles)
    return replace(surface, labels=labels, palette=palette, uvs=uvs, texture=texture)


def trusted(insets: np.ndarray, fringe: float) -> np.ndarray:
    """A mask, given as its pixels' `insets`, without its fringe but with the middles of thin parts."""
    thickest = ndimage.maximum_filter(insets, 4 * round(fringe) + 1)
    return (insets > 0) & (insets >= np.minimum(fringe, 0.6 * thickest))
