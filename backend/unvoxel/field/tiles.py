"""Making the two ends of a tile meet exactly."""

import numpy as np
import torch

from unvoxel.field.bricks import FIRST_BRICK, Bricks
from unvoxel.field.lattice import MARGIN
from unvoxel.field.on_device import upload

_OVERLAP = 3  # Blocks on either side of a seam, over which one end fades into the other.


def join_ends(bricks: Bricks, axis: int) -> None:
    """For blocks that were carried on past both ends of `axis`: if they repeat, so does the field, in place.

    Networks that see the whole object answer a little differently at each end.
    """
    layout, f, device = bricks.layout, bricks.factor, bricks.device
    layers, seam = np.moveaxis(layout.lattice.filled, axis, 0), 2 * MARGIN
    period = len(layers) - 2 * seam
    overlap = min(_OVERLAP, period // 2)
    near_seam = layers[seam - overlap - 1 :][: 2 * overlap + 2], layers[period + seam - overlap - 1 :]
    if not overlap or not np.array_equal(near_seam[0], near_seam[1][: 2 * overlap + 2]):
        return
    chosen = np.flatnonzero(abs(layout.blocks[:, axis] + 0.5 - seam) < overlap)
    twins = layout.bricks_near(layout.blocks[chosen], period * np.eye(3, dtype=int)[axis, None])[:, 0]
    past = layout.blocks[chosen, axis, None] - seam + (np.arange(f) + 0.5) / f
    shares = np.expand_dims(0.5 + past / (2 * overlap), tuple(1 + k for k in range(3) if k != axis))
    first, last = upload(np.stack([chosen + FIRST_BRICK, twins]), device)
    joined = torch.lerp(bricks.values[last], bricks.values[first], upload(shares.astype(np.float32), device))
    bricks.values[first] = bricks.values[last] = joined
