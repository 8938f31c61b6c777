"""Thickness for what artists draw with single blocks.

Among sampled shapes a lone block is mostly the tip of something blunt, so the networks let it melt. In art it
is a nose, a stem or a knob, and a line of blocks is a limb.
"""

from functools import cache
from itertools import product

import numpy as np
import torch

from unvoxel.core.grids import AROUND, CORNERS, SIDES, near
from unvoxel.core.kernels import compiled
from unvoxel.field.bricks import FIRST_BRICK, Bricks, Layout
from unvoxel.field.joints import Joints
from unvoxel.field.on_device import batches, download, upload

_JOINT_RADIUS = 0.3  # Between blocks that meet only at an edge or a corner.
_LIMB_RADIUS = 0.42  # Of a block that stands out alone, and of a line of blocks.
_STURDY = 0.15  # How deep in the shape the samples around a joint must be for it to need no rod.
_FILLET = 0.15  # Over what difference in distance a rod blends into the shape.
# (64, 3): the blocks that a rod can reach, from the lowest corner of the box around its two ends.
_REACHED = np.array(list(product(range(-1, 3), repeat=3)))


def hold_thin_parts(bricks: Bricks, joints: Joints) -> None:
    """Make the field contain a rod along every joint and limb."""
    layout, values = bricks.layout, bricks.values.flatten(1)
    rods, drawn = np.empty(values.shape, np.float32), np.zeros(layout.count, bool)
    for all_ends, radius in ((_frail(bricks, joints.ends), _JOINT_RADIUS), (_limbs(layout), _LIMB_RADIUS)):
        for batch in batches(len(all_ends), 8192):
            ends = all_ends[batch]
            directions = (ends[:, 1] - ends[:, 0] + 1) @ (9, 3, 1)
            reached = layout.bricks_near(ends.min(1), _REACHED)
            _draw(rods, drawn, reached, directions, _distances(bricks.factor), np.float32(radius))
    if drawn.any():
        rows, wanted = upload(np.flatnonzero(drawn), bricks.device), upload(rods[drawn], bricks.device)
        shape = values.index_select(0, rows)
        overlap = (_FILLET - (shape - wanted).abs_()).clamp_(min=0)
        values[rows] = torch.maximum(shape, wanted).addcmul_(overlap, overlap, value=1 / (4 * _FILLET))


def _frail(bricks: Bricks, ends: np.ndarray) -> np.ndarray:
    """Those of (N, 2, 3) joints where the shape is thin. Elsewhere rods would only emboss a sloping sheet."""
    f, middles = bricks.factor, (ends.sum(1) + 1) * bricks.factor // 2
    blocks, samples = np.divmod((middles[:, None] + CORNERS - 1).reshape(-1, 3), f)
    rows = bricks.layout.bricks_near(blocks, CORNERS[:1])[:, 0]
    around = bricks.values.flatten()[upload(rows * f**3 + samples @ (f * f, f, 1), bricks.device)]
    return ends[download(around.view(-1, 8).mean(1)) < _STURDY]


def _limbs(layout: Layout) -> np.ndarray:
    """(N, 2, 3): blocks that are bare all round one axis, and each of their neighbours along it."""
    lattice, blocks = layout.lattice, layout.blocks[layout.filled]
    covered = near(lattice.filled, blocks, SIDES)  # (N, 6)
    covered_axes = (covered[:, :3] | covered[:, 3:]).view(np.uint8) @ np.ones(3, np.uint8)
    loose = blocks[covered_axes == 0]  # Each gets a rod of no length: a ball.
    blocks, covered = blocks[covered_axes == 1], covered[covered_axes == 1]
    row, side = np.nonzero(covered)
    starts, ends = blocks[row], blocks[row] + SIDES[side]
    # A block in the middle of a wider layer of its own colour may well be the pole of a ball.
    centred = near(lattice.filled, ends, SIDES).all(1)
    same_colour = lattice.labels[tuple(starts.T)] == lattice.labels[tuple(ends.T)]
    pole = centred & same_colour & (covered[row].sum(1) == 1)
    return np.stack([np.vstack([starts[~pole], loose]), np.vstack([ends[~pole], loose])], 1)


@cache
def _distances(factor: int) -> np.ndarray:
    """(27, 64, f ** 3) float32, from a rod in each direction to the samples of the blocks that it can reach.

    They are infinite in the blocks that do not touch the box around its ends.
    """
    directions = AROUND[:, None, None].astype(np.float32)
    samples = (np.indices((factor,) * 3).reshape(3, -1).T + 0.5) / factor - 0.5
    points = (_REACHED[:, None] + samples).astype(np.float32) + np.minimum(directions, 0)
    along = ((points * directions).sum(3) / (directions**2).sum(3).clip(1)).clip(0, 1)
    distances = np.linalg.norm(points - along[..., None] * directions, axis=3)
    return np.where((_REACHED[:, None] <= abs(directions) + 1).all(3), distances, np.float32(np.inf))


@compiled
def _draw(
    rods: np.ndarray,
    drawn: np.ndarray,
    reached: np.ndarray,
    directions: np.ndarray,
    distances: np.ndarray,
    radius: np.float32,
) -> None:
    """Raise the (N, 64) bricks that rods reach to their signed distance, and mark them as drawn."""
    for rod, block in np.ndindex(reached.shape):
        brick, gaps = reached[rod, block], distances[directions[rod], block]
        if brick >= FIRST_BRICK and gaps[0] < np.inf:
            row, again = rods[brick], drawn[brick]
            for i in range(len(row)):
                row[i] = max(row[i], radius - gaps[i]) if again else radius - gaps[i]
            drawn[brick] = True
