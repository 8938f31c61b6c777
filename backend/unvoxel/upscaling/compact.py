"""The default architecture: small perceptrons that work at the coarse resolution, near the surface only."""

import numpy as np
import torch
from torch import nn

from unvoxel.field.bricks import FIRST_BRICK, Bricks, Layout
from unvoxel.field.lattice import Lattice
from unvoxel.field.on_device import device_batches, upload
from unvoxel.field.patches import PatchBlend
from unvoxel.field.soften import soften
from unvoxel.upscaling import odm_windows, polish_windows
from unvoxel.upscaling.model import Upscaler
from unvoxel.upscaling.odm import FineOdms, smooth_odms
from unvoxel.upscaling.odm_windows import FACTOR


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
        features = self.stem(windows.to(self.input_scales.dtype) * self.input_scales)
        for block in self.body:
            features = features + block(features)
        return self.head(features).float()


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
            for layout, width in ((odm_windows, view_width), (polish_windows, polish_width))
        )

    @torch.inference_mode()
    def super_resolve(self, lattice: Lattice) -> FineOdms:
        views, device = odm_windows.OdmWindows(lattice), self.device
        predicted = odm_windows.SYMMETRY.predict(
            self.views[lattice.fit], lambda batch: upload(views.windows(batch), device), len(views.corners)
        )
        return smooth_odms(views.blend(predicted, device), radius=1, threshold=0.3)

    @torch.inference_mode()
    def polish(self, lattice: Lattice, carved: Bricks | None) -> Bricks:
        cells, device = lattice.mixed_cells, self.device
        hints = carved.pooled(polish_windows.HINT_FACTOR) if carved else None
        blend = PatchBlend(carved.layout if carved else Layout(lattice), FACTOR, device)
        for run, patches in polish_windows.SYMMETRY.predict(
            self.polishers[lattice.fit],
            lambda batch: polish_windows.polish_windows(lattice, hints, cells[batch], device),
            len(cells),
        ):
            blend.add(run, patches)
        return _best_guess(blend.result(), carved) if lattice.fit == "inside" else blend.result()


def _best_guess(polished: Bricks, carved: Bricks | None) -> Bricks:
    """For `inside`, whose blocks say less about the surface. Tuned on validation data."""
    lattice = polished.layout.lattice
    if carved is not None:
        # Where the two agree their errors partly cancel. Where they differ widely, no view saw the surface.
        for batch in device_batches(polished.layout.count, polished.device):
            difference = carved.values[batch] - polished.values[batch]
            polished.values[batch].addcdiv_(difference, (difference / 0.6).square_().add_(1), value=0.4)
    guess = soften(polished, 0.3)
    # The networks give the likeliest surface, but a thin shape loses more by being too thin than too thick.
    thinness = min(len(lattice.mixed_cells) / int(np.count_nonzero(lattice.filled)), 2)
    guess.values[FIRST_BRICK:].add_(0.075 * thinness - 0.013)
    return guess
