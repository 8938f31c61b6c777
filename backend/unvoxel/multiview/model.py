"""The interface that From Views asks of its network."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import torch

from unvoxel.core.errors import UnvoxelError
from unvoxel.multiview.carving import carved_field

FILL = 0.9375  # The share of the cube that the longest drawn side spans.


class ViewsModel(torch.nn.Module, ABC):
    """`config` holds the arguments that build it again."""

    kind = "views"
    architecture: str
    config: dict[str, Any]
    size: int  # The side S of its maps and its cube, in pixels.

    @abstractmethod
    def predict(self, drawn: torch.Tensor, seed: int) -> tuple[torch.Tensor, torch.Tensor]:
        """The six views of (3, S, S) silhouettes, of which the missing are 0.

        Returns (3, 2, S, S) ODMs, and (3, S, S) silhouettes that are about the distance to the outline.
        Both are in pixels.
        """

    @torch.inference_mode()
    def complete(self, silhouettes: dict[int, np.ndarray], seed: int = 0) -> np.ndarray:
        """The shape of one to three silhouettes, by the axis looked along: 0 side, 1 front, 2 top.

        Each is (S, S) coverage from 0 to 1, indexed by the two other axes in order. The drawn bounding
        box is centred, and its longest side spans FILL of the cube. Seed 0 gives the best guess.
        Returns (S, S, S) float32: positive inside, and near the surface about a distance in pixels.
        """
        drawn = np.zeros((3, self.size, self.size), np.float32)
        for axis, coverage in silhouettes.items():
            drawn[axis] = coverage
        if not silhouettes or not all(drawn[axis].any() for axis in silhouettes):
            raise UnvoxelError("A view is empty. Give one to three views that each show the object.")
        views = self.predict(torch.from_numpy(drawn).to(next(self.parameters()).device), seed)
        depths, outlines = (maps.float().cpu().numpy() for maps in views)
        return carved_field(depths, outlines, {axis: drawn[axis] for axis in silhouettes})


def seeded_noise(seed: int, length: int) -> torch.Tensor:
    """(1, length) a draw from the unit Gaussian, the same on every device. Seed 0 gives its mean."""
    noise = np.random.default_rng(abs(seed)).standard_normal((1, length), np.float32)
    return torch.from_numpy(noise * (seed != 0))
