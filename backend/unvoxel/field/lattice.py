"""The padded grid that the shape stages share, and its cells.

A *cell* is the cube between eight block centres. It is named by the lattice corner at its middle, so cell
(i, j, k) joins blocks i - 1..i, j - 1..j and k - 1..k. Bit 4x + 2y + z of its *case* marks a filled one.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from unvoxel.core.grids import CORNERS, near, widened

MARGIN = 8  # Empty blocks on every side: the reach of the widest window.
STYLES = ("auto", "crisp", "organic")  # The ways in which the networks can read blocks of the fit `keep`.
HAS_CORNER = (np.arange(256)[:, None] >> np.arange(8) & 1).astype(bool)  # (256, 8), by case


@dataclass(frozen=True)
class Lattice:
    """Blocks, with MARGIN empty ones around them."""

    labels: np.ndarray  # (X, Y, Z), 0 where empty, and equal for blocks of one colour
    fit: str
    colours: np.ndarray | None = None  # (L, 3) uint8 sRGB by label; without it, all are alike
    styles: np.ndarray | None = None  # (L, 3) float32 by label: shares of STYLES; without it, the first

    @classmethod
    def around(cls, blocks: np.ndarray, fit: str) -> "Lattice":
        """Pad a grid of labels or booleans that is cropped to its blocks."""
        return cls(padded(blocks), fit)

    @cached_property
    def filled(self) -> np.ndarray:
        """(X, Y, Z) bool."""
        return self.labels.astype(bool, copy=False)

    @cached_property
    def mixed_cells(self) -> np.ndarray:
        """(N, 3) the cells with both filled and empty corners."""
        return self.cells_between(self.filled)

    @cached_property
    def cases(self) -> np.ndarray:
        """(N,) uint8, of the mixed cells."""
        return cell_cases(self.filled, self.mixed_cells)

    def cells_between(self, core: np.ndarray) -> np.ndarray:
        """(N, 3) the cells that have a filled corner, and a corner outside the (X, Y, Z) bool `core`."""
        # Only the columns that hold something are searched.
        x, y = np.nonzero(widened(self.filled.any(2)))
        some = self.filled[x - 1, y - 1] | self.filled[x - 1, y] | self.filled[x, y - 1] | self.filled[x, y]
        every = core[x - 1, y - 1] & core[x - 1, y] & core[x, y - 1] & core[x, y]
        between = (some | np.roll(some, 1)) & ~(every & np.roll(every, 1))
        column, z = np.divmod(np.flatnonzero(between), between.shape[1])
        return np.stack([x[column], y[column], z], 1)

    @cached_property
    def states(self) -> np.ndarray:
        """(X, Y, Z) int8: the blocks as the networks see them."""
        return self.with_ends(self.filled, [0, 1, 2])

    def with_ends(self, marked: np.ndarray, axes: list[int]) -> np.ndarray:
        """A bool grid over `axes` as int8: 1 if marked, else 0, or -1 past an end that the shape reaches.

        Voxelising makes the longest side span whole blocks, so with `inside` the shape touches both its ends.
        """
        ends = [place for place, axis in enumerate(axes) if self.spans(axis)]
        states = marked.astype(np.int8) if ends else marked.view(np.int8)
        for place in ends:
            layers = np.moveaxis(states, place, 0)
            layers[:MARGIN] = layers[-MARGIN:] = -1
        return states

    def spans(self, axis: int) -> bool:
        """Whether the shape is known to reach both ends of the blocks along `axis`."""
        return self.fit == "inside" and self.labels.shape[axis] == max(self.labels.shape)


def padded(blocks: np.ndarray) -> np.ndarray:
    """A grid in C order with MARGIN zeros on every side."""
    grid = np.zeros(np.add(blocks.shape, 2 * MARGIN), blocks.dtype)
    grid[(slice(MARGIN, -MARGIN),) * 3] = blocks
    return grid


def cell_cases(marked: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """(N,) uint8: which corners of (N, 3) cells are marked in an (X, Y, Z) bool grid."""
    return np.packbits(near(marked, cells, CORNERS - 1), bitorder="little")
