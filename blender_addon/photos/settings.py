"""What a .blend file stores of photos: the list, each one's marks and preview, and the options."""

import json
from typing import Any

import bpy
from bpy import props

from ..handwork.rule import discard_image
from ..settings import PHOTO_OPTIONS, option_property

Marks = list[dict[str, Any]]  # For each object, the keyword arguments of the backend's Mark.


def photo_property(name: str) -> Any:
    return option_property(name, PHOTO_OPTIONS)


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
    height: photo_property("height")
    mirror: photo_property("mirror")


class Album(bpy.types.PropertyGroup):
    photos: props.CollectionProperty(type=Photo)
    index: props.IntProperty(name="Photo", options=set())
    collection: props.PointerProperty(type=bpy.types.Collection)  # Where the objects go.
    faces: photo_property("faces")
    auto_faces: props.BoolProperty(
        name="Automatic", description=PHOTO_OPTIONS["faces"]["help"], default=True, options=set()
    )
    photo_model: photo_property("photo_model")
    model: photo_property("model")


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


CLASSES = (Photo, Album)


def register() -> None:
    bpy.types.Scene.unvoxel_photos = props.PointerProperty(type=Album)


def unregister() -> None:
    del bpy.types.Scene.unvoxel_photos
