"""What a .blend file stores of photos: the list, each one's marks and preview, and the options."""

import json
from typing import Any

import bpy
from bpy import props

from ..handwork.rule import discard_image
from ..options import PHOTOS, with_options

Marks = list[dict[str, Any]]  # For each object, the keyword arguments of the backend's Mark.
OF_EACH_PHOTO = {name: PHOTOS[name] for name in ("height", "mirror")}


@with_options(OF_EACH_PHOTO)
class Photo(bpy.types.PropertyGroup):
    key: props.StringProperty()  # Finds it again after an undo, or after the list has changed.
    path: props.StringProperty()
    packed: props.PointerProperty(type=bpy.types.Image)  # In place of the file, if it came from an empty.
    preview: props.PointerProperty(type=bpy.types.Image)
    size: props.IntVectorProperty(size=2)
    stored_marks: props.StringProperty(default="[]")
    use: props.BoolProperty(
        name="Make", description="Include this photo in Make Objects", default=True, options=set()
    )


@with_options(PHOTOS, but=(*OF_EACH_PHOTO, "blocks"))  # Which is a button.
class Album(bpy.types.PropertyGroup):
    photos: props.CollectionProperty(type=Photo)
    index: props.IntProperty(name="Photo", options=set())
    collection: props.PointerProperty(type=bpy.types.Collection)  # Where the objects go.


def album() -> Album:
    return bpy.context.scene.unvoxel_photos


def active_photo() -> Photo | None:
    photos, index = album().photos, album().index
    return photos[index] if 0 <= index < len(photos) else None


def find_photo(key: str) -> Photo | None:
    return next((photo for photo in album().photos if photo.key == key), None)


def chosen_photos() -> list[Photo]:
    """The ticked photos. Making unticks them, so with none it is the highlighted one, once more."""
    active = active_photo()
    return [photo for photo in album().photos if photo.use] or ([active] if active else [])


def marks_of(photo: Photo) -> Marks:
    return json.loads(photo.stored_marks)


def discard_preview(photo: Photo) -> None:
    if preview := photo.preview:
        photo.preview = None
        discard_image(preview)


POINTERS = [(bpy.types.Scene, "unvoxel_photos", Album)]
