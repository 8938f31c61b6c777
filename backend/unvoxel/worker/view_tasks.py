"""The add-on's From Views task. Torch is imported only once the drawings have been read."""

from pathlib import Path

import numpy as np

from unvoxel.core.files import about
from unvoxel.drawings.options import ViewOptions
from unvoxel.drawings.reading.figure import Figure, find_figure
from unvoxel.drawings.reading.files import read_sheet
from unvoxel.drawings.reading.scene import Placed, arranged
from unvoxel.drawings.reading.sheet import Sheet
from unvoxel.pictures.picture import picture_of
from unvoxel.worker.events import load_torch, progress
from unvoxel.worker.mesh_arrays import mesh_arrays
from unvoxel.worker.serving import Values


def views(request: Values, arrays: Values) -> Values:
    """The mesh and its place, from `paths` by view or from `empties`, which name their pixels' arrays."""
    options = ViewOptions(**request["options"])
    progress("Reading the drawings")
    if request["empties"]:
        sheet = _sheet_of(request["empties"], arrays, options.holes)
    else:
        sheet = read_sheet({view: Path(path) for view, path in request["paths"].items()}, options.holes)
    load_torch(options.device)
    from unvoxel.drawings.pipeline import make_object

    result = make_object(sheet, options, progress)
    return mesh_arrays(result.surface) | {
        "matrix": result.transform.tolist(),
        "overlap": min(result.outline_ious[each.view] for each in sheet.outlines.values()),
        "notes": result.notes,
    }


def _sheet_of(empties: list[Values], arrays: Values, holes: str | None) -> Sheet:
    figures: dict[str, Figure] = {}
    images, placed = [each["image"] for each in empties], []
    for empty, image in zip(empties, images, strict=True):
        if image not in figures:
            with about(empty["name"]):
                figures[image] = find_figure(picture_of(arrays[image]), holes)
        page, facing, origin = (np.array(empty[key]) for key in ("page", "facing", "origin"))
        placed.append(Placed(empty["name"], figures[image], page, facing, origin, images.count(image) > 1))
    return arranged(placed)
