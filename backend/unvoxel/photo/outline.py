"""An upscaler that also knows the photo's silhouette, which is far finer than the blocks."""

from dataclasses import replace

import numpy as np
import torch
from scipy import ndimage

from unvoxel.field.bricks import FIRST_BRICK, REACH, Bricks
from unvoxel.field.lattice import MARGIN, Lattice
from unvoxel.field.on_device import download, upload
from unvoxel.photo.stand import BLOCK, RIM, Standing
from unvoxel.photo.viewpoint import sampled, shortfall
from unvoxel.upscaling.model import Upscaler
from unvoxel.upscaling.odm import FineOdms

_RAYS = 96  # Across the frame, when looking for where the shape falls short of the outline.
_CORE = 0.35  # How deep, in blocks, every ray well within the outline should pass through the shape.
_GUESS_SHARE = 0.7  # Blocks alone leave the upscaler free to see facets in a gentle curve.
_SOLE = 0.3  # How far above the bottom of the blocks the shape is cut flat.
_FILLET = 0.3  # In blocks; rounds the edge where the outline cuts the shape.


class OutlinedUpscaler(Upscaler):
    """Grows and trims what another upscaler predicts for `standing`, until its outline is the cut-out's."""

    def __init__(self, upscaler: Upscaler, standing: Standing) -> None:
        super().__init__()
        self.architecture, self.fits, self.config = upscaler.architecture, upscaler.fits, upscaler.config
        self.upscaler, self.standing = upscaler, standing

    def super_resolve(self, lattice: Lattice) -> FineOdms:
        return self.upscaler.super_resolve(lattice)

    def polish(self, lattice: Lattice, carved: Bricks | None) -> Bricks | None:
        bricks = self.upscaler.polish(lattice, carved) or carved
        return bricks and _outlined(bricks, self.standing)


def _outlined(bricks: Bricks, standing: Standing) -> Bricks:
    blocks, factor = bricks.layout.blocks - MARGIN, bricks.factor
    within = (np.indices((factor,) * 3).reshape(3, -1).T + 0.5) / factor
    points = (blocks[:, None] + within).reshape(-1, 3).astype(np.float32)
    guessed = ndimage.gaussian_filter(standing.distances, 0.7)[..., None]
    guessed = sampled(guessed, (points + RIM) / np.array(standing.distances.shape, np.float32))[:, 0]
    guessed = np.minimum(guessed, points[:, 2] - _SOLE).clip(-REACH, REACH)
    values = _GUESS_SHARE * guessed + (1 - _GUESS_SHARE) * download(bricks.values[FIRST_BRICK:]).ravel()
    if not standing.mirrored:  # A mirrored shape cannot agree with the outline on both sides.
        places = standing.viewpoint.places(standing.upright(points))
        insets = standing.viewpoint.inset(places) / BLOCK
        values += shortfall(values, np.minimum(insets + _FILLET / 2, _CORE), places, _RAYS)
        values = _smooth_minimum(values, insets)
    values = values.clip(-REACH, REACH).reshape(-1, factor, factor, factor).astype(np.float32)
    return replace(bricks, values=torch.cat([bricks.values[:FIRST_BRICK], upload(values, bricks.device)]))


def _smooth_minimum(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.minimum(a, b) - (_FILLET - abs(a - b)).clip(0) ** 2 / (4 * _FILLET)
