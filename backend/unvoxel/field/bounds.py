"""Bounds on the field within one cell, tabulated by case. They make the promises hold by construction.

Marching cubes samples every block centre and joins inside samples even across a corner, so:

- A floor on the samples of every corner, edge, face and joint between filled centres keeps each centre
  inside and each piece together.
- A ceiling on the samples of every corner, edge and face between empty centres keeps each centre outside and
  open to the air. Blocks that do not touch share no cell, and only such corners, edges and faces lie between.

On a cell's face each table depends only on that face's corners, so neighbouring cells agree.
"""

from functools import cache

import numpy as np

from unvoxel.core.grids import CORNERS
from unvoxel.field.joints import DIAGONALS

SAFE = 0.02  # How far from zero a bounded sample stays.
_FREE = 9.0  # A bound that never binds.


def cell_points(positions: tuple[float, ...]) -> np.ndarray:
    """(n ** 3, 3) in C order, from n positions along a side; the corners are at 0 and 1."""
    return np.stack(np.meshgrid(*[positions] * 3, indexing="ij"), 3).reshape(-1, 3)


@cache
def floors(positions: tuple[float, ...]) -> np.ndarray:
    """(256, n ** 3) float32 by the case of the centres that must be inside."""
    return np.where(_spanned(cell_points(positions)), SAFE, -_FREE).astype(np.float32)


@cache
def joint_floors(positions: tuple[float, ...]) -> np.ndarray:
    """(16, n ** 3) float32 by the diagonal that must be inside."""
    starts, ends = CORNERS[DIAGONALS.T][:, :, None]
    on_diagonal = abs(np.cross(cell_points(positions) - starts, ends - starts)).max(2) < 1e-9
    return np.where(on_diagonal, SAFE, -_FREE).astype(np.float32)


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


def _spanned(points: np.ndarray) -> np.ndarray:
    """(256, P) bool: whether a case has all corners of the smallest edge, face or cell with a point."""
    corners = (abs(points[:, None] - CORNERS) < 1).all(2) @ (1 << np.arange(8))
    return np.arange(256)[:, None] & corners == corners
