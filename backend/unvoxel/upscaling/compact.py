"""The first release's architecture: small perceptrons that see a window of the blocks, and no colours."""

from collections.abc import Collection

import numpy as np
import torch
from torch import nn

from unvoxel.core.progress import Progress
from unvoxel.field.bricks import FIRST_BRICK, Bricks, Layout
from unvoxel.field.lattice import Lattice
from unvoxel.field.on_device import device_batches
from unvoxel.field.patches import blended
from unvoxel.field.soften import soften
from unvoxel.upscaling import odm_windows, polish_windows
from unvoxel.upscaling.model import Upscaler, through_stages
from unvoxel.upscaling.odm import FineOdms
from unvoxel.upscaling.odm_windows import FACTOR
from unvoxel.upscaling.perceptron import Perceptron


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

    def predict(self, lattice: Lattice, stands: bool, stages: Collection[str], progress: Progress) -> Bricks:
        return through_stages(lattice, self.super_resolve, self._polish, stages, progress)

    @torch.inference_mode()
    def super_resolve(self, lattice: Lattice) -> FineOdms:
        odms, network, device = odm_windows.OdmWindows(lattice), self.views[lattice.fit], self.device
        return odms.blend(
            lambda run: odm_windows.SYMMETRY.predict(network, odms.windows(run), device), device
        )

    def _polish(self, lattice: Lattice, carved: Bricks | None) -> Bricks:
        hints = carved.pooled(polish_windows.HINT_FACTOR) if carved else None

        def patches(run: slice) -> torch.Tensor:
            windows = polish_windows.polish_windows(lattice, hints, lattice.mixed_cells[run])
            return polish_windows.SYMMETRY.predict(self.polishers[lattice.fit], windows, self.device)

        polished = blended(carved.layout if carved else Layout(lattice), patches, FACTOR, self.device)
        return _best_guess(polished, carved) if lattice.fit == "inside" else polished


def _best_guess(polished: Bricks, carved: Bricks | None) -> Bricks:
    """For `inside`, whose blocks say less about the surface. Tuned on validation data."""
    if carved is not None:
        # Where the two agree their errors partly cancel. Where they differ widely, no ODM saw the surface.
        for batch in device_batches(polished.layout.count, polished.device):
            difference = carved.values[batch] - polished.values[batch]
            polished.values[batch].addcdiv_(difference, (difference / 0.6).square_().add_(1), value=0.4)
    guess = soften(polished, 0.3)
    # The networks give the likeliest surface, but a thin shape loses more by being too thin than too thick.
    lattice = guess.layout.lattice
    thinness = min(len(lattice.mixed_cells) / int(np.count_nonzero(lattice.filled)), 2)
    guess.values[FIRST_BRICK:].add_(0.075 * thinness - 0.013)
    return guess
