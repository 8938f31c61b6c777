"""Bounds on the field within one cell, tabulated by case. They make the promises hold by construction.

Marching cubes samples every block centre and joins inside samples even across a corner, so:

- A floor on the samples of every corner, edge, face and joint between filled centres keeps each centre
  inside and each piece together.
- A ceiling on the samples of every corner, edge and face between empty centres keeps each centre outside and
  open to the air. Blocks that do not touch share no cell, and only such corners, edges and faces lie between.

On a cell's face each table depends only on that face's corners, so neighbouring cells agree.
"""

from functools import lru_cache

import numpy as np

from unvoxel.core.grids import CORNERS
from unvoxel.field.joints import DIAGONALS
from unvoxel.field.lattice import HAS_CORNER

SAFE = 0.02  # How far from zero a bounded sample stays.
_FREE = 9.0  # A bound that never binds.
_STRUT = 0.6  # The radius of a joint between blocks that meet at a corner, against that of their edges.


@lru_cache(maxsize=16)
def tables(positions: tuple[float, ...], radius: float) -> tuple[np.ndarray, ...]:
    """Five of (rows, n ** 3) float32, for n positions along a cell's side, whose corners are at 0 and 1.

    By case: the signed distance to its blocks, the same with their outer edges rounded to `radius`, the floor
    for centres that must be inside, and the ceiling for those that must be outside. By diagonal: its floor.
    """
    points = np.stack(np.meshgrid(*[positions] * 3, indexing="ij"), 3).reshape(-1, 3)
    blocks, spanned = _block_distances(points), _spanned(points)
    rounded = np.minimum(blocks, _blurred_distances(points, radius)) if radius else blocks
    floors, ceilings = np.where(spanned, SAFE, -_FREE), np.where(spanned, -SAFE, _FREE)
    joints = _joint_floors(points, _STRUT * radius)
    return tuple(table.astype(np.float32) for table in (blocks, rounded, floors, ceilings, joints))


def _block_distances(points: np.ndarray) -> np.ndarray:
    """(256, P), cut off at half a block."""
    gaps = (abs(points[:, None] - CORNERS) - 0.5).max(2).clip(0, 0.5).T  # (8, P)
    to_blocks = np.full((256, len(points)), 0.5, np.float32)
    for corner in range(8):
        to_blocks[1 << corner : 2 << corner] = np.minimum(to_blocks[: 1 << corner], gaps[corner])
    return to_blocks[::-1] - to_blocks


def _blurred_distances(points: np.ndarray, radius: float) -> np.ndarray:
    """(256, P) to the blocks after a blur that turns each edge into a circle's arc of `radius`.

    Along one axis, the blur leaves 2 ** -(u ** 2) of a block, where u runs from 0 at `radius` inside it to 1
    at its side. The axes multiply, so half is left where the squares sum to 1.
    """
    nearer = 2 ** -((1 - abs(points - 0.5) / radius).clip(0) ** 2)
    upper = np.where(points > 0.5, nearer, 1 - nearer)
    left = HAS_CORNER @ np.where(CORNERS[:, None], upper, 1 - upper).prod(2)
    beyond = np.sqrt(-np.log2(np.maximum(left, 1 - left).clip(max=1)))
    return np.where(left > 1 - 1e-9, _FREE, np.sign(left - 0.5) * radius * (1 - beyond))


def _joint_floors(points: np.ndarray, radius: float) -> np.ndarray:
    """(16, P). A diagonal through the cell's body is a strut of `radius`, which ends short of the faces."""
    starts, ends = CORNERS[DIAGONALS.T][:, :, None]
    lengths = np.linalg.norm(ends - starts, axis=2)
    gaps = np.linalg.norm(np.cross(points - starts, ends - starts), axis=2) / lengths
    struts = np.minimum(radius - gaps, 0.5 - SAFE - abs(points - 0.5).max(1))
    return np.maximum(
        np.where(gaps < 1e-9, SAFE, -_FREE), np.where((lengths > 1.5) & (radius > 0), struts, -_FREE)
    )


def _spanned(points: np.ndarray) -> np.ndarray:
    """(256, P) bool: whether a case has all corners of the smallest edge, face or cell with a point."""
    corners = (abs(points[:, None] - CORNERS) < 1).all(2) @ (1 << np.arange(8))
    return np.arange(256)[:, None] & corners == corners
