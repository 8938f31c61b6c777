"""One training run of an upscaler, from mesh files to trained networks."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from unvoxel.errors import UnvoxelError
from unvoxel.networks.store import new_model
from unvoxel.networks.upscaler import Upscaler
from unvoxel_training.data.cache import Arrays, prepare
from unvoxel_training.data.sources import Source, spread
from unvoxel_training.loop import Stage, train_stage
from unvoxel_training.recipe import Recipe
from unvoxel_training.upscaler.compact import compact_stages
from unvoxel_training.upscaler.examples import compact_examples
from unvoxel_training.upscaler.paper import paper_examples, paper_stages

_METHODS: dict[str, tuple[Callable[[Source], Arrays], Callable[[Any], list[Stage]]]] = {
    "compact": (compact_examples, compact_stages),
    "paper": (paper_examples, paper_stages),
}
_VALIDATION_TAKES = 150


def train_upscaler(
    recipe: Recipe, training: list[Path], validation: list[Path], work: Path, device: torch.device
) -> Upscaler:
    """Train each network in turn. A run that was stopped goes on from what it left in `work`."""
    torch.manual_seed(recipe.seed)
    try:
        make_examples, make_stages = _METHODS[recipe.architecture]
        model = new_model(recipe.architecture, recipe.config).to(device)
    except (KeyError, TypeError) as error:
        raise UnvoxelError(
            f"The recipe's architecture or config is unknown ({error}). Compare it with docs/training.md."
        ) from error
    held_out = spread(validation, _VALIDATION_TAKES)
    takes = range(min(_VALIDATION_TAKES // len(held_out), 4))
    examples = {
        split: prepare(sources, make_examples, work / "examples" / recipe.architecture)
        for split, sources in (
            ("training", recipe.sources(training)),
            ("validation", [Source(path, take) for path in held_out for take in takes]),
        )
    }
    # Other data or settings get another folder, so that they never resume this run's checkpoints.
    settings = asdict(recipe) | {"minutes": None, "credits": None}
    identity = json.dumps([settings, [[path.name for path in paths] for paths in examples.values()]])
    folder = work / hashlib.sha256(identity.encode()).hexdigest()[:12]
    for stage in make_stages(model):
        print(f"{stage.name}: gathering rows", flush=True)
        rows = [stage.rows(paths, folder / f"{stage.name}.{split}") for split, paths in examples.items()]
        seconds = 60 * recipe.minutes * stage.share
        train_stage(stage, rows[0], rows[1], seconds, recipe.seed, folder / f"{stage.name}.safetensors")
    return model.eval()
