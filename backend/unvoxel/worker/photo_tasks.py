"""The add-on's photo tasks. As in `tasks`, torch is imported only when one of them runs."""

import io
from pathlib import Path

import numpy as np
from PIL import Image

from unvoxel.core.mesh import placed
from unvoxel.photo.options import PhotoOptions
from unvoxel.pictures.cutout import Cutout, EmptyCutoutError, lit
from unvoxel.pictures.marks import Mark
from unvoxel.pictures.picture import Picture, read_picture
from unvoxel.worker.events import load_torch, progress
from unvoxel.worker.mesh_arrays import mesh_arrays, quads, with_members
from unvoxel.worker.serving import Values

_PREVIEW, _THUMBNAIL = 1024, 256


def cut_out(request: Values, arrays: Values) -> Values:
    """A preview of the cut-outs. If one is empty the photo is still shown, so that it can be marked."""
    picture, masks, problem = _picture(request, arrays), [], ""
    try:
        masks = [cutout.mask for cutout in _cutouts(picture, request)]
    except EmptyCutoutError as error:
        problem = str(error)
    shown = np.logical_or.reduce([np.zeros(picture.pixels.shape[:2], bool), *masks])
    preview = Image.fromarray(lit(picture.pixels, shown))
    preview.thumbnail((_PREVIEW, _PREVIEW))
    jpeg = jpeg_of(preview)
    preview.thumbnail((_THUMBNAIL, _THUMBNAIL))
    return {"preview": jpeg, "thumbnail": icon_of(preview), "size": picture.size, "problem": problem}


def jpeg_of(image: Image.Image) -> np.ndarray:
    jpeg = io.BytesIO()
    image.save(jpeg, "JPEG", quality=88)
    return np.frombuffer(jpeg.getvalue(), np.uint8)


def icon_of(image: Image.Image) -> np.ndarray:
    """(H, W, 4) with the bottom row first, as Blender keeps it."""
    return np.array(image.convert("RGBA"))[::-1]


def mark_of(values: Values) -> Mark:
    return Mark(**{name: tuple(value) for name, value in values.items()})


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

    marks = [mark_of(mark) for mark in request["marks"]]
    return cut.cut_out(picture, marks, pretrained_for(options, progress))
