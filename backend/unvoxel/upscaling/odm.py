"""Orthographic depth maps (ODMs): a grid as seen from both ends of each axis."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from unvoxel.field.on_device import device_batches, upload


@dataclass(frozen=True)
class FineOdms:
    """Six super-resolved ODMs, as a tile of f x f samples for each coarse pixel near the object.

    Side 0 looks from the low end of an axis and side 1 from the high end. U and V are the other two axes in
    order. Maps are never mirrored, so opposite ones align pixel for pixel.

    A depth is in blocks, from the end of the grid where the rays start. A silhouette is about the distance to
    the outline in blocks, positive on the object.
    """

    index: list[np.ndarray]  # Per axis (2, U, V), each pixel's tile. Tile 0 is background, as borders are.
    tiles: Tensor  # (2, f, f, T) float32: depths, then silhouettes. Tiles come last, for long vector runs.

    @property
    def factor(self) -> int:
        """Samples along a block's side."""
        return self.tiles.shape[1]

    def pick(self, tiles: Tensor) -> Tensor:
        """(2, f, f, ...) the tiles of these numbers."""
        picked = self.tiles.flatten(0, 2).index_select(1, tiles.flatten())
        return picked.view(*self.tiles.shape[:3], *tiles.shape)


def depth_maps(filled: np.ndarray) -> list[np.ndarray]:
    """Per axis (2, U, V) int16: the empty cells before the first filled one, or all if there is none."""
    maps = []
    for axis, length in enumerate(filled.shape):
        u, v = np.nonzero(filled.any(axis))
        rays = np.moveaxis(filled, axis, 2)
        depths = np.full((2, *rays.shape[:2]), length, np.int16)
        rays = rays[u, v]
        depths[:, u, v] = rays.argmax(1), rays[:, ::-1].argmax(1)
        maps.append(depths)
    return maps


def smooth_odms(odms: FineOdms, radius: int, threshold: float) -> FineOdms:
    """Average the object's depths with those within `radius` samples that differ by under `threshold` blocks.

    The radius is at most a tile's side.
    """
    f, device = odms.factor, odms.tiles.device
    neighbours = upload(_neighbours(odms), device)
    depths, silhouettes = odms.tiles
    # The background is too far from every depth to count.
    seen = torch.where(silhouettes > 0, depths, -1e6).flatten(0, 1)
    smoothed, side = odms.tiles.clone(), 2 * radius + 1
    for batch in device_batches(depths.shape[2], device):
        around = seen.index_select(1, neighbours[:, batch].flatten()).view(f, f, 3, 3, -1)
        around = around.permute(2, 0, 3, 1, 4).reshape(3 * f, 3 * f, -1)
        around = around[f - radius : 2 * f + radius, f - radius : 2 * f + radius]
        steps = around.unfold(0, f, 1).unfold(1, f, 1).permute(0, 1, 3, 4, 2).reshape(side**2, f, f, -1)
        steps = steps - depths[..., batch]
        close = steps.abs().lt_(threshold).mul_((silhouettes[..., batch] > 0).float())
        smoothed[0, ..., batch] = depths[..., batch] + steps.mul_(close).sum(0) / close.sum(0).clamp_(min=1)
    return replace(odms, tiles=smoothed)


def _neighbours(odms: FineOdms) -> np.ndarray:
    """(9, T) the tiles of the 3 x 3 pixels around each tile's own."""
    neighbours = np.zeros((9, odms.tiles.shape[3]), np.int64)
    du, dv = np.indices((3, 3)).reshape(2, 9, 1) - 1
    for maps in odms.index:
        side, u, v = np.nonzero(maps)
        neighbours[:, maps[side, u, v]] = maps[side, u + du, v + dv]
    return neighbours
