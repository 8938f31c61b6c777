"""The `unvoxel` command. Each subcommand imports what it needs when it runs, to start quickly."""

import argparse
import sys
from collections.abc import Sequence

from unvoxel.cli.models import add_models
from unvoxel.cli.photo import add_photo
from unvoxel.cli.terminal import say
from unvoxel.cli.upscale import add_upscale
from unvoxel.cli.views import add_views
from unvoxel.core.errors import explanation


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit code."""
    arguments = sys.argv[1:] if arguments is None else arguments
    args = _parser(arguments[0] if arguments else "").parse_args(arguments)
    try:
        return args.run(args) or 0
    except Exception as error:
        if (message := explanation(error)) is None:
            raise
        say(f"error: {message}", sys.stderr)
        return 1
    except KeyboardInterrupt:
        say("Stopped.", sys.stderr)
        return 130


def _parser(command: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="unvoxel", description="Turns blocky models, photos and drawings into smooth, coloured meshes."
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    add_upscale(commands.add_parser("upscale", help="turn blocky models into smooth meshes"))
    add_photo(commands.add_parser("photo", help="turn photos into objects"))
    add_views(commands.add_parser("views", help="turn front, side and top drawings into an object"))
    add_models(commands.add_parser("models", help="list the trained models"))
    commands.add_parser("doctor", help="describe this installation").set_defaults(run=_doctor)
    if command not in commands.choices:
        from importlib.metadata import entry_points, version

        parser.add_argument("--version", action="version", version=f"unvoxel {version('unvoxel')}")
        for entry in entry_points(group="unvoxel.commands"):
            entry.load()(commands)
    return parser


def _doctor(_: argparse.Namespace) -> None:
    from unvoxel.doctor import report

    say(report())
