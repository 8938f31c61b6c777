"""The twin networks of Smith, Fujimoto and Meger (2018): SRGAN generators for silhouettes and depths."""

from collections.abc import Collection

import numpy as np
import torch
from torch import nn

from unvoxel.core.progress import Progress
from unvoxel.field.bricks import Bricks
from unvoxel.field.lattice import MARGIN, Lattice
from unvoxel.field.on_device import upload
from unvoxel.upscaling.model import Upscaler, through_stages
from unvoxel.upscaling.odm import FineOdms, depth_maps, smooth_odms

FACTOR = 8
RESOLUTION = 32  # Side of the grids that the networks learn from.
DEPTH_RANGE = 70  # The bound on a depth correction, in fine voxels.
_PIXELS_AT_ONCE = 1 << 15  # Of the coarse maps.


class Generator(nn.Module):
    """From (N, 2, H, W) coarse depths and view numbers to (N, 8H, 8W) values between 0 and 1."""

    def __init__(self, width: int, blocks: int) -> None:
        super().__init__()

        def convolution(inputs: int = width, outputs: int = width) -> nn.Conv2d:
            return nn.Conv2d(inputs, outputs, 3, padding=1)

        self.stem = nn.Sequential(convolution(2), nn.ReLU())
        self.body = nn.ModuleList(
            nn.Sequential(
                convolution(), nn.BatchNorm2d(width), nn.ReLU(), convolution(), nn.BatchNorm2d(width)
            )
            for _ in range(blocks)
        )
        self.join = nn.Sequential(convolution(), nn.BatchNorm2d(width))
        self.enlarge = nn.Sequential()
        for channels in (width, width // 2, width // 4):
            self.enlarge.extend(
                nn.Sequential(convolution(channels, 2 * channels), nn.PixelShuffle(2), nn.ReLU())
            )
        self.head = nn.Conv2d(width // 8, 1, 1)
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d):
                nn.init.normal_(layer.weight, std=0.02)

    def forward(self, views: torch.Tensor) -> torch.Tensor:
        features = stem = self.stem(views.to(self.head.weight.dtype, memory_format=torch.channels_last))
        for block in self.body:
            features = features + block(features)
        return self.head(self.enlarge(stem + self.join(features)))[:, 0].float().sigmoid()


def network_input(depths: np.ndarray, axis: int) -> np.ndarray:
    """(2, 2, U, V) from an axis's (2, U, V) maps: each with a plane that holds its view's number."""
    numbers = np.broadcast_to(2 * axis + np.arange(2)[:, None, None], depths.shape)
    return np.stack([depths, numbers], 1).astype(np.int16)


class PaperUpscaler(Upscaler):
    """The paper's method only ever removes material, so it knows only the `inside` fit."""

    architecture = "paper"
    fits = ("inside",)

    def __init__(self, width: int = 128, blocks: int = 16) -> None:
        super().__init__()
        self.config = {"width": width, "blocks": blocks}
        self.silhouette, self.depth = Generator(width, blocks), Generator(width, blocks)

    def predict(self, lattice: Lattice, stands: bool, stages: Collection[str], progress: Progress) -> Bricks:
        return through_stages(lattice, self.super_resolve, None, stages, progress)

    def super_resolve(self, lattice: Lattice) -> FineOdms:
        # The networks know centred cubes, so they are shown one; its overhang is cut off afterwards.
        shape = np.array(lattice.filled.shape) - 2 * MARGIN
        side = max(int(shape.max()), RESOLUTION)
        before = (side - shape) // 2
        cube = np.pad(
            lattice.filled[(slice(MARGIN, -MARGIN),) * 3], np.stack([before, side - shape - before], 1)
        )
        coarse = depth_maps(cube)
        views = np.concatenate([network_input(maps, axis) for axis, maps in enumerate(coarse)])
        parts = upload(views, self.device).split(max(_PIXELS_AT_ONCE // side**2, 1))
        fine = torch.cat([torch.stack([self.depth(part), self.silhouette(part)]) for part in parts], 1)
        tiles = fine.view(2, 6 * side, FACTOR, side, FACTOR).permute(0, 2, 4, 1, 3).flatten(3)
        leads = MARGIN - np.stack([before, side - shape - before], 1)[..., None, None]
        bases = upload((np.stack(coarse) + leads).astype(np.float32).ravel(), self.device)
        tiles = torch.stack([bases + tiles[0] * (DEPTH_RANGE / FACTOR), (tiles[1] - 0.5) / 2])
        tiles = torch.cat([tiles.new_full((2, FACTOR, FACTOR, 1), -0.25), tiles], 3)
        index, margins = [], ((0, 0), (MARGIN, MARGIN), (MARGIN, MARGIN))
        for axis, numbers in enumerate(1 + np.arange(6 * side**2).reshape(3, 2, side, side)):
            u, v = (slice(before[k], before[k] + shape[k]) for k in range(3) if k != axis)
            index.append(np.pad(numbers[:, u, v], margins))
        return smooth_odms(FineOdms(index, tiles), radius=3, threshold=12 / FACTOR)
