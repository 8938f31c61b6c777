"""Training and evaluating, as the panel, the command line and programs call them."""

import hashlib
import json
import time
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from unvoxel.core.errors import UnvoxelError
from unvoxel.models.device import choose_device, with_cpu_fallback
from unvoxel.models.pretrained import PretrainedModels
from unvoxel.models.store import (
    SUFFIX,
    find_model,
    new_model_path,
    read_card,
    ready_model,
    report_path,
    save_model,
    shipped_model,
)
from unvoxel.models.user_models import add_model
from unvoxel_training.data.sources import mesh_files, spread
from unvoxel_training.data.survey import split, survey
from unvoxel_training.evaluation.scores import score_meshes
from unvoxel_training.evaluation.trial import Scores, mean_scores
from unvoxel_training.judge import Judge
from unvoxel_training.kinds import method_for
from unvoxel_training.options import TrainOptions
from unvoxel_training.recipe import Recipe
from unvoxel_training.report.page import write_report
from unvoxel_training.runs import Run, claimed, delete_run, find_run, run_folder
from unvoxel_training.session import (
    Curves,
    checkpoint_folder,
    prepared_examples,
    starting_model,
    train_stages,
)
from unvoxel_training.team import Team, joined_team
from unvoxel_training.watch import Listener, Status, Watch

__all__ = ["Outcome", "Status", "evaluate", "resume", "train"]

PathLike = str | Path
_MACHINE = ("device", "pretrained", "download")


@dataclass(frozen=True)
class Outcome:
    model: Path
    report: Path  # A page for a browser.
    scores: Scores  # Means on the validation meshes. Those of the shipped model end in "_general".
    better: bool  # Than the shipped model.
    verdict: str
    skipped: dict[str, str]  # Each file that was left out, and why.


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
    machine = {option: getattr(chosen, option) for option in _MACHINE}
    run = Run(name, kind, str(Path(folder).resolve()), held, kept, asdict(settled), chosen.up, machine)
    if (earlier := find_run(name)) not in (None, run):
        raise UnvoxelError(
            f"An unfinished run with other settings is called {name}. "
            "Resume or discard it (`unvoxel runs`), or choose another name."
        )
    return _carry_out(replace(run, fraction=earlier.fraction) if earlier else run, Watch(listener))


def resume(name: str, listener: Listener | None = None, **machine: Any) -> Outcome:
    """Go on with a run that was stopped. `device`, `pretrained` and `download` may be given anew."""
    run = find_run(name)
    if run is None:
        raise UnvoxelError(f"There is no unfinished run called {name}. `unvoxel runs` lists them.")
    return _carry_out(replace(run, machine=run.machine | machine), Watch(listener))


def evaluate(
    model: PathLike,
    folder: PathLike,
    *,
    limit: int = 100,
    thorough: bool = False,
    watch: Watch | None = None,
    **options: Any,
) -> dict[Path, Scores]:
    """A model's scores on each of up to `limit` meshes of a folder. `options` are `up` and the machine's."""
    if limit < 1:
        raise UnvoxelError("The limit must be at least 1.")
    chosen, watch = TrainOptions(**options), watch or Watch()
    file, paths = find_model(model, None), mesh_files(Path(folder))

    def scored(library: PretrainedModels) -> dict[Path, Scores]:
        networks = ready_model(file, library.device)
        _fetch(networks, library)
        with TemporaryDirectory() as cache:
            meshes = survey(spread(paths, limit), chosen.up, Path(cache), watch.aside())
        watch.begin("Scoring")
        return score_meshes(networks, library, list(meshes), watch, thorough=thorough)

    return _library(chosen, choose_device(chosen.device), watch).run(scored)


def _carry_out(run: Run, watch: Watch) -> Outcome:
    new_model_path(run.name)
    for folder in filter(None, (run.folder, run.validation)):
        mesh_files(Path(folder))
    with joined_team(choose_device(TrainOptions(**run.machine).device)) as team:
        if team.size > 1:  # One process cannot leave its GPU without the others.
            return _attempt(run, team, watch if team.leads else Watch())
        # The CPU goes on from the GPU's last checkpoint.
        return with_cpu_fallback(
            lambda device: _attempt(run, replace(team, device=device), watch),
            team.device,
            lambda stage, done: watch.tell(stage=stage),
        )


