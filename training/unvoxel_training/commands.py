"""`unvoxel train`, `runs` and `evaluate`. Torch is imported only when one of them needs it."""

import argparse
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import unvoxel_training
from unvoxel.cli.terminal import add_options, chosen_options, say
from unvoxel.models.store import ARCHITECTURES
from unvoxel_training.options import MACHINE_OPTIONS, TrainOptions

_EVALUATE_OPTIONS = ("up", *MACHINE_OPTIONS)


def add_train(commands: Any) -> None:
    parser = commands.add_parser("train", help="train a model on a folder of meshes")
    parser.set_defaults(run=_train)
    parser.add_argument("kind", choices=list(ARCHITECTURES))
    parser.add_argument("folder", type=Path, help="Detailed meshes, in any depth of folders")
    parser.add_argument("--name", required=True, help="The model's name in `unvoxel models`")
    add_options(parser, TrainOptions)
    parser.add_argument("--recipe", type=Path, help="A TOML file of settings")
    parser.add_argument("--validation", type=Path, help="Meshes to validate on; by default a sixth of FOLDER")
    parser.add_argument("--work", type=Path, help="Keep prepared data and checkpoints in this folder")

    parser = commands.add_parser("runs", help="list, resume or discard unfinished training")
    parser.set_defaults(run=_runs)
    actions = parser.add_subparsers(title="actions", metavar="ACTION")
    for action, run, help in (("resume", _resume, "go on with a run"), ("discard", _discard, "delete a run")):
        parser = actions.add_parser(action, help=help)
        parser.set_defaults(run=run)
        parser.add_argument("name")


def add_evaluate(commands: Any) -> None:
    parser = commands.add_parser("evaluate", help="score a model on a folder of meshes")
    parser.set_defaults(run=_evaluate)
    parser.add_argument("model", help="A name or a file")
    parser.add_argument("folder", type=Path, help="Detailed meshes that the model did not train on")
    parser.add_argument(
        "--limit", type=int, default=100, help="Most meshes to score, evenly spaced (default: 100)"
    )
    parser.add_argument("--thorough", action="store_true", help="Add the slow scores, such as F1")
    parser.add_argument("--by-folder", action="store_true", help="Also give each subfolder's means")
    add_options(parser, TrainOptions, _EVALUATE_OPTIONS)


def _train(args: argparse.Namespace) -> None:
    files = {name: getattr(args, name) for name in ("validation", "recipe", "work")}
    options = files | chosen_options(args, TrainOptions)
    _follow(lambda bar: unvoxel_training.train(args.kind, args.folder, args.name, listener=bar, **options))


def _resume(args: argparse.Namespace) -> None:
    _follow(lambda bar: unvoxel_training.resume(args.name, bar))


def _follow(start: Callable[[Any], Any]) -> None:
    from unvoxel_training.progress_bar import progress_bar

    with progress_bar() as bar:
        outcome = start(bar)
    if os.environ.get("RANK", "0") == "0":  # Under torchrun, one process speaks for all.
        _list_skipped(outcome.skipped)
        say(f"{outcome.verdict}\nModel: {outcome.model}\nReport: {outcome.report}")


def _runs(_: argparse.Namespace) -> None:
    from unvoxel_training.runs import unfinished_runs

    lines = [
        f"{run.name}: {run.kind}, {run.fraction:.0%} learnt, from {run.folder}" for run in unfinished_runs()
    ]
    say("\n".join(lines) or "There is no unfinished training.")


def _discard(args: argparse.Namespace) -> None:
    from unvoxel_training.runs import discard

    discard(args.name)
    say(f"Discarded {args.name}.")


def _evaluate(args: argparse.Namespace) -> None:
    from unvoxel_training.evaluation.trial import mean_scores
    from unvoxel_training.progress_bar import progress_bar
    from unvoxel_training.status import Tracker

    options = {name: getattr(args, name) for name in (*_EVALUATE_OPTIONS, "limit", "thorough")}
    with progress_bar() as bar:
        tracker = Tracker(bar)
        rows = unvoxel_training.evaluate(args.model, args.folder, tracker=tracker, **options)
    _list_skipped(tracker.skipped)
    report: dict[str, Any] = mean_scores(rows.values())
    if args.by_folder:
        report["folders"] = {
            str(folder.relative_to(args.folder)): mean_scores(
                rows[mesh] for mesh in rows if mesh.parent == folder
            )
            for folder in sorted({mesh.parent for mesh in rows})
        }
    print(json.dumps(report, indent=2))


def _list_skipped(skipped: dict[Any, str]) -> None:
    for path, reason in skipped.items():
        say(f"Skipped {path}: {reason}", sys.stderr)
