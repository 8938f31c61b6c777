"""`unvoxel photo`. Torch is imported only once a photo has been read."""

import argparse
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from unvoxel.cli.terminal import DownloadLines, add_options, chosen_options, convert_each, output_paths, say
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
    parser.add_argument("-o", "--out", required=True, help="A file, or a folder if it ends in /")
    parser.add_argument(
        "--format",
        choices=_FORMATS,
        help="By default OUT's ending, or glb in a folder. npy gives the blocks, and png the cut-out",
    )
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
    from unvoxel.core.files import check_output, identities
    from unvoxel.models.store import find_model
    from unvoxel.pictures.picture import photo_files

    options = chosen_options(args, PhotoOptions)
    settings = PhotoOptions(**options)  # A bad option is reported once, not for each photo.
    find_model(settings.model)
    find_model(settings.photo_model, "photo")
    inputs = photo_files(args.inputs)
    if args.mask and len(inputs) > 1:
        raise UnvoxelError("A mask belongs to one photo. Give one at a time, or use PNG files with alpha.")
    protected = identities([*inputs, *([args.mask] if args.mask else [])])

    def convert(source: Path, target: Path) -> None:
        numbers = range(1, len(args.marks) + 1)
        targets = [target.with_stem(f"{target.stem}_{n}") for n in numbers] if len(numbers) > 1 else [target]
        for path in targets:
            check_output(path, protected)
        _convert(source, targets, options | {"marks": args.marks, "mask": args.mask})

    return convert_each(inputs, output_paths(inputs, args.out, args.format, _FORMATS), convert)


def _convert(source: Path, targets: list[Path], options: dict[str, Any]) -> None:
    from unvoxel import api

    start, kind = time.perf_counter(), targets[0].suffix.lower()
    if kind == ".png":
        cutouts = api.cut_out(source, progress=DownloadLines(), **options)
        for cutout, target in zip(cutouts, targets, strict=True):
            cutout.save(target)
            say(f"{source} -> {target}: the cut-out covers {cutout.mask.mean():.0%} of the photo")
        return
    options["blocks"] |= kind == ".npy"
    for result, target in zip(
        api.from_photo(source, progress=DownloadLines(), **options), targets, strict=True
    ):
        result.save(target)
        for note in result.notes:
            say(f"note: {source}: {note}", sys.stderr)
        made = f"{len(result.surface.faces):,} triangles, outline IoU {result.outline_iou:.2f}"
        say(f"{source} -> {target}: {made}, in {time.perf_counter() - start:.1f} s")
