"""Small operations on grids."""

from itertools import product

import numpy as np

CORNERS = np.array(list(product((0, 1), repeat=3)))  # (8, 3), in the order of a case's bits
SIDES = np.vstack([np.eye(3, dtype=int), -np.eye(3, dtype=int)])  # (6, 3), to a block's face neighbours
AROUND = np.array(list(product((-1, 0, 1), repeat=3)))  # (27, 3), to a block and all that touch it


def widened(marked: np.ndarray, reach: float = 1, corners: bool = True) -> np.ndarray:
    """A bool grid grown by `reach` cells along each axis, and with `corners` by the whole square or cube."""
    grown = marked.copy()
    for axis in range(marked.ndim):
        source, target = (each.swapaxes(0, axis) for each in (grown.copy() if corners else marked, grown))
        for step in range(1, round(reach) + 1):
            target[step:] |= source[:-step]
            target[:-step] |= source[step:]
    return grown


def exposed(marked: np.ndarray) -> np.ndarray:
    """The cells of a bool grid that have a side on an unmarked one, or on the grid's end."""
    bare = widened(~marked, corners=False)
    for axis in range(marked.ndim):
        bare.swapaxes(0, axis)[[0, -1]] = True
    return marked & bare


def box_of(marked: np.ndarray) -> tuple[slice, ...]:
    """The smallest box around the marked cells, of which there must be some."""
    axes = range(marked.ndim)
    used = (np.flatnonzero(marked.any(tuple(k for k in axes if k != axis))) for axis in axes)
    return tuple(slice(int(cells[0]), int(cells[-1]) + 1) for cells in used)


def corners_of(box: tuple[slice, ...]) -> np.ndarray:
    """(2, D) a box's lows and highs."""
    return np.array([(side.start, side.stop) for side in box]).T


def rim_of(picture: np.ndarray) -> np.ndarray:
    """The pixels along its four sides."""
    return np.concatenate([picture[0], picture[-1], picture[:, 0], picture[:, -1]])


def overlap(one: np.ndarray, other: np.ndarray) -> float:
    """The IoU of two bool grids, from 0 to 1."""
    return np.count_nonzero(one & other) / max(np.count_nonzero(one | other), 1)


def flat_strides(shape: tuple[int, ...]) -> np.ndarray:
    """(3,) how far apart neighbours along each axis are in a flattened grid."""
    return np.array([shape[1] * shape[2], shape[2], 1], np.int64)


def flat_places(blocks: np.ndarray, offsets: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """(N, K): where in a flattened grid the blocks at (K, 3) offsets from (N, 3) blocks are."""
    strides = flat_strides(shape)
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


def cubic_spline(gaps: np.ndarray) -> np.ndarray:
    """A cubic B-spline's weights at these distances. Its curvature has no steps to show in the shading."""
    return ((2 - gaps).clip(0) ** 3 - 4 * (1 - gaps).clip(0) ** 3) / 6
