"""`unvoxel views`. Torch is imported only once the drawings have been read."""

import argparse
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from unvoxel.cli.batch import Job, Made, add_output, output_paths, run_jobs
from unvoxel.cli.terminal import add_options, chosen_options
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
    add_output(parser, (*MESH_FORMATS, "npy"))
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
    paths = {view: path for view in VIEWS if (path := getattr(args, view))}
    if bool(paths) == bool(args.folder):
        raise UnvoxelError("Give either drawings, with --front, --side or --top, or a folder of 20 views.")
    misplaced = ["points", "resolution"] if paths else ["holes", "height"]
    if flags := [name for name in misplaced if getattr(args, name) != parser.get_default(name)]:
        raise UnvoxelError(f"--{flags[0]} is not for {'drawings' if paths else 'a folder'}. Leave it out.")
    kind = args.format or ("ply" if args.points and not Path(args.out).suffix else None)
    sources = list(paths.values()) or [args.folder]
    named = sources[0] if paths else Path(f"{args.folder.resolve().name}.views")  # Its dots are no ending.
    targets = output_paths([named], args.out, kind, _POINT_FORMATS if args.points else MESH_FORMATS)
    return run_jobs([Job(sources, targets, partial(_make, args), textured=bool(paths))], args.overwrite)


def _make(args: argparse.Namespace) -> Iterator[Made]:
    from unvoxel import api
    from unvoxel.formats.write import write_points

    if args.points:
        points = api.points_from_maps(args.folder, **chosen_options(args, MapOptions))
        yield Made(partial(write_points, points=points), f"{len(points):,} points")
    elif args.folder:
        result = api.from_maps(args.folder, **chosen_options(args, MapOptions))
        yield Made(result.save, f"{len(result.surface.faces):,} triangles", result.notes)
    else:
        drawn = api.from_views(
            args.front, args.side, args.top, args.back, **chosen_options(args, ViewOptions)
        )
        overlaps = ", ".join(f"{view} {iou:.2f}" for view, iou in drawn.outline_ious.items())
        yield Made(
            drawn.save, f"{len(drawn.surface.faces):,} triangles, outline IoU {overlaps},", drawn.notes
        )
