"""Where a grid sits: its transform, and the crop that keeps it in place."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from unvoxel.blocks.grid import Blocks
from unvoxel.errors import UnvoxelError


def affine(axes: ArrayLike, origin: ArrayLike) -> np.ndarray:
    """(4, 4) from the columns `axes` (3, 3) and `origin` (3,)."""
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = axes, origin
    return matrix


def transformed(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """`points` (N, 3) moved by `matrix` (4, 4), as float64."""
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def cropped(blocks: Blocks) -> Blocks:
    """The same blocks in the same place, without empty margins."""
    used = [np.flatnonzero(blocks.labels.any(others)) for others in ((1, 2), (0, 2), (0, 1))]
    if len(used[0]) == 0:
        raise UnvoxelError("The model has no blocks. Choose one with at least one filled block.")
    box = tuple(slice(cells[0], cells[-1] + 1) for cells in used)
    return replace(
        blocks,
        labels=np.ascontiguousarray(blocks.labels[box]),
        locked=None if blocks.locked is None else np.ascontiguousarray(blocks.locked[box]),
        transform=blocks.transform @ affine(np.eye(3), [cells[0] for cells in used]),
    )
