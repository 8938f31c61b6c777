"""Holding an upscaled guess to the photo's outline, which is far finer than the blocks."""

from dataclasses import replace

import numpy as np
import torch
from scipy import ndimage

from unvoxel.field.bricks import FIRST_BRICK, REACH, Bricks
from unvoxel.field.lattice import MARGIN
from unvoxel.field.on_device import download, upload
from unvoxel.field.outlines import Hold, hold_to_outlines, plateau
from unvoxel.photo.stand import BLOCK, RIM, Standing
from unvoxel.photo.viewpoint import PhotoOutline, sampled

_RAYS = 96  # Across the frame, when looking for where the shape falls short of the outline.
_CORE = 0.35  # How deep, in blocks, every ray well within the outline should pass through the shape.
_GUESS_SHARE = 0.7  # Blocks alone leave the upscaler free to see facets in a gentle curve.
_SOLE = 0.3  # How far above the bottom of the blocks the shape is cut flat.
_FILLET = 0.3  # In blocks; rounds the edge where the outline cuts the shape.


def hold_to_photo(bricks: Bricks, standing: Standing) -> Bricks:
    """The upscaler's field, blended with the smooth guess, then grown and trimmed to the cut-out."""
    blocks, factor = bricks.layout.blocks - MARGIN, bricks.factor
    within = (np.indices((factor,) * 3).reshape(3, -1).T + 0.5) / factor
    points = (blocks[:, None] + within).reshape(-1, 3).astype(np.float32)
    guessed = ndimage.gaussian_filter(standing.distances, 0.7)[..., None]
    guessed = sampled(guessed, (points + RIM) / np.array(standing.distances.shape, np.float32))[:, 0]
    guessed = np.minimum(guessed, points[:, 2] - _SOLE).clip(-REACH, REACH)
    values = _GUESS_SHARE * guessed + (1 - _GUESS_SHARE) * download(bricks.values[FIRST_BRICK:]).ravel()
    if not standing.mirrored:  # A mirrored shape cannot agree with the outline on both sides.
        places = standing.viewpoint.places(standing.upright(points))
        outline = PhotoOutline(places, standing.viewpoint.inset(places) / BLOCK, _RAYS)
        hold_to_outlines(values, [outline], Hold(_CORE, plateau(1, 1.5), fillet=_FILLET))
    values = values.clip(-REACH, REACH).reshape(-1, factor, factor, factor).astype(np.float32)
    return replace(bricks, values=torch.cat([bricks.values[:FIRST_BRICK], upload(values, bricks.device)]))
