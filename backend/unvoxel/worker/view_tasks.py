"""The add-on's From Views tasks. Torch is imported only once the drawings have been read."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from unvoxel.core.errors import UnvoxelError
from unvoxel.drawings.layout.files import Reading, read_files
from unvoxel.drawings.layout.scene import Placed, arranged, read_images
from unvoxel.drawings.layout.sheet import Sheet
from unvoxel.drawings.options import ViewOptions
from unvoxel.drawings.picks import Pick
from unvoxel.drawings.pipeline import make_object, page_reader
from unvoxel.drawings.preview import board, thumbnail
from unvoxel.pictures.picture import picture_of
from unvoxel.worker.events import load_torch, progress
from unvoxel.worker.mesh_arrays import mesh_arrays, quads
from unvoxel.worker.photo_tasks import icon_of, jpeg_of, mark_of
from unvoxel.worker.serving import Values


def read_views(request: Values, arrays: Values) -> Values:
    """What was read, with a picture to correct each view on."""
    reading, _ = _read(request, arrays)
    return _shown(reading) | {f"{view}.board": jpeg_of(board(reading, view)) for view in reading.pages}


def views(request: Values, arrays: Values) -> Values:
    """What was read and, unless that has a `problem`, the mesh and its place."""
    reading, sheet = _read(request, arrays)
    if sheet is None:
        return _shown(reading)
    options = ViewOptions(**request["options"])
    load_torch(options.device)
    result = make_object(sheet, options, progress)
    mesh = mesh_arrays(quads(result.surface) if result.blocks else result.surface)
    return _shown(reading) | mesh | {"matrix": result.transform.tolist(), "notes": result.notes}


def _read(request: Values, arrays: Values) -> tuple[Reading, Sheet | None]:
    """From `paths` by view, or from `empties`, which name their pixels' arrays."""
    progress("Reading the drawings")
    read = page_reader(ViewOptions(**request["options"]), progress)
    picks = {view: Pick(**each | {"mark": mark_of(each["mark"])}) for view, each in request["picks"].items()}
    laid_out: Callable[[Reading], Sheet] = Reading.sheet
    if empties := request["empties"]:
        pictures = {name: picture_of(arrays[name]) for name in {each["image"] for each in empties}}
        images = [
            Placed(
                each["name"],
                each["view"],
                pictures[each["image"]],
                *(np.array(each[key]) for key in ("page", "facing", "origin")),
            )
            for each in empties
        ]
        reading, laid_out = read_images(images, picks, read), partial(arranged, images)
    else:
        reading = read_files({view: Path(path) for view, path in request["paths"].items()}, picks, read)
    try:
        return reading, None if reading.problem else laid_out(reading)
    except UnvoxelError as error:
        reading.problem = str(error)
        return reading, None


def _shown(reading: Reading) -> Values:
    views = {
        view: {"size": page.picture.size, "flip": False, "turn": 0} for view, page in reading.pages.items()
    }
    icons = {}
    for view, choice in reading.choices.items():
        views[view] |= {"flip": choice.flip, "turn": choice.turn}
        icons[f"{view}.icon"] = icon_of(thumbnail(choice.posed))
    return icons | {"views": views, "problem": reading.problem, "notes": reading.notes}
