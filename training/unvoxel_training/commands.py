"""`unvoxel train` and `unvoxel evaluate`. Torch is imported only when one of them runs."""

import argparse
import json
import shutil
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from unvoxel.errors import UnvoxelError
from unvoxel.networks.store import (
    ARCHITECTURES,
    data_folder,
    find_model,
    new_model_path,
    ready_model,
    save_model,
)
from unvoxel.photo.options import PhotoOptions
from unvoxel.terminal import DownloadLines, add_options

_CARD_MESHES = 30  # Validation meshes behind the scores in a model's card.


def add_train(commands: Any) -> None:
    parser = commands.add_parser("train", help="train a model on a folder of meshes")
    parser.set_defaults(run=_train, ablation=False, fine=False)
    parser.add_argument("kind", choices=list(ARCHITECTURES))
    parser.add_argument("folder", type=Path, help="Detailed meshes, in any depth of folders")
    parser.add_argument("--name", required=True, help="The model's name in `unvoxel models`")
    parser.add_argument("--minutes", type=float, help="Time to spend learning (default: 10)")
    parser.add_argument(
        "--architecture",
        choices=sorted({name for names in ARCHITECTURES.values() for name in names}),
        help="(default: compact for an upscaler, aligned for photos)",
    )
    parser.add_argument("--recipe", type=Path, help="A TOML file of settings")
    parser.add_argument(
        "--validation", type=Path, help="Meshes to validate on; by default a tenth of the folder"
    )
    parser.add_argument("--work", type=Path, help="Keep prepared data and checkpoints in this folder")
    _add_machine(parser)


def add_evaluate(commands: Any) -> None:
    parser = commands.add_parser("evaluate", help="score a model on a folder of meshes")
    parser.set_defaults(run=_evaluate)
    parser.add_argument("model", help="A name or a file")
    parser.add_argument("folder", type=Path, help="Detailed meshes that the model did not train on")
    parser.add_argument(
        "--limit", type=int, default=100, help="Most meshes to score, evenly spaced (default: 100)"
    )
    parser.add_argument("--ablation", action="store_true", help="Also score with stages left out")
    parser.add_argument("--fine", action="store_true", help="For a photo model, also score at 256 voxels")
    parser.add_argument("--by-folder", action="store_true", help="Also give each subfolder's means")
    _add_machine(parser)


def _add_machine(parser: argparse.ArgumentParser) -> None:
    add_options(parser, PhotoOptions, ("device", "pretrained", "download"))


def _train(args: argparse.Namespace) -> None:
    from unvoxel_training.data.sources import hold_out, mesh_files, spread
    from unvoxel_training.recipe import Recipe

    target = new_model_path(args.name)
    chosen = {
        key: getattr(args, key) for key in ("minutes", "architecture") if getattr(args, key) is not None
    }
    recipe = replace(
        Recipe.read(args.recipe) if args.recipe else Recipe(next(iter(ARCHITECTURES[args.kind]))), **chosen
    )
    paths = mesh_files(args.folder)
    training, validation = (paths, mesh_files(args.validation)) if args.validation else hold_out(paths)

    from unvoxel_training.evaluation.scores import mean_scores

    work = args.work or data_folder() / "training" / target.name
    model = _trained(args, recipe, training, validation, work)
    scores = mean_scores(_scored(args, model, spread(validation, _CARD_MESHES)).values())
    settings = asdict(recipe)
    save_model(model, target, credits=settings.pop("credits"), scores=scores, recipe=settings)
    if not args.work:
        shutil.rmtree(work)
    print(f"On the validation meshes: {json.dumps(scores)}\nSaved {target}")


def _evaluate(args: argparse.Namespace) -> None:
    from unvoxel_training.data.sources import mesh_files, spread

    if args.limit < 1:
        raise UnvoxelError("--limit must be at least 1.")
    path, paths = find_model(args.model, None), spread(mesh_files(args.folder), args.limit)

    from unvoxel.networks.device import choose_device
    from unvoxel_training.evaluation.scores import mean_scores

    rows = _scored(args, ready_model(path, choose_device(args.device)), paths)
    report: dict[str, Any] = mean_scores(rows.values())
    if args.by_folder:
        report["folders"] = {
            str(folder.relative_to(args.folder)): mean_scores(
                rows[mesh] for mesh in rows if mesh.parent == folder
            )
            for folder in sorted({mesh.parent for mesh in rows})
        }
    print(json.dumps(report, indent=2))


def _trained(
    args: argparse.Namespace, recipe: Any, training: list[Path], validation: list[Path], work: Path
) -> Any:
    from unvoxel_training.photo.run import train_photo_model
    from unvoxel_training.upscaler.run import train_upscaler

    library = _library(args)
    if args.kind == "photo":
        return train_photo_model(recipe, training, validation, work, library)
    return train_upscaler(recipe, training, validation, work, library.device)


def _scored(args: argparse.Namespace, model: Any, paths: list[Path]) -> dict[Path, dict[str, float]]:
    from unvoxel_training.evaluation.scores import score_meshes
    from unvoxel_training.photo.scores import score_renders

    if model.kind == "photo":
        return score_renders(model, paths, _library(args), args.fine)
    return score_meshes(model, paths, args.ablation)


def _library(args: argparse.Namespace) -> Any:
    from unvoxel.photo.pretrained import library_for

    options = PhotoOptions(device=args.device, pretrained=args.pretrained, download=args.download)
    return library_for(options, DownloadLines())
