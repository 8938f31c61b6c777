"""What the pipeline asks of an upscaler's networks, and the stages that all of them go through."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from typing import Any

import torch

from unvoxel.core.progress import Progress
from unvoxel.field.bricks import Bricks
from unvoxel.field.lattice import Lattice
from unvoxel.upscaling.carve import carve
from unvoxel.upscaling.odm import FineOdms

STAGES = ("depth", "silhouette", "polish")


class Upscaler(torch.nn.Module, ABC):
    """Networks for one or both fits. `config` holds the arguments that build them again."""

    kind = "upscaler"
    architecture: str
    fits: tuple[str, ...]
    config: dict[str, Any]
    knows_styles = False

    @property
    def device(self) -> torch.device:
        """Where the weights are, and so the ODMs and the field will be."""
        return next(self.parameters()).device

    @abstractmethod
    def predict(self, lattice: Lattice, stands: bool, stages: Collection[str], progress: Progress) -> Bricks:
        """The field, by those of STAGES that are asked for. If the model `stands`, it has an up."""


def through_stages(
    lattice: Lattice,
    super_resolve: Callable[[Lattice], FineOdms],
    polish: Callable[[Lattice, Bricks | None], Bricks] | None,
    stages: Collection[str],
    progress: Progress,
) -> Bricks:
    """Super-resolve the six ODMs, carve, and polish what they could not show."""
    bricks = None
    if "depth" in stages or "silhouette" in stages:
        progress("Super-resolving", 0.0)
        odms = super_resolve(lattice)
        progress("Carving", 0.3)
        bricks = carve(lattice, odms, "depth" in stages, "silhouette" in stages)
    if polish and "polish" in stages:
        progress("Polishing", 0.4)
        bricks = polish(lattice, bricks)
    if bricks is None:
        raise ValueError(f"this model predicts nothing with the stages {stages}")
    progress("Polishing", 0.9)
    return bricks
