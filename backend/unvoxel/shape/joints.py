"""Where blocks meet only at an edge or a corner, and the result must join them."""

from functools import cache
from itertools import combinations

import numpy as np
from scipy import ndimage

from unvoxel.shape.lattice import CORNERS, HAS_CORNER, Lattice, corner_blocks

# (16, 2): the corners at the ends of each diagonal of a cell's faces and of its body.
DIAGONALS = np.array([(a, b) for a, b in combinations(range(8), 2) if (a ^ b).bit_count() > 1])


def joints(lattice: Lattice) -> np.ndarray:
    """(N, 16) bool: for each mixed cell, the diagonals that are joints.

    Two bulky parts that are joined face to face elsewhere, such as a wheel and its arch, need none.
    """
    found = _loose_diagonals()[lattice.cases[tuple(lattice.mixed_cells.T)]]
    cell, diagonal = np.nonzero(found)
    if len(cell):
        bulky = np.zeros_like(lattice.filled)
        for corner in CORNERS:
            bulky |= np.roll(lattice.cases == 255, corner - 1, (0, 1, 2))
        parts = (ndimage.label(lattice.filled)[0] * bulky)[corner_blocks(lattice.mixed_cells[cell])]  # (n, 8)
        one, other = np.take_along_axis(parts, DIAGONALS[diagonal], 1).T
        found[cell, diagonal] = (one != other) | (one == 0)
    return found


@cache
def _loose_diagonals() -> np.ndarray:
    """(256, 16) bool by case: both ends are filled, and no shortest path along edges joins them."""
    return np.stack([HAS_CORNER[:, a] & HAS_CORNER[:, b] & ~_joined_by_edges(a, b) for a, b in DIAGONALS], 1)


def _joined_by_edges(a: int, b: int) -> np.ndarray:
    between = [a ^ bit for bit in (1, 2, 4) if (a ^ b) & bit]
    if between == [b]:
        return np.ones(256, bool)
    return np.any([HAS_CORNER[:, corner] & _joined_by_edges(corner, b) for corner in between], 0)
