"""One training run of an upscaler, from mesh files to trained networks."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from unvoxel.networks.upscaler import Upscaler
from unvoxel_training.data.cache import Arrays
from unvoxel_training.data.sources import Source
from unvoxel_training.loop import Stage
from unvoxel_training.recipe import Recipe
from unvoxel_training.run import train_stages, untrained_model
from unvoxel_training.upscaler.compact import compact_stages
from unvoxel_training.upscaler.examples import compact_examples
from unvoxel_training.upscaler.paper import paper_examples, paper_stages

_METHODS: dict[str, tuple[Callable[[Source], Arrays], Callable[[Any], list[Stage]]]] = {
    "compact": (compact_examples, compact_stages),
    "paper": (paper_examples, paper_stages),
}


def train_upscaler(
    recipe: Recipe, training: list[Path], validation: list[Path], work: Path, device: torch.device
) -> Upscaler:
    """Train each network in turn. A run that was stopped goes on from what it left in `work`."""
    model = untrained_model(recipe, "upscaler", device)
    make_examples, make_stages = _METHODS[recipe.architecture]
    train_stages(make_stages(model), make_examples, recipe, training, validation, work)
    return model.eval()
