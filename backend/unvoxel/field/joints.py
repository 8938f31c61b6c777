"""Where blocks meet only at an edge or a corner, and the result must join them."""

from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np

from unvoxel.blocks.pieces import pieces
from unvoxel.core.grids import AROUND, CORNERS, near
from unvoxel.field.lattice import HAS_CORNER, Lattice

# (16, 2): the corners at the ends of each diagonal of a cell's faces and of its body.
DIAGONALS = np.array([(a, b) for a, b in combinations(range(8), 2) if (a ^ b).bit_count() > 1])
ACROSS_FACES = np.uint16(
    ((DIAGONALS[:, 0] ^ DIAGONALS[:, 1]) != 7) @ (1 << np.arange(16))
)  # A bit for each diagonal of a face
# (8, 8): which of the blocks AROUND one are the corners of each of its eight cells.
_OWN_CELLS = (CORNERS[:, None] + CORNERS) @ (9, 3, 1)


@dataclass(frozen=True)
class Joints:
    """The diagonals of a lattice's mixed cells that are joints."""

    cells: np.ndarray  # (J,) rising rows of `mixed_cells`
    diagonals: np.ndarray  # (J,) rows of DIAGONALS
    ends: np.ndarray  # (J, 2, 3) the two blocks


def find_joints(lattice: Lattice) -> Joints:
    """Two bulky parts that are joined face to face elsewhere, such as a wheel and its arch, need none."""
    filled = lattice.filled
    cells, diagonals = np.nonzero(_loose_diagonals()[lattice.cases])
    ends = lattice.mixed_cells[cells, None] - 1 + CORNERS[DIAGONALS[diagonals]]
    around = near(filled, ends.reshape(-1, 3), AROUND)
    needless = around[:, _OWN_CELLS].all(2).any(1).reshape(-1, 2).all(1)  # So far, that both are bulky
    if needless.any():
        starts, numbers = pieces(filled)
        places = np.ravel_multi_index(ends.T, filled.shape)  # (2, J)
        one, other = numbers[np.searchsorted(starts, places, "right") - 1]
        needless &= one == other
    return Joints(cells[~needless], diagonals[~needless], ends[~needless])


@cache
def _loose_diagonals() -> np.ndarray:
    """(256, 16) bool by case: both ends are filled, and no shortest path along edges joins them."""
    return np.stack([HAS_CORNER[:, a] & HAS_CORNER[:, b] & ~_joined_by_edges(a, b) for a, b in DIAGONALS], 1)


def _joined_by_edges(a: int, b: int) -> np.ndarray:
    between = [a ^ bit for bit in (1, 2, 4) if (a ^ b) & bit]
    if between == [b]:
        return np.ones(256, bool)
    return np.any([HAS_CORNER[:, corner] & _joined_by_edges(corner, b) for corner in between], 0)
