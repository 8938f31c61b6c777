"""`unvoxel photo`. Torch is imported only once a photo has been read."""

import argparse
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from unvoxel.cli.batch import Job, Made, add_output, output_paths, run_jobs
from unvoxel.cli.terminal import add_options, chosen_options, say
from unvoxel.core.errors import UnvoxelError
from unvoxel.formats import MESH_FORMATS
from unvoxel.photo.options import PhotoOptions
from unvoxel.pictures.marks import Mark

_FORMATS = (*MESH_FORMATS, "npy", "png")


class _AddMark(argparse.Action):
    """A box or a point begins an object; a correction belongs to the object before it."""

    def __call__(self, _: Any, args: argparse.Namespace, values: Any, option: str | None = None) -> None:
        name = self.option_strings[0].lstrip("-")
        if name in ("box", "point"):
            args.marks = [*args.marks, replace(Mark(), **{name: tuple(values)})]  # type: ignore[arg-type]
            return
        *earlier, last = args.marks or [Mark()]
        args.marks = [*earlier, replace(last, **{name: (*getattr(last, name), tuple(values))})]


def add_photo(parser: argparse.ArgumentParser) -> None:
    parser.description = "Turns photos into upright, coloured objects. Pixels count from the top left."
    parser.set_defaults(run=_photo)
    parser.add_argument(
        "inputs", nargs="+", type=Path, metavar="IMAGE", help="JPEG, PNG or WebP, or a folder"
    )
    add_output(parser, _FORMATS, "npy gives the blocks, and png the cut-out")
    for flag, names, about in (
        ("--box", ("X0", "Y0", "X1", "Y1"), "Take the object in this box; repeat for more objects"),
        ("--point", ("X", "Y"), "Take the object at this point; repeat for more objects"),
        ("--include", ("X", "Y"), "Add the part at this point to the last object's cut-out"),
        ("--exclude", ("X", "Y"), "Remove the part at this point from the last object's cut-out"),
    ):
        parser.add_argument(
            flag,
            action=_AddMark,
            dest="marks",
            default=[],
            type=float,
            nargs=len(names),
            metavar=names,
            help=about,
        )
    parser.add_argument(
        "--mask", type=Path, metavar="IMAGE", help="White on the object, in place of cutting it out"
    )
    add_options(parser, PhotoOptions)


def _photo(args: argparse.Namespace) -> int:
    from unvoxel.models.store import find_model
    from unvoxel.pictures.picture import photo_files

    options = chosen_options(args, PhotoOptions)
    settings = PhotoOptions(**options)  # A bad option is reported once, not for each photo.
    find_model(settings.model)
    find_model(settings.photo_model, "photo")
    inputs = photo_files(args.inputs)
    if args.mask and len(inputs) > 1:
        raise UnvoxelError("A mask belongs to one photo. Give one at a time, or use PNG files with alpha.")
    options |= {"marks": args.marks, "mask": args.mask}
    jobs = []
    for source, target in zip(inputs, output_paths(inputs, args.out, args.format, _FORMATS), strict=True):
        numbered = [target.with_stem(f"{target.stem}_{number + 1}") for number in range(len(args.marks))]
        make = partial(_make, source, target.suffix.lower(), options)
        jobs.append(Job([source], numbered if len(numbered) > 1 else [target], make, not args.blocks))
    return run_jobs(jobs, args.overwrite, filter(None, [args.mask]))


def _make(source: Path, ending: str, options: dict[str, Any]) -> Iterator[Made]:
    from unvoxel import api

    if ending == ".png":
        for cutout in api.cut_out(source, progress=_DownloadLines(), **options):
            yield Made(cutout.save, f"cut out {cutout.mask.mean():.0%} of the photo")
        return
    options = options | {"blocks": options["blocks"] or ending == ".npy"}
    for result in api.from_photo(source, progress=_DownloadLines(), **options):
        summary = f"{len(result.surface.faces):,} triangles, outline IoU {result.outline_iou:.2f},"
        yield Made(result.save, summary, result.notes)


class _DownloadLines:
    """Progress that shows only downloads, in steps of a fifth; the rest takes seconds."""

    last = ""

    def __call__(self, stage: str, done: float) -> None:
        line = f"{stage}: {20 * int(5 * done)}%"
        if stage.startswith("Downloading") and line != self.last:
            say(line, sys.stderr)
            self.last = line
