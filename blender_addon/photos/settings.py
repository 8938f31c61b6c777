"""What a .blend file stores of photos: the list, each one's marks and preview, and the options."""

import json
from typing import Any

import bpy
from bpy import props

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

    @property
    def marks(self) -> Marks:
        return json.loads(self.stored_marks)

    def discard_preview(self) -> None:
        if self.preview and self.preview.users <= 1:
            bpy.data.images.remove(self.preview)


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

    @property
    def active(self) -> Photo | None:
        return self.photos[self.index] if 0 <= self.index < len(self.photos) else None

    def find(self, key: str) -> Photo | None:
        return next((photo for photo in self.photos if photo.key == key), None)

    def chosen(self) -> list[Photo]:
        """The ticked photos. Making unticks them, so with none it is the highlighted one, once more."""
        return [photo for photo in self.photos if photo.use] or [self.active] * bool(self.active)


def album() -> Album:
    return bpy.context.scene.unvoxel_photos


CLASSES = (Photo, Album)


def register() -> None:
    bpy.types.Scene.unvoxel_photos = props.PointerProperty(type=Album)


def unregister() -> None:
    del bpy.types.Scene.unvoxel_photos
