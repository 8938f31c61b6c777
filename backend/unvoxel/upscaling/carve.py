"""Carving: from six fine ODMs to a signed field."""

import numpy as np
import torch
from torch import Tensor

from unvoxel.field.bricks import FIRST_BRICK, REACH, Bricks, Layout
from unvoxel.field.lattice import Lattice
from unvoxel.field.on_device import device_batches, upload
from unvoxel.upscaling.odm import FineOdms


def carve(lattice: Lattice, odms: FineOdms, by_depth: bool = True, by_silhouette: bool = True) -> Bricks:
    """What remains after removing all that is in front of one depth or outside two silhouettes."""
    layout = Layout(lattice)
    f, device, blocks = odms.factor, odms.tiles.device, layout.blocks.T
    pixels = [maps[:, *np.delete(blocks, axis, 0)] for axis, maps in enumerate(odms.index)]
    ends = np.stack([blocks, np.array(lattice.labels.shape)[:, None] - blocks], 1)
    tiles, starts = upload(np.stack([pixels, ends]), device)  # Each (3, 2, B): by axis and side
    steps = (torch.arange(f, device=device) + 0.5) / f
    steps = torch.stack([steps, -steps], 1)[:, None, :, None]  # (f, 1, 2, 1)
    values = odms.tiles.new_empty(layout.count, f, f, f)
    for batch in device_batches(blocks.shape[1], device):
        depths, silhouettes = odms.pick(tiles[..., batch])  # Each (f, f, 3, 2, n)
        field = depths.new_full((f, f, f, depths.shape[-1]), REACH)
        if by_depth:
            field.clamp_(max=_behind_depths(starts[..., batch] + steps, depths, silhouettes))
        if by_silhouette:
            field.clamp_(max=_within_silhouettes(silhouettes))
        values[FIRST_BRICK:][batch].flatten(1).copy_(field.clamp_(min=-REACH).flatten(0, 2).T)
    return Bricks(layout, values).reset_far()


def _behind_depths(travelled: Tensor, depths: Tensor, silhouettes: Tensor) -> Tensor:
    """(f, f, f, n): how far behind all six depths the samples are. Their rays `travelled` (f, 3, 2, n)."""
    # An ODM has no say on depth where it sees background.
    behind = (travelled[:, None, None] - depths).clamp_(min=-4 * silhouettes)  # (f, f, f, 3, 2, n)
    x, y, z = torch.minimum(*behind.unbind(4)).unbind(3)  # Each has its ray's axis first.
    return torch.minimum(x, y.movedim(0, 1)).clamp_(max=z.movedim(0, 2))


def _within_silhouettes(silhouettes: Tensor) -> Tensor:
    """(f, f, f, n): the second lowest of the six silhouettes, which is the lowest of all pairs' higher."""
    sides = silhouettes.unbind(3)
    (x, y, z), (x_pair, y_pair, z_pair) = (
        [maps.unsqueeze(axis) for axis, maps in enumerate(choose(*sides).unbind(2))]
        for choose in (torch.minimum, torch.maximum)
    )
    median = torch.maximum(x, y).clamp_(max=z).clamp_(min=torch.minimum(x, y))
    return median.clamp_(max=x_pair).clamp_(max=y_pair).clamp_(max=z_pair)
