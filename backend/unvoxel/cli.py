"""The `unvoxel` command. Each subcommand imports what it needs when it runs, to start quickly."""

import argparse
import sys
import time
import traceback
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from unvoxel.errors import UnvoxelError
from unvoxel.formats import MESH_FORMATS
from unvoxel.options import Options

_FORMATS = (*MESH_FORMATS, "npy")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit code."""
    arguments = sys.argv[1:] if arguments is None else arguments
    args = _parser(arguments[0] if arguments else "").parse_args(arguments)
    try:
        return args.run(args) or 0
    except UnvoxelError as error:
        _say(f"error: {error}", sys.stderr)
        return 1
    except KeyboardInterrupt:
        _say("Stopped.", sys.stderr)
        return 130


def _say(line: str, stream: Any = None) -> None:
    """Print a line that holds users' names, whatever they contain and whatever the terminal can show."""
    stream = stream or sys.stdout
    text = "".join(
        letter if letter.isprintable() or letter == "\n" else ascii(letter)[1:-1] for letter in line
    )
    print(text.encode(stream.encoding, "backslashreplace").decode(stream.encoding), file=stream, flush=True)


def _parser(command: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="unvoxel", description="Turns blocky models into smooth, coloured meshes."
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    _add_upscale(commands.add_parser("upscale", help="turn blocky models into smooth meshes"))
    commands.add_parser("models", help="list the trained models").set_defaults(run=_models)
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
    for option in fields(Options):
        rule = option.metadata
        settings: dict[str, Any] = {"default": option.default, "help": rule["help"].replace("%", "%%")}
        if rule["kind"] is bool:
            settings["action"] = argparse.BooleanOptionalAction
        elif rule["kind"] is tuple:
            settings |= {"type": lambda text: tuple(map(str.strip, text.split(","))), "metavar": "A,B"}
        else:
            settings |= {"type": rule["kind"], "choices": rule.get("choices")}
            if "choices" not in rule:
                settings["metavar"] = {int: "N", float: "X", str: "NAME"}[rule["kind"]]
        if option.default not in (None, ()):
            settings["help"] += " (default: %(default)s)"
        parser.add_argument(f"--{option.name.replace('_', '-')}", **settings)


def _upscale(args: argparse.Namespace) -> int:
    from unvoxel.formats.files import about, check_output, identities
    from unvoxel.networks.store import find_model

    options = {option.name: getattr(args, option.name) for option in fields(Options)}
    find_model(Options(**options).model)  # A bad option is reported once, not for each input.
    inputs = list(dict.fromkeys(args.inputs))
    protected = identities(inputs)
    written: dict[str, Path] = {}
    for source, target in zip(inputs, _targets(inputs, args.out, args.format), strict=True):
        # Windows and macOS take names that differ only in case for the same file.
        name = target.name.casefold()
        try:
            with about(source):
                if name in written:
                    raise UnvoxelError(
                        f"Its result would replace that of {written[name]}. Send it to another folder."
                    )
                check_output(target, protected)
                _upscale_file(source, target, options)
            written[name] = source
        except UnvoxelError as error:
            _say(f"error: {error}", sys.stderr)
        except Exception:  # A fault of ours must not cost the rest of the batch.
            _say(
                f"error: {source}: Unvoxel failed. Please report this:\n{traceback.format_exc()}", sys.stderr
            )
    if len(written) < len(inputs) > 1:
        _say(f"{len(inputs) - len(written)} of {len(inputs)} inputs failed.", sys.stderr)
    return int(len(written) < len(inputs))


def _targets(inputs: list[Path], out: str, kind: str | None) -> list[Path]:
    if out.endswith(("/", "\\")) or Path(out).is_dir():
        return [Path(out, f"{source.stem}.{kind or 'glb'}") for source in inputs]
    ending = Path(out).suffix.lower()[1:]
    if len(inputs) > 1:
        raise UnvoxelError(f"Several inputs need a folder. End the output in a slash: -o {Path(out).stem}/")
    if ending not in _FORMATS:
        raise UnvoxelError(f"End the output {out} in .{', .'.join(_FORMATS)}, or in / for a folder.")
    if kind not in (None, ending):
        raise UnvoxelError(f"--format {kind} disagrees with the output {out}. Change one of them.")
    return [Path(out)]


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
        _say(f"note: {source}: {note}", sys.stderr)
    seconds = time.perf_counter() - start
    _say(f"{source} -> {target}: {_dimensions(blocks.labels.shape)} blocks to {made} in {seconds:.1f} s")


def _dimensions(shape: tuple[int, ...]) -> str:
    return "x".join(map(str, shape))


def _models(_: argparse.Namespace) -> None:
    from unvoxel.networks.store import find_model, list_models, read_card

    for name in list_models():
        path = find_model(name, None)
        _say(f"{name}\n  file: {path} ({path.stat().st_size / 2**20:.1f} MiB)")
        try:
            card = read_card(path)
        except UnvoxelError as error:
            card = {"error": str(error)}
        for key, value in card.items():
            if isinstance(value, dict):
                value = ", ".join(f"{part} {figure}" for part, figure in value.items())
            lines = str(value).strip().splitlines()
            if lines:
                _say(f"  {key}: {lines[0]}{' ...' if len(lines) > 1 else ''}")


def _doctor(_: argparse.Namespace) -> None:
    from unvoxel.doctor import report

    _say(report())
