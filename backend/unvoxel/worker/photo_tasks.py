"""The add-on's photo tasks. As in `tasks`, torch is imported only when one of them runs."""

import io
from pathlib import Path

import numpy as np
from PIL import Image

from unvoxel.core.mesh import placed
from unvoxel.photo.options import PhotoOptions
from unvoxel.pictures.cutout import Cutout, EmptyCutoutError
from unvoxel.pictures.marks import Mark
from unvoxel.pictures.picture import Picture, read_picture
from unvoxel.worker.events import load_torch, progress
from unvoxel.worker.mesh_arrays import mesh_arrays, quads, with_members
from unvoxel.worker.serving import Values

_PREVIEW, _THUMBNAIL = 1024, 256
_BACKDROP = np.array([20, 40, 90], np.uint8)  # Laid over all that is not cut out.


def cut_out(request: Values, arrays: Values) -> Values:
    """A preview of the cut-outs. If one is empty the photo is still shown, so that it can be marked."""
    picture, masks, problem = _picture(request, arrays), [], ""
    try:
        masks = [cutout.mask for cutout in _cutouts(picture, request)]
    except EmptyCutoutError as error:
        problem = str(error)
    shown = np.logical_or.reduce([np.zeros(picture.pixels.shape[:2], bool), *masks])
    preview = Image.fromarray(np.where(shown[..., None], picture.pixels, picture.pixels // 3 + _BACKDROP))
    preview.thumbnail((_PREVIEW, _PREVIEW))
    jpeg = io.BytesIO()
    preview.save(jpeg, "JPEG", quality=88)
    preview.thumbnail((_THUMBNAIL, _THUMBNAIL))
    return {
        "preview": np.frombuffer(jpeg.getvalue(), np.uint8),
        "thumbnail": np.array(preview.convert("RGBA"))[::-1],  # Bottom row first, as Blender keeps it.
        "size": picture.size,
        "problem": problem,
    }


def photo(request: Values, arrays: Values) -> Values:
    """Each object's mesh at its final size, with arrays named "NUMBER.NAME", and where it stands."""
    cutouts = _cutouts(_picture(request, arrays), request)
    from unvoxel.photo.pipeline import make_objects

    options, objects = PhotoOptions(**request["options"]), {}
    for number, result in enumerate(make_objects(cutouts, options, progress)):
        scale = result.transform[2, 2]
        surface = quads(result.surface) if options.blocks else result.surface
        mesh = mesh_arrays(placed(surface, np.diag([scale, scale, scale, 1])))
        matrix = result.transform / [scale, scale, scale, 1]
        objects[str(number)] = mesh | {"matrix": matrix.tolist(), "notes": result.notes}
    return with_members("objects", objects)


def _picture(request: Values, arrays: Values) -> Picture:
    """From the path, or from the bytes of an image that is packed in the .blend file."""
    progress("Reading the photo")
    return read_picture(arrays["packed"].tobytes() if "packed" in arrays else Path(request["path"]))


def _cutouts(picture: Picture, request: Values) -> list[Cutout]:
    options = PhotoOptions(**request["options"])
    load_torch(options.device)
    from unvoxel.photo.pipeline import pretrained_for
    from unvoxel.pictures import cut

    marks = [Mark(**{name: tuple(value) for name, value in mark.items()}) for mark in request["marks"]]
    return cut.cut_out(picture, marks, pretrained_for(options, progress))
