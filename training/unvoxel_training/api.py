"""Training and evaluating, as the panel, the command line and programs call them."""

from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from unvoxel.core.errors import UnvoxelError
from unvoxel.models.pretrained import PretrainedModels
from unvoxel.models.store import find_model, ready_model
from unvoxel_training.data.sources import mesh_files, spread
from unvoxel_training.data.survey import survey
from unvoxel_training.evaluation.trial import Scores
from unvoxel_training.kinds import method_for
from unvoxel_training.options import MACHINE_OPTIONS, TrainOptions
from unvoxel_training.pipeline import Outcome, carry_out, pretrained_for
from unvoxel_training.recipe import Recipe
from unvoxel_training.runs import Run, find_run
from unvoxel_training.scoring import score_meshes
from unvoxel_training.status import Listener, Status, Tracker

__all__ = ["Outcome", "Status", "evaluate", "resume", "train"]

PathLike = str | Path


def train(
    kind: str,
    folder: PathLike,
    name: str,
    *,
    listener: Listener | None = None,
    validation: PathLike | None = None,
    recipe: PathLike | None = None,
    work: PathLike | None = None,
    **options: Any,
) -> Outcome:
    """Train a model of `kind` on the meshes in `folder`, and save it as `name`.

    `options` are the fields of TrainOptions. The same call again goes on with a run that was stopped.
    """
    chosen = TrainOptions(**options)
    settled = (Recipe.read(Path(recipe)) if recipe else Recipe()).settled(kind, chosen)
    held, kept = (str(Path(path).resolve()) if path else None for path in (validation, work))
    machine = {option: getattr(chosen, option) for option in MACHINE_OPTIONS}
    run = Run(name, kind, str(Path(folder).resolve()), held, kept, asdict(settled), chosen.up, machine)
    if (earlier := find_run(name)) not in (None, run):
        raise UnvoxelError(
            f"An unfinished run with other settings is called {name}. "
            "Resume or discard it (`unvoxel runs`), or choose another name."
        )
    return carry_out(replace(run, fraction=earlier.fraction) if earlier else run, Tracker(listener))


def resume(name: str, listener: Listener | None = None, **machine: Any) -> Outcome:
    """Go on with a run that was stopped. `device`, `pretrained` and `download` may be given anew."""
    run = find_run(name)
    if run is None:
        raise UnvoxelError(f"There is no unfinished run called {name}. `unvoxel runs` lists them.")
    return carry_out(replace(run, machine=run.machine | machine), Tracker(listener))


def evaluate(
    model: PathLike,
    folder: PathLike,
    *,
    limit: int = 100,
    thorough: bool = False,
    tracker: Tracker | None = None,
    **options: Any,
) -> dict[Path, Scores]:
    """A model's scores on each of up to `limit` meshes of a folder. `options` are `up` and the machine's."""
    if limit < 1:
        raise UnvoxelError("The limit must be at least 1.")
    chosen, tracker = TrainOptions(**options), tracker or Tracker()
    file, paths = find_model(model, None), mesh_files(Path(folder))

    def scored(pretrained: PretrainedModels) -> dict[Path, Scores]:
        networks = ready_model(file, pretrained.device)
        method_for(networks.kind).fetch(networks, pretrained)
        with TemporaryDirectory() as cache:
            meshes = survey(spread(paths, limit), chosen.up, Path(cache), tracker.aside())
        tracker.begin("Scoring")
        return score_meshes(networks, pretrained, list(meshes), tracker, thorough=thorough)

    return pretrained_for(chosen, tracker).run(scored)
