"""Bounds on the field within one cell, tabulated by case. They make the promises hold by construction.

Marching cubes samples every block centre and joins inside samples even across a corner, so:

- A floor on the samples of every corner, edge, face and diagonal between filled centres keeps each centre
  inside and joins blocks that touch.
- A ceiling on the samples of every corner, edge and face between empty centres keeps each centre outside and
  open to the air. Blocks that do not touch share no cell, and only such corners, edges and faces lie between.

On a cell's face each table depends only on that face's corners, so neighbouring cells agree.
"""

from functools import cache
from itertools import combinations

import numpy as np

from unvoxel.shape.lattice import CORNERS

SAFE = 0.02  # How far from zero a bounded sample stays.
_FREE = 9.0  # A bound that never binds.
_HAS_CORNER = (np.arange(256)[:, None] >> np.arange(8) & 1).astype(bool)  # (256, 8)


def cell_points(positions: tuple[float, ...]) -> np.ndarray:
    """(n ** 3, 3) in C order, from n positions along a side; the corners are at 0 and 1."""
    return np.stack(np.meshgrid(*[positions] * 3, indexing="ij"), 3).reshape(-1, 3)


@cache
def floors(positions: tuple[float, ...]) -> np.ndarray:
    """(256, n ** 3) float32 by the case of the centres that must be inside."""
    points = cell_points(positions)
    held = _spanned(points)
    for a, b in np.argwhere(joints().any(0)):
        on_diagonal = abs(np.cross(points - CORNERS[a], CORNERS[b] - CORNERS[a])).max(1) < 1e-9
        held[np.ix_(joints()[:, a, b], on_diagonal)] = True
    return np.where(held, SAFE, -_FREE).astype(np.float32)


@cache
def ceilings(positions: tuple[float, ...]) -> np.ndarray:
    """(256, n ** 3) float32 by the case of the centres that must be outside."""
    return np.where(_spanned(cell_points(positions)), -SAFE, _FREE).astype(np.float32)


@cache
def block_distances(positions: tuple[float, ...]) -> np.ndarray:
    """(256, n ** 3) float32: the signed distance to the blocks of a case, cut off at half a block."""
    gaps = (abs(cell_points(positions)[:, None] - CORNERS) - 0.5).max(2).clip(0, 0.5).T  # (8, n ** 3)
    to_blocks = np.full((256, gaps.shape[1]), 0.5, np.float32)
    for corner in range(8):
        to_blocks[1 << corner : 2 << corner] = np.minimum(to_blocks[: 1 << corner], gaps[corner])
    return to_blocks[::-1] - to_blocks


@cache
def joints() -> np.ndarray:
    """(256, 8, 8) bool: by case, the pairs of blocks, lower corner first, that meet only diagonally."""
    loose = np.zeros((256, 8, 8), bool)
    for a, b in combinations(range(8), 2):
        loose[:, a, b] = _HAS_CORNER[:, a] & _HAS_CORNER[:, b] & ~_joined_by_edges(a, b)
    return loose


def _spanned(points: np.ndarray) -> np.ndarray:
    """(256, P) bool: whether a case has all corners of the smallest edge, face or cell with a point."""
    corners = (abs(points[:, None] - CORNERS) < 1).all(2) @ (1 << np.arange(8))
    return np.arange(256)[:, None] & corners == corners


@cache
def _joined_by_edges(a: int, b: int) -> np.ndarray:
    """(256,) bool: whether the case's corners lead from `a` to `b` by a shortest path along edges."""
    between = [a ^ bit for bit in (1, 2, 4) if (a ^ b) & bit]
    if between == [b]:
        return np.ones(256, bool)
    return np.any([_HAS_CORNER[:, corner] & _joined_by_edges(corner, b) for corner in between], 0)
