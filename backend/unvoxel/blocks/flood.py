"""Spreads labels through a grid, cell to cell."""

import numpy as np

from unvoxel.core.grids import flat_strides
from unvoxel.core.kernels import compiled

# Bits 0 to 2 of a cell's barriers wall it off from the cell before it along x, y and z.
SHUT = np.uint8(8)


def spread(labels: np.ndarray, barriers: np.ndarray) -> None:
    """Give each 0 of `labels` (X, Y, Z) the nearest label that `barriers` (X, Y, Z) uint8 let in.

    A step off one end of a row comes in at the other, so the grid's rim must be all open or all shut.
    """
    _spread(labels.reshape(-1), barriers.reshape(-1), flat_strides(labels.shape))


def enclosed(barriers: np.ndarray) -> np.ndarray:
    """(X, Y, Z) bool, the cells cut off from the first one, in a grid with an open margin."""
    reached = np.zeros(barriers.shape, np.uint16)
    reached[0, 0, 0] = 1
    spread(reached, barriers)
    return reached == 0


@compiled
def _spread(labels: np.ndarray, barriers: np.ndarray, strides: np.ndarray) -> None:
    queue = np.empty(len(labels), np.int32)
    start = end = 0
    for cell in range(len(labels)):
        if labels[cell]:
            queue[end] = cell
            end += 1
    while start < end:
        cell = queue[start]
        start += 1
        for axis in range(3):
            for other in (cell - strides[axis], cell + strides[axis]):
                if not 0 <= other < len(labels) or labels[other] or barriers[other] & SHUT:
                    continue
                if not barriers[max(cell, other)] >> axis & 1:
                    labels[other] = labels[cell]
                    queue[end] = other
                    end += 1
