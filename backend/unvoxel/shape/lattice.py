"""The padded grid that the shape stages share, and its cells.

A *cell* is the cube between eight block centres. It is named by the lattice corner at its middle, so cell
(i, j, k) joins blocks i - 1..i, j - 1..j and k - 1..k. Bit 4x + 2y + z of its *case* marks a filled one.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

MARGIN = 8  # Empty blocks on every side: the reach of the widest window.
CORNERS = np.array(list(product((0, 1), repeat=3)))  # (8, 3), in the order of a case's bits
HAS_CORNER = (np.arange(256)[:, None] >> np.arange(8) & 1).astype(bool)  # (256, 8), by case
SIDES = np.vstack([np.eye(3, dtype=int), -np.eye(3, dtype=int)])  # (6, 3), to a block's face neighbours


@dataclass(frozen=True)
class Lattice:
    """Blocks without cavities, with MARGIN empty ones around them."""

    filled: np.ndarray  # (X, Y, Z) bool
    fit: str
    labels: np.ndarray  # (X, Y, Z), equal for blocks of one colour

    @classmethod
    def around(cls, blocks: np.ndarray, fit: str) -> "Lattice":
        """Pad a grid of labels or booleans that is cropped to its blocks."""
        labels = np.pad(blocks, MARGIN)
        return cls(labels > 0, fit, labels)

    @cached_property
    def cases(self) -> np.ndarray:
        """(X, Y, Z) uint8."""
        return cell_cases(self.filled)

    @cached_property
    def mixed_cells(self) -> np.ndarray:
        """(N, 3) the cells with both filled and empty corners."""
        return np.argwhere((self.cases != 0) & (self.cases != 255))

    @cached_property
    def states(self) -> np.ndarray:
        """(X, Y, Z) int8 as the networks see them: 1 filled, 0 empty, -1 past an end that the shape reaches.

        Voxelising makes the longest side span whole blocks, so with `inside` the shape touches both its ends.
        """
        states = self.filled.astype(np.int8)
        for axis in range(3):
            if self.spans(axis):
                layers = np.moveaxis(states, axis, 0)
                layers[:MARGIN] = layers[-MARGIN:] = -1
        return states

    def cell_batches(self) -> list[np.ndarray]:
        """The mixed cells in runs that are small enough to bound memory on any size of model."""
        return [self.mixed_cells[batch] for batch in batches(len(self.mixed_cells))]

    def spans(self, axis: int) -> bool:
        """Whether the shape is known to reach both ends of the blocks along `axis`."""
        return self.fit == "inside" and self.filled.shape[axis] == max(self.filled.shape)


def batches(count: int, size: int = 8192) -> list[slice]:
    return [slice(start, start + size) for start in range(0, count, size)]


def cell_cases(marked: np.ndarray) -> np.ndarray:
    """(X, Y, Z) uint8: which corners of each cell are marked."""
    cases: np.ndarray = marked.astype(np.uint8)
    for axis, shift in ((2, 1), (1, 2), (0, 4)):
        cases = np.roll(cases, 1, axis) | (cases << shift)
    return cases


def corner_blocks(cells: np.ndarray) -> tuple[np.ndarray, ...]:
    """An index that picks from a grid of blocks the (N, 8) corners of (N, 3) cells."""
    return tuple(cells[:, axis, None] + (CORNERS[:, axis] - 1) for axis in range(3))
