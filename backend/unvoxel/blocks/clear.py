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

    Such a ray enters and leaves by clear pixels. It may turn a corner at a window in a painted side, as in
    a hat. One clear side is not enough, nor are two whole ones, as artists leave hidden sides unpainted.
    """
    if opaque.all():
        return centres_inside(crossings, shape)
    shown, clear = crossings[opaque], crossings[~opaque]
    filled = centres_inside(shown, shape)
    planes = crossings.cells[np.arange(len(opaque)), crossings.axes] * 3 + crossings.axes
    windows = crossings[~opaque & np.isin(planes, planes[opaque])]
    rays = zip(*(windings(each, shape) for each in (shown, clear, windows)), strict=True)
    ways_out, has_window, before = np.zeros(shape, np.uint8), np.zeros(shape, bool), np.zeros(shape, bool)
    for number, (solid, air, window) in enumerate(rays):
        is_open = (solid == 0) & (air != 0)
        if number % 2:
            filled &= ~(is_open & before)
        ways_out += is_open
        has_window |= is_open & (window != 0)
        before = is_open
    return filled & ~(has_window & (ways_out > 1))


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
