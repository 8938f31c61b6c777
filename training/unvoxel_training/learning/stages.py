"""The learning part of a run: from meshes to a model's best weights."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch

from unvoxel.core.errors import UnvoxelError, is_out_of_memory
from unvoxel.models.store import FIRST_UPSCALER, load_model, new_model, shipped_model
from unvoxel_training.data.cache import Arrays, prepare
from unvoxel_training.data.sources import Source, spread
from unvoxel_training.learning.checkpoint import Checkpoint
from unvoxel_training.learning.loop import Plan, Stage, learn
from unvoxel_training.learning.processes import Processes
from unvoxel_training.recipe import Recipe
from unvoxel_training.status import Tracker

Curves = dict[str, list[tuple[float, float | None, float]]]  # Each stage's, as its checkpoint holds it.

_VALIDATION_TAKES = 120
_FINE_TUNING_RATE = 0.2


def starting_model(kind: str, recipe: Recipe) -> Any:
    if not recipe.scratch:
        # Only a run that the first release left unfinished fine-tunes its upscaler.
        return load_model(FIRST_UPSCALER if recipe.architecture == "compact" else shipped_model(kind))
    torch.manual_seed(recipe.seed)
    try:
        return new_model(recipe.architecture or "", recipe.config, kind)
    except (TypeError, ValueError, RuntimeError) as error:
        if is_out_of_memory(error):
            raise
        raise UnvoxelError(
            f"The recipe's config does not fit the architecture ({error}). Compare it with docs/training.md."
        ) from error


def prepared_examples(
    make: Callable[[Source], Arrays],
    recipe: Recipe,
    parts: tuple[list[Source], list[Source]],
    folder: Path,
    processes: Processes,
    tracker: Tracker,
) -> list[list[Path]]:
    """The files of the training takes, and those of the validation takes."""
    meshes = [[replace(mesh, typical=not recipe.scratch) for mesh in part] for part in parts]
    training, held_out = recipe.sources(meshes[0]), spread(meshes[1], _VALIDATION_TAKES)
    takes = range(min(_VALIDATION_TAKES // len(held_out), max(len(training) // len(meshes[0]), 1), 8))
    splits = [training, [replace(mesh, take=take) for mesh in held_out for take in takes]]
    sources = splits[0] + splits[1]
    if processes.size > 1:  # What the others make is then found on disk, where they share one.
        first, end = (len(sources) * rank // processes.size for rank in (processes.rank, processes.rank + 1))
        prepare(sources[first:end], make, folder, tracker)
        processes.meet()
    with processes.one_a_machine_first():
        files = prepare(sources, make, folder, tracker if processes.size == 1 else tracker.aside())
    return [[files[source] for source in split if source in files] for split in splits]


def checkpoint_folder(work: Path, kind: str, recipe: Recipe, examples: list[list[Path]]) -> Path:
    """Other data or settings get another folder, so that they never resume this run's checkpoints."""
    identity = [kind, asdict(recipe) | {"credits": None}, [[path.name for path in each] for each in examples]]
    return work / hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:12]


def train_stages(
    stages: list[Stage],
    recipe: Recipe,
    examples: list[list[Path]],
    folder: Path,
    processes: Processes,
    tracker: Tracker,
    checked: Callable[[], None],
) -> Curves:
    """Leave each network, in turn, with its best weights. `checked` is called after every checkpoint."""
    curves, before = {}, 0.0
    for stage in stages:
        path = folder / f"{stage.name}.safetensors"
        state = processes.leaders(Checkpoint.read(path) if processes.leads else Checkpoint())
        if state.done < 1:
            row_files = [folder / f"{stage.name}.{split}" for split in ("training", "validation")]
            with processes.one_a_machine_first():
                training, validation = map(stage.rows, examples, row_files)
            for due in learn(
                _adapted(stage, recipe), training, validation, _plan(recipe, stage), state, processes
            ):
                done = min(before + stage.share * state.done, 1)
                tracker.advance(done, None if recipe.steps else 60 * recipe.minutes * (1 - done))
                if due and processes.leads:
                    state.write(path)
                    tracker.tell(loss=state.curve[-1][2])
                    checked()
            processes.meet()
            for file in row_files if processes.local_rank == 0 else ():
                file.unlink(missing_ok=True)
        stage.network.eval().load_state_dict(state.parts["best"])
        curves[stage.name], before = state.curve, before + stage.share
    return curves


def _adapted(stage: Stage, recipe: Recipe) -> Stage:
    optimisers = stage.optimisers if recipe.scratch else stage.tuners or stage.optimisers
    return replace(stage, batch=recipe.batch or stage.batch, optimisers=optimisers)


def _plan(recipe: Recipe, stage: Stage) -> Plan:
    steps = max(round(recipe.steps * stage.share), 1) if recipe.steps else None
    usual = 1 if recipe.scratch or stage.tuners else _FINE_TUNING_RATE
    return Plan(60 * recipe.minutes * stage.share, steps, usual * recipe.rate, recipe.seed)
