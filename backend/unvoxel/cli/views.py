"""`unvoxel views`. Torch is imported only once the drawings have been read."""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from unvoxel.cli.batch import Job, Made, add_output, output_paths, run_jobs
from unvoxel.cli.terminal import add_options, chosen_options
from unvoxel.core.errors import UnvoxelError
from unvoxel.core.progress import unwatched
from unvoxel.drawings.options import SHEET, VIEWS, ViewOptions
from unvoxel.drawings.picks import Pick
from unvoxel.formats import MESH_FORMATS
from unvoxel.multiview.options import MapOptions

_POINT_FORMATS = ("ply", "npy")
_FORMATS = (*MESH_FORMATS, "npy", "png")
_PICKS = {
    "box": ("X0 Y0 X1 Y1", "Take the figure in this box for the view"),
    "point": ("X Y", "Take the figure at this point for the view"),
    "include": ("X Y", "Add the part at this point to the view"),
    "exclude": ("X Y", "Remove the part at this point from the view"),
    "flip": ("", "Mirror the view left to right"),
    "no-flip": ("", "Keep the view as it was drawn"),
    "turn": ("DEGREES", "Then turn the view clockwise"),
    "without": ("", "Leave the view out"),
}


class _AddPick(argparse.Action):
    def __call__(self, _: Any, args: argparse.Namespace, values: Any, option: str | None = None) -> None:
        name, (view, *words) = self.option_strings[0].lstrip("-"), values
        try:
            numbers, pick = tuple(map(float, words)), args.picks.get(view, Pick())
            mark: dict[str, Any] = {name: numbers}
            if name in ("include", "exclude"):
                mark = {name: (*getattr(pick.mark, name), numbers)}
            if name == "turn":
                pick = replace(pick, turn=int(words[0]))
            elif numbers:
                pick = replace(pick, mark=replace(pick.mark, **mark))
            else:
                pick = replace(pick, use=False) if name == "without" else replace(pick, flip=name == "flip")
        except (ValueError, UnvoxelError) as error:
            raise argparse.ArgumentError(self, str(error)) from error
        args.picks = args.picks | {view: pick}


def add_views(parser: argparse.ArgumentParser) -> None:
    parser.description = "Turns drawings of an object, or a folder of its 20 depth maps, into a mesh."
    parser.set_defaults(run=partial(_views, parser))
    parser.add_argument("--sheet", type=Path, metavar="IMAGE", help=SHEET)
    for view, (_, _, about) in VIEWS.items():
        parser.add_argument(f"--{view}", type=Path, metavar="IMAGE", help=about)
    add_output(parser, _FORMATS, "png shows what was read, and npy gives blocks")
    for flag, (names, about) in _PICKS.items():
        metavar = ("VIEW", *names.split())
        parser.add_argument(
            f"--{flag}",
            action=_AddPick,
            dest="picks",
            default={},
            nargs=len(metavar),
            metavar=metavar,
            help=about,
        )
    add_options(parser, ViewOptions)
    parser.add_argument(
        "folder",
        nargs="?",
        type=Path,
        metavar="FOLDER",
        help="Of 20 depth maps or silhouettes, for no drawings",
    )
    parser.add_argument("--points", action="store_true", help="Give the folder's point cloud, as ply or npy")
    add_options(parser, MapOptions, only=("resolution",))


def _views(parser: argparse.ArgumentParser, args: argparse.Namespace) -> int:
    paths = {view: path for view in (*VIEWS, "sheet") if (path := getattr(args, view))}
    if bool(paths) == bool(args.folder):
        raise UnvoxelError(
            "Give either drawings, with --sheet, --front, --side or --top, or a folder of 20 views."
        )
    misplaced = ["points", "resolution"] if paths else ["holes", "height", "blocks", "slab"]
    if flags := [name for name in misplaced if getattr(args, name) != parser.get_default(name)]:
        raise UnvoxelError(f"--{flags[0]} is not for {'drawings' if paths else 'a folder'}. Leave it out.")
    kind = args.format or ("ply" if args.points and not Path(args.out).suffix else None)
    sources = list(paths.values()) or [args.folder]
    named = sources[0] if paths else Path(f"{args.folder.resolve().name}.views")  # Its dots are no ending.
    formats = _FORMATS if paths else _POINT_FORMATS if args.points else MESH_FORMATS
    targets = output_paths([named], args.out, kind, formats)
    make = (
        partial(_from_drawings, args, paths, targets[0].suffix.lower())
        if paths
        else partial(_from_folder, args)
    )
    return run_jobs([Job(sources, targets, make, textured=bool(paths))], args.overwrite)


def _from_folder(args: argparse.Namespace) -> Iterator[Made]:
    from unvoxel import api
    from unvoxel.formats.write import write_points

    if args.points:
        points = api.points_from_maps(args.folder, **chosen_options(args, MapOptions))
        yield Made(partial(write_points, points=points), f"{len(points):,} points")
    else:
        result = api.from_maps(args.folder, **chosen_options(args, MapOptions))
        yield Made(result.save, f"{len(result.surface.faces):,} triangles", result.notes)


def _from_drawings(args: argparse.Namespace, paths: dict[str, Path], ending: str) -> Iterator[Made]:
    from unvoxel.drawings.layout.files import read_files
    from unvoxel.drawings.pipeline import make_object, page_reader
    from unvoxel.drawings.preview import boards
    from unvoxel.pictures.cutout import save_png

    options = ViewOptions(**chosen_options(args, ViewOptions))
    reading = read_files(paths, args.picks, page_reader(options, unwatched))
    # So that a figure which was taken from among others can be checked, and its box corrected.
    boxes = [
        f"{view} at {' '.join(f'{each:.0f}' for each in choice.figure.window[:, ::-1].ravel())}"
        for view, choice in reading.choices.items()
        if reading.pages[view].is_crowded
    ]
    notes = [f"Read the {', '.join(boxes)}. An output that ends in .png shows them."] if boxes else []
    if ending == ".png":
        notes = [*reading.notes, *filter(None, [reading.problem])]
        yield Made(partial(save_png, boards(reading)), f"{len(reading.choices)} views", notes)
        return
    drawn = make_object(
        reading.sheet(), replace(options, blocks=options.blocks or ending == ".npy"), unwatched
    )
    overlaps = ", ".join(f"{view} {iou:.2f}" for view, iou in drawn.outline_ious.items())
    summary = f"{len(drawn.surface.faces):,} triangles, outline IoU {overlaps},"
    yield Made(drawn.save, summary, [*notes, *drawn.notes])
