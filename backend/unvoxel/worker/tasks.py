"""What the add-on can ask for. Each task takes the request and its arrays, and returns the reply's values.

Torch is imported only by the tasks that run a network, so that importing a file or finding its grid is quick.
"""

from dataclasses import replace

import numpy as np

from unvoxel.blocks.from_mesh import blocks_from_mesh
from unvoxel.blocks.grid import Blocks, resized
from unvoxel.blocks.source import SourceMaterial, SourceMesh
from unvoxel.blocks.to_mesh import block_mesh
from unvoxel.core.mesh import placed
from unvoxel.core.palette import Material
from unvoxel.doctor import report, sample_blocks
from unvoxel.formats.read import read_blocks
from unvoxel.options import Options
from unvoxel.result import Result
from unvoxel.sets import baked
from unvoxel.worker import photo_tasks, view_tasks
from unvoxel.worker.events import load_torch, progress
from unvoxel.worker.mesh_arrays import mesh_arrays, quads
from unvoxel.worker.serving import Tasks, Values

MOST_SWATCHES = 48


def upscale(request: Values, arrays: Values) -> Values:
    options, mesh = _options(request), source_mesh(request, arrays)
    blocks = _find_blocks(mesh, options, request)
    result = _run_networks(blocks, options)
    reply = mesh_arrays(placed(result.mesh, np.array(request["to_object"])))
    return reply | {"grid": _grid(blocks), "notes": result.notes}


def detect(request: Values, arrays: Values) -> Values:
    blocks = _find_blocks(source_mesh(request, arrays), _options(request), request)
    return {"grid": _grid(blocks), "notes": blocks.notes}


def import_file(request: Values, arrays: Values) -> Values:
    progress("Reading")
    blocks = read_blocks(request["path"], _options(request))
    surface = placed(quads(block_mesh(blocks)), resized(blocks, request["size"]).transform)
    return mesh_arrays(surface) | {"fit": blocks.fit, "notes": blocks.notes}


def check(request: Values, arrays: Values) -> Values:
    """Takes a small model down the whole default path, which also compiles its kernels once and for all."""
    device = load_torch(_options(request).device)
    cubes = block_mesh(sample_blocks())
    colours = cubes.palette.colours[cubes.labels, None].repeat(3, 1) / np.float32(255)
    arrays = {"vertices": cubes.vertices.astype(np.float64), "faces": cubes.faces, "colours": colours}
    upscale(request | {"materials": [], "notes": [], "to_object": np.eye(4), "fit": None}, arrays)
    return {"device": device}


def doctor(request: Values, arrays: Values) -> Values:
    return {"report": report()}


TASKS: Tasks = {
    "upscale": upscale,
    "detect": detect,
    "import": import_file,
    "cut_out": photo_tasks.cut_out,
    "photo": photo_tasks.photo,
    "views": view_tasks.views,
    "check": check,
    "doctor": doctor,
}


def _options(request: Values) -> Options:
    """JSON has no tuples."""
    values: Values = {k: tuple(v) if isinstance(v, list) else v for k, v in request["options"].items()}
    return Options(**values)


def source_mesh(request: Values, arrays: Values) -> SourceMesh:
    materials = tuple(
        SourceMaterial(
            **each | {"colour": tuple(each["colour"]), "properties": Material(**each["properties"])},
            texture=arrays.get(f"texture{index}"),
            glow=arrays.get(f"glow{index}"),
        )
        for index, each in enumerate(request["materials"])
    )
    optional = {name: arrays.get(name) for name in ("colours", "uvs", "face_materials", "locked")}
    return SourceMesh(
        arrays["vertices"], arrays["faces"], materials=materials, notes=tuple(request["notes"]), **optional
    )


def _find_blocks(mesh: SourceMesh, options: Options, request: Values) -> Blocks:
    progress("Finding the blocks")
    blocks = blocks_from_mesh(mesh, options)
    if blocks.locked is not None:
        blocks = replace(blocks, locked=None, styles={request["selection_style"]: blocks.locked})
    return replace(blocks, fit="inside") if request["fit"] == "inside" else blocks


def _run_networks(blocks: Blocks, options: Options) -> Result:
    load_torch(options.device)
    from unvoxel.upscaling.pipeline import upscale_blocks

    return baked([upscale_blocks(blocks, options, progress)], options, progress)[0]


def _grid(blocks: Blocks) -> Values:
    """What the panel shows of the blocks."""
    counts = np.bincount(blocks.labels[blocks.filled])
    commonest = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), MOST_SWATCHES)]
    return {
        "shape": blocks.labels.shape,
        "block_size": blocks.block_size,
        "colours": ["#" + bytes(colour).hex() for colour in blocks.palette.colours[commonest]],
    }