def _attempt(run: Run, team: Team, watch: Watch) -> Outcome:
    recipe, library = Recipe(**run.recipe), _library(TrainOptions(**run.machine), team.device, watch)
    model = starting_model(run.kind, recipe)
    with ExitStack() as stack:
        _fetch(model.to(team.device), library)
        if team.leads:
            stack.enter_context(claimed(run.name))
            for draft in run_folder(run.name).rglob(".unvoxel-*.part"):  # Left by a run that was killed.
                draft.unlink()
        team.meet()
        judge, curves = _learn(run, recipe, model, library, team, watch)
        outcome = team.leaders(
            _finish(run, recipe, model, library, judge, curves, watch) if team.leads else None
        )
        assert outcome
        if team.leads:
            delete_run(run.name)
        return outcome


def _learn(
    run: Run, recipe: Recipe, model: Any, library: PretrainedModels, team: Team, watch: Watch
) -> tuple[Judge, Curves]:
    work, method = Path(run.work or run_folder(run.name)), method_for(run.kind)
    learning = 0 if recipe.steps else 60 * recipe.minutes * (1 - run.fraction)
    watch.begin("Reading the models", 0, 0.02, learning)
    validation = Path(run.validation) if run.validation else None
    with team.one_a_machine_first():
        meshes = split(Path(run.folder), validation, run.up, recipe.seed, work / "survey", watch)
    if team.leads:
        run.write()

    watch.begin("Preparing examples", 0.02, 0.12, learning)
    layout = hashlib.sha256(json.dumps(model.config, sort_keys=True).encode()).hexdigest()[:8]
    cache = work / "examples" / f"{run.kind}-{model.architecture}-{layout}"
    examples = prepared_examples(partial(method.example, model, library), recipe, meshes, cache, team, watch)

    watch.begin("Scoring the general model", 0.12, 0.15, learning)
    judge, started = Judge(model, library, meshes[1], watch), time.perf_counter()
    if team.leads:
        judge.score_general()

    def checked() -> None:
        replace(run, fraction=(watch.status.fraction - 0.15) / 0.81).write()
        judge.follow()

    watch.begin("Learning", 0.15, 0.96, time.perf_counter() - started, learning)
    folder = checkpoint_folder(work, run.kind, recipe, examples)
    return judge, train_stages(method.stages(model), recipe, examples, folder, team, watch, checked)


def _finish(
    run: Run,
    recipe: Recipe,
    model: Any,
    library: PretrainedModels,
    judge: Judge,
    curves: Curves,
    watch: Watch,
) -> Outcome:
    watch.begin("Scoring the new model", 0.96, 0.99)
    comparison = judge.compare()
    scores, general = mean_scores(comparison.new.values()), mean_scores(comparison.general.values())
    scores |= {f"{name}_general": general[name] for name in ("iou", "shading_error") if name in general}
    watch.begin("Writing the report", 0.99, 1)
    write_report(
        report_path(run.name),
        run,
        judge.working_model(),
        library,
        judge.meshes,
        comparison,
        curves,
        watch.skipped,
    )
    settings = asdict(recipe)
    inherited = "" if recipe.scratch else read_card(shipped_model(run.kind))["credits"]
    credits = "\n".join(filter(None, [settings.pop("credits"), inherited]))
    draft = run_folder(run.name) / f"model{SUFFIX}"
    save_model(model, draft, credits=credits, scores=scores, recipe=settings)
    path = add_model(draft, run.name)
    watch.advance(1)
    skipped = {str(file): reason for file, reason in sorted(watch.skipped.items())}
    return Outcome(path, report_path(run.name), scores, comparison.better, comparison.verdict(), skipped)


def _library(options: TrainOptions, device: Any, watch: Watch) -> PretrainedModels:
    def downloading(stage: str, done: float) -> None:
        watch.tell(stage=f"{stage}: {done:.0%}")

    return PretrainedModels(device, options.pretrained, options.download, downloading)


def _fetch(model: Any, library: PretrainedModels) -> None:
    """Before any mesh is read, as a failure then would be blamed on the meshes."""
    if model.kind == "photo":
        model.fetch(library)
