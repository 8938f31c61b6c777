"""The `unvoxel` command. Each subcommand imports what it needs when it runs, to start quickly."""

import argparse
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from unvoxel.cli.models import add_models
from unvoxel.cli.photo import add_photo
from unvoxel.cli.terminal import add_options, chosen_options, convert_each, output_paths, say
from unvoxel.cli.views import add_views
from unvoxel.core.errors import OUT_OF_MEMORY, UnvoxelError, is_out_of_memory
from unvoxel.formats import MESH_FORMATS
from unvoxel.options import Options

_FORMATS = (*MESH_FORMATS, "npy")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit code."""
    arguments = sys.argv[1:] if arguments is None else arguments
    args = _parser(arguments[0] if arguments else "").parse_args(arguments)
    try:
        return args.run(args) or 0
    except Exception as error:
        if not isinstance(error, UnvoxelError) and not is_out_of_memory(error):
            raise
        say(f"error: {error if isinstance(error, UnvoxelError) else OUT_OF_MEMORY}", sys.stderr)
        return 1
    except KeyboardInterrupt:
        say("Stopped.", sys.stderr)
        return 130


def _parser(command: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="unvoxel", description="Turns blocky models, photos and drawings into smooth, coloured meshes."
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    _add_upscale(commands.add_parser("upscale", help="turn blocky models into smooth meshes"))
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


def _add_upscale(parser: argparse.ArgumentParser) -> None:
    parser.description = "Turns blocky models into smooth, coloured meshes."
    parser.set_defaults(run=_upscale)
    parser.add_argument(
        "inputs",
        nargs="+",
        type=Path,
        metavar="INPUT",
        help="A .vox, .qb, .binvox or .npy grid, or an .obj, .gltf, .glb, .ply, .stl or .off mesh",
    )
    parser.add_argument("-o", "--out", required=True, help="A file, or a folder if it ends in /")
    parser.add_argument("--format", choices=_FORMATS, help="By default OUT's ending, or glb in a folder")
    add_options(parser, Options)


def _upscale(args: argparse.Namespace) -> int:
    from unvoxel.core.files import check_output, identities
    from unvoxel.models.store import find_model

    options = chosen_options(args, Options)
    find_model(Options(**options).model)  # A bad option is reported once, not for each input.
    inputs = list(dict.fromkeys(args.inputs))
    protected = identities(inputs)

    def convert(source: Path, target: Path) -> None:
        check_output(target, protected)
        _upscale_file(source, target, options)

    return convert_each(inputs, output_paths(inputs, args.out, args.format, _FORMATS), convert)


def _upscale_file(source: Path, target: Path, options: dict[str, Any]) -> None:
    from unvoxel import api
    from unvoxel.formats.write import write_grid

    start = time.perf_counter()
    blocks = api.load(source, **options)
    if target.suffix.lower() == ".npy":
        grid = api.upscale_grid(blocks, **options)
        write_grid(target, grid)
        made, notes = f"{_dimensions(grid.shape)} cells", blocks.notes
    else:
        result = api.upscale(blocks, **options)
        result.save(target)
        made, notes = f"{len(result.surface.faces):,} triangles", result.notes
    for note in notes:
        say(f"note: {source}: {note}", sys.stderr)
    seconds = time.perf_counter() - start
    say(f"{source} -> {target}: {_dimensions(blocks.labels.shape)} blocks to {made} in {seconds:.1f} s")


def _dimensions(shape: tuple[int, ...]) -> str:
    return "x".join(map(str, shape))


def _doctor(_: argparse.Namespace) -> None:
    from unvoxel.doctor import report

    say(report())
