"""Holding a field to its blocks: gently first, so that the hard bounds seldom have to leave a trace."""

from functools import cache

import numpy as np
import torch

from unvoxel.core.graphs import linked
from unvoxel.core.grids import AROUND, SIDES
from unvoxel.field.bounded import Field
from unvoxel.field.bricks import FIRST_BRICK, Bricks
from unvoxel.field.lattice import MARGIN
from unvoxel.field.on_device import Table, device_batches, download, upload
from unvoxel.field.patches import add_to_rows
from unvoxel.field.rods import hold_thin_parts
from unvoxel.field.rounding import edge_radius
from unvoxel.field.surroundings import Surroundings
from unvoxel.field.tiles import flush_ends

_CENTRE_DEPTH = 0.03  # How far each block centre is eased to its own side.
_VOLUME_SLACK = 0.08  # The share of the blocks' volume that a result may gain or lose.
_SOLE_REACH = 0.15  # How much deeper than the lowest one a bottom block is pushed to reach the ground.
_RIDGE = 0.12  # How deep a thin part must be to hold together between samples.
_CRUMB = 27  # The most blocks of a small piece.
_GRAZE = 0.3  # How far from the shape all samples of a block that it touches can be.


@torch.inference_mode()
def hold_to_blocks(
    bricks: Bricks, surroundings: Surroundings, softness: float = 0.0, end_softness: float = 0.0
) -> Field:
    """Use up the predicted bricks, for a field that keeps the promises of the lattice's fit.

    `softness` is that of the blocks with the style Blocks, and `end_softness` that of a tile's ends.
    """
    if surroundings.lattice.fit == "keep":
        _keep_volume(bricks)
        hold_thin_parts(bricks, surroundings.seen_joints)
        _ease_past_centres(bricks)
        if surroundings.stands:
            _reach_ground(bricks)
    else:
        _lift_thin_parts(bricks)
        _lift_crumbs(bricks)
    if surroundings.tile_axes:
        flush_ends(bricks, surroundings, edge_radius(end_softness))
    return Field.bounded(surroundings, bricks, softness)


def _lift_thin_parts(bricks: Bricks) -> None:
    """With `inside` the shape touches every block, so thicken it in place where a thin part would fade."""
    blocks = bricks.layout.blocks[bricks.layout.filled]
    peaks = download(bricks.values.flatten(1).amax(1))
    heights = peaks[bricks.layout.bricks_near(blocks, np.vstack([(0, 0, 0), SIDES])).T.copy()]  # (7, N)
    _add_bumps(bricks, blocks, np.maximum(_RIDGE - heights.max(0), -_GRAZE - heights[0]).clip(0))


def _lift_crumbs(bricks: Bricks) -> None:
    """Grow each small piece until it holds a block's centre, or it could slip between the samples."""
    layout = bricks.layout
    blocks = layout.blocks[layout.filled]
    around = layout.bricks_near(blocks, AROUND[:14])  # Half of the neighbours, and last the block itself.
    own, side = np.nonzero(np.append([False] * FIRST_BRICK, layout.filled)[around])
    pieces = linked(layout.count, around[own, -1], around[own, side])[around[:, -1]]
    small = np.bincount(pieces)[pieces] <= _CRUMB
    if small.any():
        deepest = np.full(pieces.max() + 1, -np.inf)
        np.maximum.at(deepest, pieces, _centres(bricks)[layout.filled])
        _add_bumps(bricks, blocks[small], (_RIDGE - deepest[pieces[small]]).clip(0))


def _keep_volume(bricks: Bricks) -> None:
    """Grow or shrink the shape evenly until its volume is near that of the blocks."""
    values, f, layout = bricks.values[FIRST_BRICK:], bricks.factor, bricks.layout
    slack = _VOLUME_SLACK * np.count_nonzero(layout.lattice.filled)
    parts = [values[batch] for batch in device_batches(len(values), bricks.device)]
    for _ in range(3):
        # A sample's voxel is full once it is half a voxel inside, and empty as far outside.
        depth = float(torch.stack([part.clamp(-0.5 / f, 0.5 / f).sum() for part in parts]).sum())
        excess = depth / f**2 + len(values) / 2 - np.count_nonzero(layout.filled)
        if abs(excess) <= slack * 1.1:
            break
        area = float(torch.stack([part.abs().lt_(0.5 / f).sum() for part in parts]).sum()) / f**2
        values += float(np.clip((np.clip(excess, -slack, slack) - excess) / max(area, 1), -0.1, 0.1))


def _ease_past_centres(bricks: Bricks) -> None:
    """Where the surface passes on the wrong side of a block centre, move it over in a wide, shallow bump."""
    sides = np.where(bricks.layout.filled, 1, -1)
    _add_bumps(bricks, bricks.layout.blocks, sides * (_CENTRE_DEPTH - sides * _centres(bricks)).clip(0))


def _reach_ground(bricks: Bricks) -> None:
    """Push the flatter parts of the underside just through the ground, where they will be cut off."""
    x, y = np.nonzero(bricks.layout.lattice.filled[:, :, MARGIN])
    if not len(x):
        return
    blocks = np.stack([x, y, np.full(len(x), MARGIN - 1)], 1)
    rows = upload(bricks.layout.bricks_near(blocks, np.array([(0, 0, 0), (0, 0, 1)])), bricks.device)
    middle = slice(bricks.factor // 2 - 1, bricks.factor // 2 + 1)
    below, above = bricks.values[rows][:, :, middle, middle].unbind(1)
    lacking = (_CENTRE_DEPTH - download((below[..., -1] + above[..., 0]).mean((1, 2))) / 2).clip(0)
    _add_bumps(bricks, blocks, 1.2 * np.minimum(lacking, lacking.min(initial=1) + _SOLE_REACH), raised=0.25)


def _centres(bricks: Bricks) -> np.ndarray:
    """(B - FIRST_BRICK,) the field at each brick's middle."""
    return download(bricks.values[FIRST_BRICK:].flatten(1) @ _middle(bricks.factor).on(bricks.device))


def _add_bumps(bricks: Bricks, blocks: np.ndarray, heights: np.ndarray, raised: float = 0.0) -> None:
    """Add bumps of (N,) heights at the centres of (N, 3) different blocks, or `raised` above them."""
    blocks, heights, device = blocks[heights != 0], heights[heights != 0].astype(np.float32), bricks.device
    for batch in device_batches(len(blocks), device):
        rows = upload(bricks.layout.bricks_near(blocks[batch], AROUND), device)
        bumps = upload(heights[batch, None, None], device) * _bump(bricks.factor, raised).on(device)
        add_to_rows(bricks.values.flatten(1), rows, bumps)
    bricks.reset_far()


@cache
def _middle(factor: int) -> Table:
    """(f ** 3,) weights that average the eight samples around a block's centre."""
    return Table(np.pad(np.full((2, 2, 2), 1 / 8, np.float32), factor // 2 - 1).ravel())


@cache
def _bump(factor: int, raised: float) -> Table:
    """(27, f ** 3) a bump's heights in the blocks AROUND its own.

    It fades out over one block, so that equal ones a block apart sum to a plateau.
    """
    samples = (np.indices((factor,) * 3).reshape(3, -1).T + 0.5) / factor - (0.5, 0.5, 0.5 + raised)
    gaps = AROUND[:, None] + samples
    return Table((np.cos(gaps * np.pi / 2) ** 2 * (abs(gaps) < 1)).prod(2).astype(np.float32))
