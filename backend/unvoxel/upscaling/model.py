"""The interface that the pipeline asks of an upscaler's networks."""

from abc import ABC, abstractmethod
from typing import Any

import torch

from unvoxel.field.bricks import Bricks
from unvoxel.field.lattice import Lattice
from unvoxel.upscaling.odm import FineOdms


class Upscaler(torch.nn.Module, ABC):
    """Networks for one or both fits. `config` holds the arguments that build them again."""

    kind = "upscaler"
    architecture: str
    fits: tuple[str, ...]
    config: dict[str, Any]

    @property
    def device(self) -> torch.device:
        """Where the weights are, and so the ODMs and the field will be."""
        return next(self.parameters()).device

    @abstractmethod
    def super_resolve(self, lattice: Lattice) -> FineOdms:
        """The lattice's six ODMs, finer and smoothed."""

    def polish(self, lattice: Lattice, carved: Bricks | None) -> Bricks | None:
        """A better field that covers hidden surfaces too, or None if this architecture has no such stage."""
        return None
