"""What was last read, for the panel to show. It is quick to read again, so no .blend file stores it."""

from dataclasses import dataclass, field
from typing import Any

import bpy
import bpy.utils.previews
import numpy as np

from ..process.runner import Reply
from ..scene import images


@dataclass
class _Last:
    inputs: object = None  # What it was read from.
    views: dict[str, dict[str, Any]] = field(default_factory=dict)  # Each one's size, flip and turn.
    icons: Any = None


_last = _Last()


def remember(inputs: object, reply: Reply) -> None:
    _last.inputs, _last.views = inputs, reply.values["views"]
    _last.icons.clear()
    for view in _last.views:
        if (pixels := reply.arrays.pop(f"{view}.icon", None)) is not None:
            icon = _last.icons.new(view)
            icon.image_size = pixels.shape[1::-1]
            icon.image_pixels.foreach_set(pixels.ravel().view(np.int32))
        if old := board_of(view):
            bpy.data.images.remove(old)
        if (jpeg := reply.arrays.get(f"{view}.board")) is not None:
            images.packed_image(_board_name(view), jpeg.tobytes(), "jpg")


def views_of(inputs: object) -> dict[str, dict[str, Any]]:
    """Empty unless it is these inputs that were read."""
    return _last.views if inputs == _last.inputs else {}


def icon_of(view: str) -> int | None:
    """None if the view has no figure."""
    return _last.icons[view].icon_id if view in _last.icons else None


def board_of(view: str) -> bpy.types.Image | None:
    return bpy.data.images.get((_board_name(view), None))


def _board_name(view: str) -> str:
    return f".Unvoxel {view} view"


def register() -> None:
    _last.inputs, _last.icons = None, bpy.utils.previews.new()


def unregister() -> None:
    bpy.utils.previews.remove(_last.icons)
