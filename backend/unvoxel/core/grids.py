"""Small operations on grids."""

from itertools import product

import numpy as np

CORNERS = np.array(list(product((0, 1), repeat=3)))  # (8, 3), in the order of a case's bits
SIDES = np.vstack([np.eye(3, dtype=int), -np.eye(3, dtype=int)])  # (6, 3), to a block's face neighbours
AROUND = np.array(list(product((-1, 0, 1), repeat=3)))  # (27, 3), to a block and all that touch it


def widened(marked: np.ndarray, steps: tuple[int, ...] = (-1, 1)) -> np.ndarray:
    """A bool grid with an empty margin, joined along each axis in turn by its copies moved by `steps`."""
    for axis in range(marked.ndim):
        for moved in [np.roll(marked, step, axis) for step in steps]:
            marked = marked | moved
    return marked


def flat_places(blocks: np.ndarray, offsets: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """(N, K): where in a flattened grid the blocks at (K, 3) offsets from (N, 3) blocks are."""
    strides = np.array([shape[1] * shape[2], shape[2], 1])
    return (blocks @ strides)[:, None] + offsets @ strides


def near(grid: np.ndarray, blocks: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """(N, K): what an (X, Y, Z) grid holds at (K, 3) offsets from (N, 3) blocks."""
    return grid.take(flat_places(blocks, offsets, grid.shape))


def enlarge(array: np.ndarray, factor: int, axes: tuple[int, ...]) -> np.ndarray:
    """Repeat every entry `factor` times along `axes`."""
    for axis in axes:
        array = array.repeat(factor, axis)
    return array


def spread_out(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """`values` with each entry that is not `known` copied from the nearest that is."""
    from scipy import ndimage  # Slow to import, and upscaling does without it.

    return values[tuple(ndimage.distance_transform_edt(~known, return_distances=False, return_indices=True))]
