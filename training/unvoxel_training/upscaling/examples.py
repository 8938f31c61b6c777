"""Training examples for the compact upscaler: blocks, and true patches at a sample of their windows."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from unvoxel.blocks.pieces import without_cavities
from unvoxel.blocks.touch import touching_faces
from unvoxel.field.bricks import REACH
from unvoxel.field.lattice import MARGIN, Lattice
from unvoxel.upscaling.odm_windows import DEEPEST, FACTOR, PATCH, SYMMETRY, OdmWindows
from unvoxel_training.data.cache import Arrays
from unvoxel_training.data.distance import signed_distances
from unvoxel_training.data.poses import any_pose, typical_pose
from unvoxel_training.data.sources import Source

FIELD_LEVELS = 127  # int8 steps to REACH.
DEPTH_LEVELS = 30  # int8 steps to a block's length.
_BORDER = 2  # Empty blocks around the mesh.
_ROWS = 300  # Windows kept of a typical shape.
_TOUCHED_SKIN = 0.07  # How far, in blocks, the touched voxels of an 8 times finer grid reach past a surface.
_THINNEST = 0.16  # Half the thickness that a sheet needs to hold together at FACTOR samples a block.


def compact_examples(source: Source) -> Arrays:
    """Arrays named "FIT/NAME", for each fit whose blocks show the shape in a random pose and size."""
    random = source.random()
    vertices, faces = source.mesh(random)
    vertices = (typical_pose if source.typical else any_pose)(vertices, random)
    vertices += _BORDER - np.floor(vertices.min(0))
    shape = tuple(np.floor(vertices.max(0)).astype(int) + 1 + _BORDER)
    fine_shape = tuple(FACTOR * length for length in shape)
    field, thin = signed_distances(vertices * FACTOR, faces, fine_shape, REACH * FACTOR)
    field /= FACTOR

    touched = np.zeros(shape, bool)
    touching_faces(vertices, faces, touched)
    inside = field + np.where(thin, np.float32(_THINNEST), np.float32(_TOUCHED_SKIN))
    found = {"inside": _example(touched, inside, "inside", random)}
    if kept := _sample_centres(field, random):
        found["keep"] = _example(*kept, "keep", random)
    return {f"{fit}/{name}": array for fit, arrays in found.items() for name, array in arrays.items()}


def _sample_centres(field: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray] | None:
    """The blocks whose centres are inside, and their field. Shapes too thin to show are thickened first."""
    shift = random.integers(0, FACTOR, 3) * (random.random() < 0.5)
    field = np.roll(field, shift, (0, 1, 2))
    x, y, z = (length // FACTOR for length in field.shape)
    by_block = field.reshape(x, FACTOR, y, FACTOR, z, FACTOR)
    middle = slice(FACTOR // 2 - 1, FACTOR // 2 + 1)
    centres = by_block[:, middle, :, middle, :, middle].mean((1, 3, 5))
    near = centres > -REACH
    samples = by_block.transpose(0, 2, 4, 1, 3, 5)[near]  # (N, f, f, f)
    for growth in (0.0, 0.25, 0.5):
        filled, solid = centres > -growth, (samples > -growth).mean((1, 2, 3))
        overlap = np.minimum(solid, filled[near]).sum() / max(np.maximum(solid, filled[near]).sum(), 1)
        # Artists draw thin parts whole, so blocks that miss one or break it up would teach the wrong thing.
        missed = (centres > -0.5) & ~ndimage.binary_dilation(filled, np.ones((3, 3, 3), bool))
        if overlap > 0.58 and np.count_nonzero(missed) < 0.1 * np.count_nonzero(abs(centres) < 0.5):
            return filled, np.minimum(field + np.float32(growth), REACH)
    return None


def _example(filled: np.ndarray, field: np.ndarray, fit: str, random: np.random.Generator) -> Arrays:
    """`field` has FACTOR samples along each block of `filled`."""
    box = ndimage.find_objects(filled.view(np.uint8))[0]
    blocks = without_cavities(filled[box])
    lattice = Lattice.around(blocks, fit)
    origin = np.array([side.start for side in box]) - MARGIN  # Of the lattice, in `filled`.
    count = _ROWS
    if fit == "inside":  # The same error costs a thin shape more of its volume than a bulky one.
        volume = np.count_nonzero(field > 0) / FACTOR**3
        count = int(_ROWS * np.clip(len(lattice.mixed_cells) / (volume + 1), 0.3, 3) ** 0.75)
    cells = random.permutation(lattice.mixed_cells)[:count]
    patches = sliding_window_view(field, (PATCH,) * 3)[tuple(((cells + origin - 1) * FACTOR).T)]
    odm_windows, view_patches = _view_rows(lattice, field, origin, count, random)
    return {
        "blocks": blocks,
        "cells": cells.astype(np.int16),
        "field_patches": _quantised(patches.reshape(len(cells), -1).clip(-REACH, REACH), FIELD_LEVELS),
        "odm_windows": odm_windows,
        "view_patches": view_patches,
    }


def _view_rows(
    lattice: Lattice, field: np.ndarray, origin: np.ndarray, count: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """About `count` view windows in their standard pose, and their true depths and coverage, all int8."""
    views = OdmWindows(lattice)
    drawn = random.random(len(views.corners)) < count / len(views.corners)
    windows, patches = [], []
    for index in range(3):
        chosen = np.flatnonzero(drawn & (views.corners[:, 0] == index))
        sides, places = views.corners[chosen, 1], views.corners[chosen, 2:] + np.delete(origin, index)
        pixels = sliding_window_view(np.moveaxis(field, index, 2), (PATCH, PATCH, field.shape[index]))[
            :, :, 0
        ]
        rays = (
            pixels[tuple(((places - 1) * FACTOR).T)].reshape(-1, PATCH**2, field.shape[index]).swapaxes(1, 2)
        )
        rays[sides == 1] = rays[sides == 1, ::-1]
        lead = np.where(
            sides, lattice.filled.shape[index] + origin[index] - rays.shape[1] / FACTOR, -origin[index]
        )
        depths = _first_crossing(rays) / FACTOR + (lead - views.bases[chosen])[:, None]
        coverage = (0.5 + 16 * rays.max(1)).clip(0, 1)
        windows.append(views.windows(chosen))
        patches.append(
            np.hstack(
                [_quantised(depths.clip(-1, DEEPEST), DEPTH_LEVELS), _quantised(coverage, FIELD_LEVELS)]
            )
        )
    standard, poses = SYMMETRY.standardise(np.concatenate(windows))
    return standard, SYMMETRY.pose_patches(np.concatenate(patches), poses)


def _first_crossing(rays: np.ndarray) -> np.ndarray:
    """(N, P): where along (N, L, P) rays the field first turns positive, in samples; far away if never."""
    first = (rays > 0).argmax(1)[:, None]
    after, before = (np.take_along_axis(rays, first - back, 1)[:, 0] for back in (0, 1))
    return np.where(after > 0, first[:, 0] + 0.5 - after / np.maximum(after - before, 1e-6), 1e6)


def _quantised(values: np.ndarray, levels: int) -> np.ndarray:
    return np.rint(values * levels).astype(np.int8)
