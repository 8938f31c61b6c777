"""Which cells a mesh holds, however it is wound, doubled or torn.

Every grid here has a margin of one empty cell around the mesh.
"""

from collections.abc import Iterator

import numpy as np

from unvoxel.blocks.crossings import Crossings
from unvoxel.blocks.flood import enclosed
from unvoxel.blocks.pieces import without_cavities
from unvoxel.blocks.touch import touching_faces
from unvoxel.core.grids import widened

_VOTES_FOR_INSIDE = 4  # Of six rays. A box with neither lid nor bottom still gets four.


def centres_inside(crossings: Crossings, shape: tuple[int, ...]) -> np.ndarray:
    """(X, Y, Z) bool, with cavities filled."""
    before, after = crossings.sides(shape)
    walls = np.zeros(shape, np.uint8)
    for axis in range(3):
        walls.reshape(-1)[after[crossings.axes == axis]] |= 1 << axis
    inside = enclosed(walls)
    # A wall with open air on both sides is either a loose sheet or a sign that the flood leaked in.
    if not (inside.reshape(-1)[before] | inside.reshape(-1)[after]).all():
        inside = without_cavities(inside | _wound_around(crossings, shape))
    return inside


def _wound_around(crossings: Crossings, shape: tuple[int, ...]) -> np.ndarray:
    """The cells from which most rays leave the mesh more often than they enter it, or the reverse."""
    outward, inward = np.zeros((2, *shape), np.uint8)
    for winding in windings(crossings, shape):
        outward += winding > 0
        inward += winding < 0
    return (outward >= _VOTES_FOR_INSIDE) | (inward >= _VOTES_FOR_INSIDE)


def windings(crossings: Crossings, shape: tuple[int, ...]) -> Iterator[np.ndarray]:
    """For each of six directions, (X, Y, Z) int8: exits less entries along the ray from each cell."""
    after = crossings.sides(shape)[1]
    for axis in range(3):
        along = crossings.axes == axis
        winding = np.zeros(shape, np.int8)
        np.subtract.at(winding.reshape(-1), after[along], crossings.facing[along])
        np.cumsum(winding, axis, out=winding)
        yield winding
        yield winding - winding.take([-1], axis)


def sealed_hollows(filled: np.ndarray, crossings: Crossings) -> np.ndarray:
    """(X, Y, Z) bool, the cells of `filled` that the mesh leaves empty but walls in."""
    hollow = filled.copy()
    for winding in windings(crossings, filled.shape):
        hollow &= winding == 0
        if not hollow.any():
            return hollow
    return hollow & without_cavities(filled & ~hollow)


def add_sheets(filled: np.ndarray, crossings: Crossings) -> None:
    """Put a block behind each face that still has none on either side: leaves, capes, open shells."""
    before, after = crossings.sides(filled.shape)
    cells = filled.reshape(-1)
    loose = np.flatnonzero(~cells[before] & ~cells[after])
    _, first, link = np.unique(after[loose] * 3 + crossings.axes[loose], True, True)
    facing, loose = np.bincount(link, crossings.facing[loose]), loose[first]
    cells[np.where(facing >= 0, before[loose], after[loose])] = True


def touched_cells(vertices: np.ndarray, faces: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """(X, Y, Z) bool, the cells that a mesh with `vertices` (V, 3) in cells passes through."""
    touched = np.zeros(shape, bool)
    touching_faces(np.ascontiguousarray(vertices, np.float64), np.ascontiguousarray(faces, np.int64), touched)
    return touched


def add_thin_parts(filled: np.ndarray, touched: np.ndarray) -> None:
    """Fill the touched cells of rods and plates that slip between the centres, joined to the rest."""
    filled |= touched & widened(touched & ~widened(filled))
