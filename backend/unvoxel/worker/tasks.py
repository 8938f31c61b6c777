"""What the add-on can ask for. Each task takes the request and its arrays, and returns the reply's values.

Torch is imported only by the tasks that run a network, so that importing a file or finding its grid is quick.
"""

from dataclasses import replace

import numpy as np

from unvoxel.blocks.grid import cropped
from unvoxel.blocks.model import Model
from unvoxel.blocks.to_mesh import block_mesh
from unvoxel.core.mesh import placed
from unvoxel.core.parts import Part, models_of, under_one_root
from unvoxel.core.transforms import affine, transformed
from unvoxel.doctor import report, sample_blocks
from unvoxel.formats.read import read_scene
from unvoxel.options import Options
from unvoxel.worker import photo_tasks, upscale_tasks, view_tasks
from unvoxel.worker.events import load_torch, progress
from unvoxel.worker.mesh_arrays import mesh_arrays, quads, with_members
from unvoxel.worker.serving import Tasks, Values


def import_file(request: Values, arrays: Values) -> Values:
    """A mesh for each model, and the parts that show them. The first part holds the others."""
    progress("Reading")
    scene = read_scene(request["path"], Options(block_size=request["size"], **request["options"]))
    scene = replace(scene, parts=_about_mirror(scene.parts))
    grids = {model: model.grids[0] for model in models_of(scene.parts)}
    numbers = {model: number for number, model in enumerate(grids)}
    meshes = {
        str(numbers[model]): mesh_arrays(placed(quads(block_mesh(grid)), grid.transform))
        for model, grid in grids.items()
    }
    parts = [
        _as_json(part.holding(part.model and numbers[part.model])) for part in under_one_root(scene.parts)
    ]
    first = next(iter(grids.values()))
    return with_members("objects", meshes) | {
        "parts": parts,
        "fit": first.fit,
        "notes": scene.notes + first.notes,
    }


def check(request: Values, arrays: Values) -> Values:
    """Takes a small model down the whole default path, which also compiles its kernels once and for all."""
    device = load_torch(upscale_tasks.options_of(request).device)
    cubes = block_mesh(sample_blocks())
    colours = cubes.palette.colours[cubes.labels, None].repeat(3, 1) / np.float32(255)
    arrays = {"vertices": cubes.vertices.astype(np.float64), "faces": cubes.faces, "colours": colours}
    upscale_tasks.upscale(
        request | {"materials": [], "notes": [], "to_object": np.eye(4), "fit": None}, arrays
    )
    return {"device": device}


def doctor(request: Values, arrays: Values) -> Values:
    return {"report": report()}


def _about_mirror(parts: list[Part[Model]]) -> list[Part[Model]]:
    """A lone symmetric model gets its pivot on its mirror, where Blender's X-mirror editing needs it.

    One with a full base may be a tile, which must keep to the grid of its kit.
    """
    if len(parts) > 1 or not parts[0].model or parts[0].poses is not None:
        return parts
    grid = cropped(parts[0].model.grids[0])
    if grid.filled[:, :, 0].all() or (grid.filled != grid.filled[::-1]).any():
        return parts
    middle = transformed(np.array([grid.labels.shape]) / 2, grid.transform)[0]
    shift = affine(np.eye(3), middle * (1, 0, 0))
    return [replace(parts[0], model=parts[0].model.moved(np.linalg.inv(shift)), transform=shift)]


def _as_json(part: Part) -> Values:
    return {
        name: each.tolist() if isinstance(each, np.ndarray) else each for name, each in vars(part).items()
    }


TASKS: Tasks = {
    "upscale": upscale_tasks.upscale,
    "upscale_set": upscale_tasks.upscale_set,
    "detect": upscale_tasks.detect,
    "import": import_file,
    "cut_out": photo_tasks.cut_out,
    "photo": photo_tasks.photo,
    "read_views": view_tasks.read_views,
    "views": view_tasks.views,
    "check": check,
    "doctor": doctor,
}
