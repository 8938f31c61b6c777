"""What the add-on can ask for. Each task takes the request and its arrays, and returns the reply's values.

Torch is imported only by the tasks that run a network, so that importing a file or finding its grid is quick.
"""

from dataclasses import replace

import numpy as np

from unvoxel.blocks.from_mesh import blocks_from_mesh
from unvoxel.blocks.grid import Blocks, resized
from unvoxel.blocks.source import SourceMaterial, SourceMesh
from unvoxel.blocks.to_mesh import block_mesh
from unvoxel.core.files import about
from unvoxel.core.mesh import placed
from unvoxel.core.palette import Material
from unvoxel.core.progress import Progress, part
from unvoxel.doctor import report, sample_blocks
from unvoxel.formats.read import read_blocks
from unvoxel.options import Options
from unvoxel.result import Result
from unvoxel.sets import baked
from unvoxel.worker import photo_tasks, view_tasks
from unvoxel.worker.events import load_torch, progress
from unvoxel.worker.mesh_arrays import chain_arrays, image_arrays, mesh_arrays, quads, with_members
from unvoxel.worker.serving import Tasks, Values

MOST_SWATCHES = 48


def upscale(request: Values, arrays: Values) -> Values:
    (result,) = baked([_unbaked(request, arrays)], _options(request), progress)
    return _mesh_reply(result, request) | image_arrays(result.surface)


def upscale_set(request: Values, arrays: Values) -> Values:
    """Requests to upscale, whose arrays are named "NUMBER.NAME", on the texture that the first asks for."""
    members, results = request["members"], []
    for number, member in enumerate(members):
        own = {key.partition(".")[2]: each for key, each in arrays.items() if key.startswith(f"{number}.")}
        with about(member["name"]):
            results.append(
                _unbaked(member, own, part(progress, number / len(members), (number + 1) / len(members)))
            )
    results = baked(results, _options(members[0]), progress)
    objects = {
        str(number): _mesh_reply(result, members[number]) | {"texture_name": "Atlas"}
        for number, result in enumerate(results)
    }
    return with_members("objects", objects) | image_arrays(results[0].surface)


def _unbaked(request: Values, arrays: Values, report: Progress = progress) -> Result:
    options = _options(request)
    blocks = _find_blocks(source_mesh(request, arrays), options, request)
    load_torch(options.device)
    from unvoxel.upscaling.pipeline import upscale_blocks

    return upscale_blocks(blocks, options, report)


def _mesh_reply(result: Result, request: Values) -> Values:
    assert result.blocks
    reply = chain_arrays(placed(result.mesh, np.array(request["to_object"])))
    return reply | {"grid": _grid(result.blocks), "notes": result.notes}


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
    "upscale_set": upscale_set,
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


def _grid(blocks: Blocks) -> Values:
    """What the panel shows of the blocks."""
    counts = np.bincount(blocks.labels[blocks.filled])
    commonest = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), MOST_SWATCHES)]
    return {
        "shape": blocks.labels.shape,
        "block_size": blocks.block_size,
        "colours": ["#" + bytes(colour).hex() for colour in blocks.palette.colours[commonest]],
    }
