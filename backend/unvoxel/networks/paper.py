"""The twin networks of Smith, Fujimoto and Meger (2018): SRGAN generators for silhouettes and depths."""

import numpy as np
import torch
from torch import nn

from unvoxel.networks.upscaler import Upscaler
from unvoxel.shape.lattice import MARGIN, Lattice
from unvoxel.shape.odm import FineViews, depth_maps, enlarge, smooth_views

FACTOR = 8
RESOLUTION = 32  # Side of the grids that the networks learn from.
DEPTH_RANGE = 70  # The bound on a depth correction, in fine voxels.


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

    @torch.inference_mode()
    def super_resolve(self, lattice: Lattice) -> FineViews:
        # The networks know centred cubes, so they are shown one; its overhang is cut off afterwards.
        shape = np.array(lattice.filled.shape) - 2 * MARGIN
        side = max(shape.max(), RESOLUTION)
        before = (side - shape) // 2
        cube = np.pad(
            lattice.filled[(slice(MARGIN, -MARGIN),) * 3], np.stack([before, side - shape - before], 1)
        )
        depths, silhouettes = [], []
        for axis, coarse in enumerate(depth_maps(cube)):
            views = torch.from_numpy(network_input(coarse, axis)).to(self.depth.head.weight.device)
            lead = MARGIN - np.array([before[axis], side - shape[axis] - before[axis]])[:, None, None]
            depth = (
                enlarge(coarse + lead, FACTOR, (1, 2))
                + self.depth(views).cpu().numpy() * DEPTH_RANGE / FACTOR
            )
            silhouette = (self.silhouette(views).cpu().numpy() - 0.5) / 2
            u, v = (slice(before[k] * FACTOR, (before[k] + shape[k]) * FACTOR) for k in range(3) if k != axis)
            margins = ((0, 0), *[(MARGIN * FACTOR,) * 2] * 2)
            depths.append(np.pad(depth[:, u, v], margins).astype(np.float32))
            silhouettes.append(np.pad(silhouette[:, u, v], margins, constant_values=-0.25))
        return smooth_views(FineViews(depths, silhouettes, FACTOR), radius=3, threshold=12 / FACTOR)
