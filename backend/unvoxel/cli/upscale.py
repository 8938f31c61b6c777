"""`unvoxel upscale`. Torch is imported only once a model has been read."""

import argparse
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from unvoxel.cli.batch import Job, Made, add_output, output_paths, run_jobs
from unvoxel.cli.sets import set_job
from unvoxel.cli.terminal import add_options, chosen_options
from unvoxel.formats import MESH_FORMATS
from unvoxel.options import ASSET_OPTIONS, Options

if TYPE_CHECKING:
    from unvoxel.result import Result

_FORMATS = (*MESH_FORMATS, "npy")
_NOT_IN_RESULT = {".npy": ("faces", "symmetry", *ASSET_OPTIONS), ".stl": ASSET_OPTIONS, ".ply": ASSET_OPTIONS}


def add_upscale(parser: argparse.ArgumentParser) -> None:
    parser.description = "Turns blocky models into smooth, coloured meshes."
    parser.set_defaults(run=_upscale)
    parser.add_argument(
        "inputs",
        nargs="+",
        type=Path,
        metavar="INPUT",
        help="A .vox, .qb, .binvox or .npy grid, or an .obj, .gltf, .glb, .ply, .stl or .off mesh",
    )
    add_output(parser, _FORMATS)
    add_options(parser, Options)


def _upscale(args: argparse.Namespace) -> int:
    from unvoxel.models.store import find_model

    options = chosen_options(args, Options)
    settings = Options(**options)
    find_model(settings.model)  # A bad option is reported once, not for each input.
    inputs = list(dict.fromkeys(args.inputs))
    if settings.atlas and len(inputs) > 1:
        return run_jobs([set_job(inputs, args.out, args.format, options)], args.overwrite)
    jobs = [
        Job([source], [target], partial(_make, source, target.suffix.lower(), options), settings.is_textured)
        for source, target in zip(inputs, output_paths(inputs, args.out, args.format, _FORMATS), strict=True)
    ]
    return run_jobs(jobs, args.overwrite)


def _make(source: Path, ending: str, options: dict[str, Any]) -> Iterator[Made]:
    from unvoxel import api
    from unvoxel.core.joining import face_count
    from unvoxel.formats.write import write_grid

    unused: tuple[str, ...] = _NOT_IN_RESULT.get(ending, ())
    if ending == ".npy" and source.suffix.lower() in (".vox", ".qb", ".npy"):  # Both have their own up axis.
        unused += ("up",)
    notes = Options(**options).unused(unused, f"{ending} results")
    options = {name: value for name, value in options.items() if name not in unused}
    if ending == ".npy":
        blocks = api.load(source, **options)
        grid = api.upscale_grid(blocks, **options | {"block_size": None, "resolution": None, "frame": None})
        summary = f"{_dimensions(blocks.labels.shape)} blocks to {_dimensions(grid.shape)} cells"
        yield Made(partial(write_grid, grid=grid), summary, blocks.notes + notes)
        return
    if ending != ".glb" and source.suffix.lower() == ".vox":  # No other format holds frames.
        options = options | {"frame": options["frame"] or 0}
    result = api.upscale(source, **options)
    summary = f"{_given(result)} to {face_count(result.parts):,} triangles"
    yield Made(result.save, summary, result.notes + notes)


def _given(result: "Result") -> str:
    from unvoxel.core.parts import frame_count, models_of, placements

    if not result.has_several_parts and result.blocks:
        return f"{_dimensions(result.blocks.labels.shape)} blocks"
    counts = {"parts": len(placements(result.parts)), "models": len(models_of(result.parts))}
    counts["frames"] = frame_count(result.parts)
    return ", ".join(f"{count} {things}" for things, count in counts.items() if count > 1) or "limbs"


def _dimensions(shape: tuple[int, ...]) -> str:
    return "x".join(map(str, shape))
