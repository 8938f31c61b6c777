"""Brings voxel files into the scene as blocky meshes."""

from pathlib import Path

import bpy
from mathutils import Vector

from .. import session
from ..errors import UnvoxelError
from ..process.runner import Reply, Steps
from ..scene import meshes
from ..scene.sources import FIT_KEY
from . import backend
from .deliver import deliver, where
from .drafts import Draft


def import_files(paths: list[Path], block_size: float, frame: int) -> Steps:
    place, cursor = where(), bpy.context.scene.cursor.location.copy()

    def steps() -> Steps:
        done, problems = [], []
        for path in paths:
            request = {"task": "import", "path": str(path), "size": block_size, "options": {"frame": frame}}
            try:
                done.append((path.stem, (yield from backend.ask(path.name, request))))
            except UnvoxelError as error:
                problems.append(str(error))
        if done:
            yield from deliver(lambda: _place_all(done, cursor), place)
        if problems:
            raise UnvoxelError("\n".join(dict.fromkeys(problems)))

    return steps()


def _place_all(done: list[tuple[str, Reply]], cursor: Vector) -> None:
    layer = bpy.context.view_layer
    for obj in list(layer.objects.selected):
        obj.select_set(False)
    collection = layer.active_layer_collection.collection
    for name, reply in done:
        obj = bpy.data.objects.new(name, Draft(name, reply).finish())
        meshes.add_materials(obj.data, reply)
        obj.data.shade_flat()
        obj[FIT_KEY] = reply.values["fit"]
        obj.location = cursor
        collection.objects.link(obj)
        obj.select_set(True)
        layer.objects.active = obj
        for note in reply.values["notes"]:
            session.say("WARNING", f"{name}: {note}")
    meshes.show_colours(obj)
