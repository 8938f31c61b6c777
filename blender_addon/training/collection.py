"""Reads a collection as models to learn from, one at a time."""

import contextlib
from collections.abc import Iterator

import bpy
import numpy as np

from ..scene.images import file_of
from ..scene.looks import Look, read_look
from ..scene.sources import Reader, Source, can_have_faces


def models_in(collection: bpy.types.Collection) -> list[list[bpy.types.Object]]:
    """Each topmost object, then its descendants in the collection that renders show."""
    members = set(collection.all_objects)
    models: dict[bpy.types.Object, list[bpy.types.Object]] = {}
    for obj in sorted(members, key=lambda each: each.name):
        if can_have_faces(obj) and not obj.hide_render:
            top, ancestor = obj, obj.parent
            while ancestor:
                top, ancestor = ancestor if ancestor in members else top, ancestor.parent
            models.setdefault(top, [top]).extend([obj] if obj != top else [])
    return list(models.values())


def read_model(objects: list[bpy.types.Object], coloured: bool) -> Source:
    """With its proportions as in the scene, but along its own axes, however it has been turned."""
    with _evaluated(objects):
        reader = _ModelReader(objects, coloured)
    if objects[0].hide_render:  # It only holds the others.
        reader.placed[objects[0]] = []
    source = reader.source(objects, lock_selected=False)
    to_object = np.array(source.description["to_object"])
    stretch = np.linalg.norm(np.array(reader.matrices[objects[0]])[:3, :3] @ to_object[:3, :3], axis=0)
    source.description["to_upright"] = np.diag([*stretch, 1]).tolist()
    return source


class _ModelReader(Reader):
    is_rigged = False

    def __init__(self, objects: list[bpy.types.Object], coloured: bool) -> None:
        self.coloured = coloured
        super().__init__(objects)

    def read_look(self, material: bpy.types.Material | None) -> Look:
        """Leaves image files for the worker to decode, which would stall Blender and fill its memory."""
        if not self.coloured:
            return Look()
        look = read_look(material)
        if look.needs_baking or not (look.image and (file := file_of(look.image))):
            return super().read_look(material)
        self.textures[look] = np.frombuffer(file, np.uint8)
        return look


@contextlib.contextmanager
def _evaluated(objects: list[bpy.types.Object]) -> Iterator[None]:
    """Blender evaluates no hidden or excluded collection, so its objects visit a scene of their own."""
    if all(obj.visible_get() for obj in objects):
        yield
        return
    scene = bpy.data.scenes.new("Unvoxel")
    try:
        scene.frame_current = bpy.context.scene.frame_current
        for obj in objects:
            scene.collection.objects.link(obj)
        with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
            scene.view_layers[0].update()
            yield
    finally:
        bpy.data.scenes.remove(scene)
