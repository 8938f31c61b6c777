"""The cells that a texture's clear pixels leave empty."""

import numpy as np

from unvoxel.blocks.appearance import colours_at, textured
from unvoxel.blocks.crossings import Crossings, find_crossings
from unvoxel.blocks.solid import centres_inside, windings
from unvoxel.blocks.source import SourceMesh
from unvoxel.core.grids import widened

_SAMPLES_ALONG_MODEL = 96


def solid_centres(crossings: Crossings, opaque: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """(X, Y, Z) bool: the centres inside the `opaque` (N,) crossings, less those that a ray sees through.

    Such a ray enters and leaves by clear pixels. One is not enough, as artists leave hidden sides unpainted.
    """
    if opaque.all():
        return centres_inside(crossings, shape)
    shown, clear = crossings[opaque], crossings[~opaque]
    filled = centres_inside(shown, shape)
    pairs = zip(windings(shown, shape), windings(clear, shape), strict=True)
    rays = ((solid == 0) & (air != 0) for solid, air in pairs)
    for forward in rays:
        filled &= ~(forward & next(rays))
    return filled


def touched_only_by_clear(mesh: SourceMesh, vertices: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """(X, Y, Z) bool: cells at or beside clear pixels that hold no others. `vertices` (V, 3) are in cells."""
    clear, shown = np.zeros((2, *shape), bool)
    if not any(
        texture[..., 3:].min(initial=255) < 255 for _, texture in textured(mesh, np.arange(len(mesh.faces)))
    ):
        return clear
    fineness = _SAMPLES_ALONG_MODEL // max(shape) | 1  # Odd, so that the lines between centres are sampled.
    crossings = find_crossings(vertices * fineness, mesh.faces)
    opaque, cells = colours_at(mesh, crossings)[1], (crossings.points / fineness).astype(np.intp)
    clear[tuple(cells[~opaque].T)] = shown[tuple(cells[opaque].T)] = True
    return widened(clear) & ~shown if opaque.any() else shown
