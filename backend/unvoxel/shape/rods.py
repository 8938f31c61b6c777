"""Thickness for what artists draw with single blocks.

Among sampled shapes a lone block is mostly the tip of something blunt, so the networks let it melt. In art it
is a nose, a stem or a knob, and a line of blocks is a limb.
"""

import numba
import numpy as np

from unvoxel.shape.bricks import FIRST_BRICK, Bricks
from unvoxel.shape.joints import DIAGONALS, joints
from unvoxel.shape.lattice import CORNERS, SIDES, Lattice

_JOINT_RADIUS = 0.3  # Between blocks that meet only at an edge or a corner.
_LIMB_RADIUS = 0.42  # Of a block that stands out alone, and of a line of blocks.
_FILLET = 0.15  # Over what difference in distance a rod blends into the shape.


def hold_thin_parts(bricks: Bricks, lattice: Lattice) -> None:
    """Make the field contain a rod along every joint and limb."""
    rods = np.full_like(bricks.values, -np.inf)
    _draw(rods, bricks.index, *_joints(lattice), _JOINT_RADIUS)
    _draw(rods, bricks.index, *_limbs(bricks, lattice), _LIMB_RADIUS)
    drawn = np.isfinite(rods[:, 0, 0, 0])
    shape, rods = bricks.values[drawn], rods[drawn]
    overlap = (_FILLET - abs(shape - rods)).clip(0)
    bricks.values[drawn] = np.maximum(shape, rods) + overlap**2 / (4 * _FILLET)


def _joints(lattice: Lattice) -> tuple[np.ndarray, np.ndarray]:
    """(N, 3) twice: the pairs of blocks that meet only diagonally."""
    cell, diagonal = np.nonzero(joints(lattice))
    starts, ends = lattice.mixed_cells[cell] - 1 + CORNERS[DIAGONALS[diagonal].T]
    return starts, ends


def _limbs(bricks: Bricks, lattice: Lattice) -> tuple[np.ndarray, np.ndarray]:
    """(N, 3) twice: blocks that are bare all round one axis, and each of their neighbours along it."""
    blocks = np.argwhere(lattice.filled & (bricks.index >= FIRST_BRICK))
    covered = lattice.filled[tuple((blocks[:, None] + SIDES).T)].T  # (N, 6)
    slender = (covered[:, :3] | covered[:, 3:]).sum(1) == 1
    row, side = np.nonzero(covered & slender[:, None])
    starts, ends = blocks[row], blocks[row] + SIDES[side]
    # A block in the middle of a wider layer of its own colour may well be the pole of a ball.
    centred = lattice.filled[tuple((ends[:, None] + SIDES).T)].all(0)
    same_colour = lattice.labels[tuple(starts.T)] == lattice.labels[tuple(ends.T)]
    pole = centred & same_colour & (covered[row].sum(1) == 1)
    loose = blocks[~covered.any(1)]  # Each gets a rod of no length: a ball.
    return np.vstack([starts[~pole], loose]), np.vstack([ends[~pole], loose])


@numba.njit(cache=True, nogil=True)
def _draw(values: np.ndarray, index: np.ndarray, starts: np.ndarray, ends: np.ndarray, radius: float) -> None:
    """Raise the blocks around each rod to its signed distance."""
    f = values.shape[1]
    for rod in range(len(starts)):
        dx, dy, dz = ends[rod] - starts[rod]
        for a, b, c in np.ndindex(3 + abs(dx), 3 + abs(dy), 3 + abs(dz)):
            a, b, c = a - 1 + min(dx, 0), b - 1 + min(dy, 0), c - 1 + min(dz, 0)
            brick = index[starts[rod, 0] + a, starts[rod, 1] + b, starts[rod, 2] + c]
            for i, j, k in np.ndindex(f if brick >= FIRST_BRICK else 0, f, f):
                x, y, z = a + (i + 0.5) / f - 0.5, b + (j + 0.5) / f - 0.5, c + (k + 0.5) / f - 0.5
                along = min(max((x * dx + y * dy + z * dz) / max(dx * dx + dy * dy + dz * dz, 1), 0.0), 1.0)
                distance = np.sqrt((x - along * dx) ** 2 + (y - along * dy) ** 2 + (z - along * dz) ** 2)
                values[brick, i, j, k] = max(values[brick, i, j, k], radius - distance)
