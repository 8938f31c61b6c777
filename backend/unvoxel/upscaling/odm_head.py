"""The head that super-resolves the six ODMs."""

import numpy as np
import torch
from torch import Tensor, nn

from unvoxel.field.lattice import Lattice
from unvoxel.field.on_device import upload
from unvoxel.upscaling.linear import Linear
from unvoxel.upscaling.odm import FineOdms
from unvoxel.upscaling.odm_windows import DEEPEST, INPUT_SCALES, OUTPUTS, SYMMETRY, OdmWindows
from unvoxel.upscaling.perceptron import Perceptron


class OdmHead(nn.Module):
    """Guesses each patch of a fine ODM from a window of the coarse one, and corrects it by the trunk."""

    def __init__(self, trunk_width: int, width: int, guesser_width: int) -> None:
        super().__init__()
        self.guessers = nn.ModuleDict(
            {fit: Perceptron(INPUT_SCALES, OUTPUTS, guesser_width, 2) for fit in ("keep", "inside")}
        )
        self.directions = nn.ModuleList(Linear(2 * trunk_width, width) for _ in range(6))
        self.guessed = Linear(OUTPUTS, width, bias=False)
        self.correction = nn.Sequential(nn.SiLU(), Linear(width, width), nn.SiLU(), Linear(width, OUTPUTS))
        for parameter in self.correction[-1].parameters():
            nn.init.zeros_(parameter)

    def guess(self, windows: np.ndarray, fit: str) -> Tensor:
        """(n, OUTPUTS) float32 from (n, F) int8 windows."""
        return SYMMETRY.predict(self.guessers[fit], windows, self.guessed.weight.device)

    def forward(self, guesses: Tensor, ends: Tensor, directions: np.ndarray) -> Tensor:
        """`ends` holds the trunk's two rows for each ray. The (n,) `directions` are sorted, from 0 to 5."""
        parts = ends.split(np.bincount(directions, minlength=6).tolist())
        told = torch.cat([layer(rows) for layer, rows in zip(self.directions, parts, strict=True)])
        guessed = self.guessed(guesses.clamp(-1, DEEPEST).to(told.dtype))
        return guesses + self.correction(told + guessed).float()

    def super_resolve(self, rows: Tensor, lattice: Lattice) -> FineOdms:
        """From the trunk's (N, width) rows for the lattice's mixed cells."""
        odms, device = OdmWindows(lattice), rows.device
        ends = upload(ray_ends(lattice, odms), device)

        def patches(run: slice) -> Tensor:
            guesses = self.guess(odms.windows(run), lattice.fit)
            told = rows.index_select(0, ends[run].flatten()).view(len(guesses), -1)
            return self(guesses, told, odms.corners[run, :2] @ (2, 1))

        return odms.blend(patches, device)


def ray_ends(lattice: Lattice, odms: OdmWindows) -> np.ndarray:
    """(N, 2): for each window, the mixed cells where its middle ray enters the blocks and last leaves."""
    shape, (axes, sides, u, v) = np.array(lattice.labels.shape), odms.corners.T
    strides = np.array([shape[1] * shape[2], shape[2], 1])
    across = np.array([np.delete(strides, axis) for axis in range(3)])[axes]
    along = np.where(sides, shape[axes] - odms.bases, odms.bases)
    places = along * strides[axes] + u * across[:, 0] + v * across[:, 1]
    entries = np.searchsorted(lattice.mixed_cells @ strides, places)
    # Opposite ODMs list the same rays in the same order.
    opposite = np.arange(len(axes)) + (1 - 2 * sides) * (np.bincount(axes) // 2)[axes]
    return np.stack([entries, entries[opposite]], 1)
