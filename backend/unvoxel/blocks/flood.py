"""Spreads labels through a grid, cell to cell."""

import numpy as np

from unvoxel.core.kernels import compiled

# Bits 0 to 2 of a cell's barriers wall it off from the cell before it along x, y and z.
SHUT = np.uint8(8)


def spread(labels: np.ndarray, barriers: np.ndarray) -> None:
    """Give each 0 of `labels` (X, Y, Z) uint16 the nearest label that `barriers` (X, Y, Z) uint8 let in."""
    _spread(labels.reshape(-1), barriers.reshape(-1), np.array(labels.shape))


def enclosed(barriers: np.ndarray) -> np.ndarray:
    """(X, Y, Z) bool, the cells cut off from the first one, in a grid with an open margin."""
    reached = np.zeros(barriers.shape, np.uint16)
    reached[0, 0, 0] = 1
    spread(reached, barriers)
    return reached == 0


@compiled
def _spread(labels: np.ndarray, barriers: np.ndarray, shape: np.ndarray) -> None:
    strides = (shape[1] * shape[2], shape[2], 1)
    queue = np.empty(len(labels), np.int32)
    start = end = 0
    for cell in range(len(labels)):
        if labels[cell]:
            queue[end] = cell
            end += 1
    while start < end:
        cell = queue[start]
        start += 1
        place = (cell // strides[0], cell // strides[1] % shape[1], cell % shape[2])
        for axis in range(3):
            for step in (-1, 1):
                other = cell + step * strides[axis]
                if not 0 <= place[axis] + step < shape[axis] or labels[other] or barriers[other] & SHUT:
                    continue
                if not barriers[max(cell, other)] >> axis & 1:
                    labels[other] = labels[cell]
                    queue[end] = other
                    end += 1
