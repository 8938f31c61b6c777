"""What the training runs of every kind of model share."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from unvoxel.errors import UnvoxelError
from unvoxel.networks.store import new_model
from unvoxel_training.data.cache import Arrays, prepare
from unvoxel_training.data.sources import Source, spread
from unvoxel_training.loop import Stage, train_stage
from unvoxel_training.recipe import Recipe

_VALIDATION_TAKES = 150


def untrained_model(recipe: Recipe, kind: str, device: torch.device) -> Any:
    torch.manual_seed(recipe.seed)
    try:
        return new_model(recipe.architecture, recipe.config, kind).to(device)
    except (KeyError, TypeError) as error:
        raise UnvoxelError(
            f"The recipe's architecture or config is unknown ({error}). Compare it with docs/training.md."
        ) from error


def train_stages(
    stages: list[Stage],
    make_examples: Callable[[Source], Arrays],
    recipe: Recipe,
    training: list[Path],
    validation: list[Path],
    work: Path,
) -> None:
    """Train each network in turn. A run that was stopped goes on from what it left in `work`."""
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
    for stage in stages:
        print(f"{stage.name}: gathering rows", flush=True)
        rows = [stage.rows(paths, folder / f"{stage.name}.{split}") for split, paths in examples.items()]
        seconds = 60 * recipe.minutes * stage.share
        train_stage(stage, rows[0], rows[1], seconds, recipe.seed, folder / f"{stage.name}.safetensors")
