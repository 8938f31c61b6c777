"""A training run from end to end: read the meshes, prepare examples, learn, score and save."""

import hashlib
import json
import time
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from unvoxel.models import store
from unvoxel.models.device import choose_device
from unvoxel.models.pretrained import PretrainedModels
from unvoxel.models.user_models import add_model
from unvoxel_training.data.sources import mesh_files
from unvoxel_training.data.survey import split
from unvoxel_training.evaluation.trial import Scores
from unvoxel_training.kinds import method_for
from unvoxel_training.learning import stages
from unvoxel_training.learning.processes import Processes, joined_processes
from unvoxel_training.options import TrainOptions
from unvoxel_training.recipe import Recipe
from unvoxel_training.report.page import write_report
from unvoxel_training.runs import Run, claimed, delete_run, run_folder
from unvoxel_training.scoring import Scorer
from unvoxel_training.status import Tracker


@dataclass(frozen=True)
class Outcome:
    model: Path
    report: Path  # A page for a browser.
    scores: Scores  # Means on the validation meshes. Those of the shipped model end in "_general".
    better: bool  # Than the shipped model.
    verdict: str
    skipped: dict[str, str]  # Each file that was left out, and why.


def pretrained_for(options: TrainOptions, tracker: Tracker) -> PretrainedModels:
    def tell(stage: str, done: float) -> None:
        tracker.tell(stage=f"{stage}: {done:.0%}" if done else stage)

    return PretrainedModels(choose_device(options.device), options.pretrained, options.download, tell)


def carry_out(run: Run, tracker: Tracker) -> Outcome:
    store.new_model_path(run.name)
    for folder in filter(None, (run.folder, run.validation)):
        mesh_files(Path(folder))
    options = TrainOptions(**run.machine)
    with joined_processes(choose_device(options.device)) as processes:
        tracker = tracker if processes.leads else Tracker()
        pretrained = replace(pretrained_for(options, tracker), device=processes.device)
        if processes.size > 1:  # One process cannot leave its GPU without the others.
            return _attempt(run, pretrained, processes, tracker)
        # If the GPU fills up, the CPU goes on from its last checkpoint.
        return pretrained.run(lambda on: _attempt(run, on, Processes(on.device), tracker))


def _attempt(run: Run, pretrained: PretrainedModels, processes: Processes, tracker: Tracker) -> Outcome:
    model = stages.starting_model(run.kind, Recipe(**run.recipe)).to(processes.device)
    method_for(run.kind).fetch(model, pretrained)
    with claimed(run.name) if processes.leads else nullcontext():
        processes.meet()
        scorer, curves = _learn(run, model, pretrained, processes, tracker)
        outcome = processes.leaders(_finish(run, model, scorer, curves, tracker) if processes.leads else None)
        assert outcome
        if processes.leads:
            delete_run(run.name)
        return outcome


def _learn(
    run: Run, model: Any, pretrained: PretrainedModels, processes: Processes, tracker: Tracker
) -> tuple[Scorer, stages.Curves]:
    recipe, method, work = Recipe(**run.recipe), method_for(run.kind), Path(run.work or run_folder(run.name))
    learning = 0 if recipe.steps else 60 * recipe.minutes * (1 - run.fraction)
    tracker.begin("Reading the models", 0, 0.02, learning)
    validation = Path(run.validation) if run.validation else None
    with processes.one_a_machine_first():
        meshes = split(Path(run.folder), validation, run.up, recipe.seed, work / "survey", tracker)
    if processes.leads:
        run.write()

    tracker.begin("Preparing examples", 0.02, 0.12, learning)
    layout = hashlib.sha256(json.dumps(model.config, sort_keys=True).encode()).hexdigest()[:8]
    cache = work / "examples" / f"{run.kind}-{model.architecture}-{layout}"
    make = partial(method.example, model, pretrained)
    examples = stages.prepared_examples(make, recipe, meshes, cache, processes, tracker)

    tracker.begin("Scoring the general model", 0.12, 0.15, learning)
    scorer, started = Scorer(model, pretrained, meshes[1], tracker), time.perf_counter()
    if processes.leads:
        scorer.score_general()

    def checked() -> None:
        replace(run, fraction=(tracker.status.fraction - 0.15) / 0.81).write()
        scorer.follow()

    tracker.begin("Learning", 0.15, 0.96, time.perf_counter() - started, learning)
    folder = stages.checkpoint_folder(work, run.kind, recipe, examples)
    curves = stages.train_stages(method.stages(model), recipe, examples, folder, processes, tracker, checked)
    return scorer, curves


def _finish(run: Run, model: Any, scorer: Scorer, curves: stages.Curves, tracker: Tracker) -> Outcome:
    tracker.begin("Scoring the new model", 0.96, 0.99)
    comparison = scorer.compare()
    scores, general = comparison.means()
    scores |= {f"{name}_general": general[name] for name in ("iou", "shading_error") if name in general}
    tracker.begin("Writing the report", 0.99, 1)
    report = write_report(run, scorer, comparison, curves, tracker.skipped)
    recipe = asdict(Recipe(**run.recipe))
    inherited = "" if recipe["scratch"] else store.read_card(store.shipped_model(run.kind))["credits"]
    credits = "\n".join(filter(None, [recipe.pop("credits"), inherited]))
    draft = run_folder(run.name) / f"model{store.SUFFIX}"
    store.save_model(model, draft, credits=credits, scores=scores, recipe=recipe)
    path = add_model(draft, run.name)
    tracker.advance(1)
    skipped = {str(file): reason for file, reason in sorted(tracker.skipped.items())}
    return Outcome(path, report, scores, comparison.better, comparison.verdict(), skipped)
