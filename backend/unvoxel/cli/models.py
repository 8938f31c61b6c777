"""`unvoxel models`: list, import, export and remove."""

import argparse
import textwrap

from unvoxel.cli.batch import add_overwrite
from unvoxel.cli.terminal import say
from unvoxel.core.errors import UnvoxelError
from unvoxel.core.seal import check_replaceable


def add_models(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(run=_models)
    actions = parser.add_subparsers(title="actions", metavar="ACTION")
    importing = actions.add_parser("import", help="add a model file to your models")
    importing.set_defaults(run=_import)
    importing.add_argument("file")
    importing.add_argument("--name", help="By default the file's")
    exporting = actions.add_parser("export", help="copy a model to a file or into a folder")
    exporting.set_defaults(run=_export)
    exporting.add_argument("name")
    exporting.add_argument("out")
    add_overwrite(exporting)
    removing = actions.add_parser("remove", help="delete one of your models")
    removing.set_defaults(run=_remove)
    removing.add_argument("name")


def _import(args: argparse.Namespace) -> None:
    from unvoxel.models.user_models import import_model

    say(f"Imported {import_model(args.file, args.name).stem}.")


def _export(args: argparse.Namespace) -> None:
    from unvoxel.models.user_models import export_model, export_path

    if not args.overwrite:  # Models have no seal, as an exported one may be the only copy.
        check_replaceable(export_path(args.name, args.out))
    say(f"Wrote {export_model(args.name, args.out, replace=True)}")


def _remove(args: argparse.Namespace) -> None:
    from unvoxel.models.user_models import remove_model

    remove_model(args.name)
    say(f"Removed {args.name}.")


def _models(_: argparse.Namespace) -> None:
    from unvoxel.models.store import find_model, list_models, read_card

    for name in list_models():
        path = find_model(name, None)
        say(f"{name}\n  file: {path} ({path.stat().st_size / 2**20:.1f} MiB)")
        try:
            card = read_card(path)
        except UnvoxelError as error:
            say(f"  error: {error}")
            continue
        say(f"  kind: {card['kind']}, {card.get('architecture')}")
        if scores := card.get("scores"):
            say("  scores: " + ", ".join(f"{score} {figure}" for score, figure in scores.items()))
        if credits := card.get("credits"):
            say(f"  credits: {textwrap.shorten(credits, 100)}")
