"""The interface that the photo pipeline asks of its network."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch

from unvoxel.models.pretrained import PretrainedModels
from unvoxel.photo.camera import Camera
from unvoxel.pictures.cutout import Cutout

CAMERA_VALUES = 5
MIRRORED_CAMERA = (1, -1, 1, 1, -1)  # What swapping left and right does to those values.


class Outputs(NamedTuple):
    logits: torch.Tensor  # (N, *GRID) that a cell is filled
    camera: torch.Tensor  # (N, CAMERA_VALUES)
    ends: torch.Tensor | None = None  # (N, SIDE, SIDE, 2) where each ray first enters and last leaves


@dataclass(frozen=True)
class Guess:
    """A coarse shape in the camera's frame."""

    field: np.ndarray  # GRID float32, positive in the filled cells
    camera: Camera


class PhotoModel(torch.nn.Module, ABC):
    """Maps (N, `inputs`) int8 rows to Outputs. `config` holds the arguments that build it again."""

    kind = "photo"
    architecture: str
    config: dict[str, Any]
    inputs: int

    def fetch(self, pretrained: PretrainedModels) -> None:
        """Load the pretrained models that `encode` needs, if any."""

    @abstractmethod
    def encode(self, cutout: Cutout, pretrained: PretrainedModels) -> np.ndarray:
        """The (`inputs`,) int8 row for a cut-out. Nothing in it is learned, so training keeps it."""

    @abstractmethod
    def field(self, logits: np.ndarray, cutout: Cutout) -> np.ndarray:
        """GRID float32, positive in the cells to fill."""

    @torch.inference_mode()
    def guess(self, cutout: Cutout, pretrained: PretrainedModels) -> Guess:
        """The mean of two guesses, from the cut-out and from its mirror image."""
        both = (cutout, Cutout(cutout.photo[:, ::-1], cutout.mask[:, ::-1]))
        rows = torch.from_numpy(np.stack([self.encode(each, pretrained) for each in both]))
        outputs = self(rows.to(next(self.parameters()).device))
        logits, cameras = (values.float().cpu().numpy() for values in outputs[:2])
        field = self.field((logits[0] + logits[1, :, ::-1]) / 2, cutout)
        return Guess(field, camera_from_values((cameras[0] + cameras[1] * MIRRORED_CAMERA) / 2))


def camera_values(camera: Camera) -> np.ndarray:
    """(CAMERA_VALUES,) from -1 to 1. A quarter turn changes nothing, as meshes have no common facing."""
    square = 4 * camera.turn
    return np.array([camera.tilt / 1.5, camera.roll * 2, camera.perspective, np.cos(square), np.sin(square)])


def camera_from_values(values: np.ndarray) -> Camera:
    tilt, roll, perspective, cosine, sine = values.tolist()
    return Camera(tilt * 1.5, roll / 2, float(np.arctan2(sine, cosine)) / 4, min(max(perspective, 0), 0.7))
