"""The default architecture: small perceptrons that work at the coarse resolution, near the surface only."""

from functools import partial

import numpy as np
import torch
from torch import nn

from unvoxel.networks import polish_windows, view_windows
from unvoxel.networks.upscaler import Upscaler
from unvoxel.networks.view_windows import FACTOR, PATCH
from unvoxel.shape.adjust import soften
from unvoxel.shape.bricks import FIRST_BRICK, Bricks, PatchBlend
from unvoxel.shape.lattice import Lattice, batches
from unvoxel.shape.odm import FineViews, smooth_views


class Perceptron(nn.Module):
    """A residual network from (N, F) int8 windows to (N, P) patches."""

    input_scales: torch.Tensor

    def __init__(self, input_scales: np.ndarray, outputs: int, width: int, blocks: int) -> None:
        super().__init__()
        self.register_buffer("input_scales", torch.tensor(input_scales, dtype=torch.float32))
        self.stem = nn.Linear(len(input_scales), width)
        self.body = nn.ModuleList(
            nn.Sequential(nn.SiLU(), nn.Linear(width, width), nn.SiLU(), nn.Linear(width, width))
            for _ in range(blocks)
        )
        self.head = nn.Linear(width, outputs)
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        features = self.stem(windows * self.input_scales)
        for block in self.body:
            features = features + block(features)
        return self.head(features).float()


@torch.inference_mode()
def _predict(network: nn.Module, windows: np.ndarray) -> np.ndarray:
    return network(torch.from_numpy(windows).to(next(network.parameters()).device)).cpu().numpy()


class CompactUpscaler(Upscaler):
    """For each fit, one network that super-resolves views and one that polishes the carved field."""

    architecture = "compact"
    fits = ("keep", "inside")

    def __init__(self, view_width: int = 384, polish_width: int = 512, blocks: int = 2) -> None:
        super().__init__()
        self.config = {"view_width": view_width, "polish_width": polish_width, "blocks": blocks}
        self.views, self.polishers = (
            nn.ModuleDict(
                {fit: Perceptron(layout.INPUT_SCALES, layout.OUTPUTS, width, blocks) for fit in self.fits}
            )
            for layout, width in ((view_windows, view_width), (polish_windows, polish_width))
        )

    def super_resolve(self, lattice: Lattice) -> FineViews:
        network = partial(_predict, self.views[lattice.fit])
        depths, silhouettes = [], []
        for axis in view_windows.axis_windows(lattice):
            runs = (axis.windows(batch) for batch in batches(len(axis.corners)))
            depth, silhouette = axis.blend(
                np.concatenate([view_windows.SYMMETRY.predict(network, windows) for windows in runs])
            )
            depths.append(depth)
            silhouettes.append(silhouette)
        return smooth_views(FineViews(depths, silhouettes, FACTOR), radius=1, threshold=0.3)

    def polish(self, lattice: Lattice, carved: Bricks | None) -> Bricks:
        layout = carved or Bricks.near_surface(lattice, FACTOR)
        hints = carved.pooled(polish_windows.HINT_FACTOR) if carved else None
        blend = PatchBlend(layout.index, len(layout.values), FACTOR)
        for cells in lattice.cell_batches():
            windows = polish_windows.polish_windows(lattice, hints, cells)
            patches = polish_windows.SYMMETRY.predict(partial(_predict, self.polishers[lattice.fit]), windows)
            blend.add(cells, patches.reshape(-1, PATCH, PATCH, PATCH))
        polished = blend.result()
        return _settled(polished, carved, lattice) if lattice.fit == "inside" else polished


def _settled(polished: Bricks, carved: Bricks | None, lattice: Lattice) -> Bricks:
    """The best guess for `inside`, whose blocks say less about the surface. Tuned on validation data."""
    if carved is not None:
        # Where the two agree their errors partly cancel. Where they differ widely, no view saw the surface.
        difference = carved.values - polished.values
        polished.values[:] += 0.4 * difference / (1 + (difference / 0.6) ** 2)
    settled = soften(polished, lattice, 0.3)
    # The networks give the likeliest surface, but a thin shape loses more by being too thin than too thick.
    thinness = min(len(lattice.mixed_cells) / np.count_nonzero(lattice.filled), 2)
    settled.values[FIRST_BRICK:] += 0.075 * thinness - 0.013
    return settled
