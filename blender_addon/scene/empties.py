"""Reference-image empties: the pixels that they show, and where those hang in the scene."""

from typing import Any

import bpy
import numpy as np

from ..errors import UnvoxelError
from .looks import read_pixels

MOST = 6  # One from each side.
MAX_PIXELS = 50_000_000
_SIDES = (("Left", "Side"), ("Front", "Back"), ("Bottom", "Top"))  # By axis, seen from its low or high end.


def shows_image(obj: bpy.types.Object | None) -> bool:
    return bool(obj and obj.type == "EMPTY" and obj.empty_display_type == "IMAGE" and obj.data)


def selected_empties(context: bpy.types.Context) -> list[bpy.types.Object]:
    return sorted(filter(shows_image, context.view_layer.objects.selected), key=lambda obj: obj.name)


def views_of(empties: list[bpy.types.Object]) -> dict[str, bpy.types.Object]:
    """By the view that each shows. Of two that are nearest to the same, the second gets a number."""
    views: dict[str, bpy.types.Object] = {}
    for empty in empties:
        view = _view_of(empty).lower()
        views[f"{view} {len(views) + 1}" if view in views else view] = empty
    return views


def _view_of(empty: bpy.types.Object) -> str:
    facing = _facing(empty)
    axis = abs(facing).argmax()
    return _SIDES[axis][int(facing[axis] > 0)]


def read_empties(empties: list[bpy.types.Object]) -> tuple[list[dict[str, Any]], dict[str, np.ndarray]]:
    """Each one's description for the backend, and the arrays of pixels that those name."""
    if len(empties) > MOST:
        raise UnvoxelError(f"{len(empties)} images are selected. Select one for each view of one object.")
    bpy.context.view_layer.update()
    images = {image: f"image{number}" for number, image in enumerate({obj.data: 0 for obj in empties})}
    arrays = {name: _pixels(image) for image, name in images.items()}
    named = views_of(empties).items()
    return [_described(obj) | {"view": view, "image": images[obj.data]} for view, obj in named], arrays


def _pixels(image: bpy.types.Image) -> np.ndarray:
    """Blender's own, so that any format, unsaved paint and a photo's turn are as the artist sees them."""
    width, height = image.size
    if not width * height:
        raise UnvoxelError(
            f'The image "{image.name}" is missing. Try File > External Data > Find Missing Files.'
        )
    if width * height > MAX_PIXELS:
        raise UnvoxelError(
            f'The image "{image.name}" has over {MAX_PIXELS // 10**6} megapixels. Scale it down.'
        )
    return read_pixels(image)


def _described(empty: bpy.types.Object) -> dict[str, Any]:
    matrix, sides = np.array(empty.matrix_world), np.multiply(empty.data.size, empty.data.display_aspect)
    right, up = (matrix[:3, :2] * sides * empty.empty_display_size / sides.max()).T
    (x, y), origin = empty.empty_image_offset, matrix[:3, 3]
    return {
        "name": empty.name,
        "page": np.stack([origin + x * right + (y + 1) * up, -up, right]).tolist(),
        "facing": _facing(empty).tolist(),
        "origin": origin.tolist(),
    }


def _facing(empty: bpy.types.Object) -> np.ndarray:
    """(3,) towards the side from which it is meant to be seen. A flip by scale leaves that as it is."""
    return np.array(empty.matrix_world)[:3, 2] * (-1 if empty.empty_image_side == "BACK" else 1)
