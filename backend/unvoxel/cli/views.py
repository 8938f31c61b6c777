"""`unvoxel views`. Torch is imported only once the drawings have been read."""

import argparse
import sys
import time
from functools import partial
from pathlib import Path

from unvoxel.cli.terminal import add_options, chosen_options, output_paths, say
from unvoxel.core.errors import UnvoxelError
from unvoxel.drawings.options import VIEWS, ViewOptions
from unvoxel.formats import MESH_FORMATS
from unvoxel.multiview.options import MapOptions

_POINT_FORMATS = ("ply", "npy")


def add_views(parser: argparse.ArgumentParser) -> None:
    parser.description = "Turns drawings of an object, or a folder of its 20 depth maps, into a mesh."
    parser.set_defaults(run=partial(_views, parser))
    for view, (_, _, about) in VIEWS.items():
        parser.add_argument(f"--{view}", type=Path, metavar="IMAGE", help=about)
    parser.add_argument("-o", "--out", required=True, help="A file, or a folder if it ends in /")
    parser.add_argument(
        "--format", choices=(*MESH_FORMATS, "npy"), help="By default OUT's ending, or glb in a folder"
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


def _views(parser: argparse.ArgumentParser, args: argparse.Namespace) -> None:
    paths = {view: path for view in VIEWS if (path := getattr(args, view))}
    if bool(paths) == bool(args.folder):
        raise UnvoxelError("Give either drawings, with --front, --side or --top, or a folder of 20 views.")
    misplaced = ["points", "resolution"] if paths else ["holes", "height"]
    if flags := [name for name in misplaced if getattr(args, name) != parser.get_default(name)]:
        raise UnvoxelError(f"--{flags[0]} is not for {'drawings' if paths else 'a folder'}. Leave it out.")
    start = time.perf_counter()
    target, made, notes = _from_drawings(paths, args) if paths else _from_folder(args)
    for note in notes:
        say(f"note: {note}", sys.stderr)
    sources = ", ".join(map(str, paths.values() or [args.folder]))
    say(f"{sources} -> {target}: {made}, in {time.perf_counter() - start:.1f} s")


def _from_drawings(paths: dict[str, Path], args: argparse.Namespace) -> tuple[Path, str, tuple[str, ...]]:
    from unvoxel import api

    (target,) = output_paths([*paths.values()][:1], args.out, args.format, MESH_FORMATS)
    result = api.from_views(args.front, args.side, args.top, args.back, **chosen_options(args, ViewOptions))
    result.save(target)
    overlaps = ", ".join(f"{view} {iou:.2f}" for view, iou in result.outline_ious.items())
    return target, f"{len(result.surface.faces):,} triangles, outline IoU {overlaps}", result.notes


def _from_folder(args: argparse.Namespace) -> tuple[Path, str, tuple[str, ...]]:
    from unvoxel import api
    from unvoxel.formats.write import write_points

    options, named = chosen_options(args, MapOptions), [Path(f"{args.folder.resolve().name}.views")]
    if args.points:
        kind = args.format or (None if Path(args.out).suffix else "ply")
        (target,) = output_paths(named, args.out, kind, _POINT_FORMATS)
        points = api.points_from_maps(args.folder, **options)
        write_points(target, points)
        return target, f"{len(points):,} points", ()
    (target,) = output_paths(named, args.out, args.format, MESH_FORMATS)
    result = api.from_maps(args.folder, **options)
    result.save(target)
    return target, f"{len(result.surface.faces):,} triangles", result.notes
