"""Brings voxel files into the scene as blocky meshes, from File > Import or dropped on the viewport."""

from functools import partial
from pathlib import Path

import bpy
from bpy import props
from mathutils import Matrix, Vector

from .. import session
from ..jobs.operators import Dropped, FileOperator, file_filter
from ..jobs.orders import Done, Order, fulfil
from ..options import UPSCALING, option_property
from ..process.runner import Steps
from ..scene import frames, meshes
from ..scene.objects import select_only
from ..scene.sources import FIT_KEY
from ..until_set import until_set
from .company import Objects

EXTENSIONS = (".vox", ".qb", ".binvox")


class UNVOXEL_OT_import_voxels(FileOperator, bpy.types.Operator):
    """Import MagicaVoxel, Qubicle or binvox files as blocks, ready to upscale"""

    bl_idname = "unvoxel.import_voxels"
    bl_label = "Import Voxels"

    filter_glob: file_filter(EXTENSIONS)
    block_size: props.FloatProperty(
        name="Block Size", description="Side of one block in the scene", default=0.1, min=1e-6, unit="LENGTH"
    )
    merge: option_property(UPSCALING["merge"])
    all_frames: props.BoolProperty(
        name="All Frames", description="Play an animated file on the timeline", **until_set("frame")
    )
    frame: props.IntProperty(
        name="Frame", description=UPSCALING["frame"]["help"], min=0, options={"SKIP_SAVE"}
    )
    frame_rate: option_property(UPSCALING["frame_rate"])

    def steps(self, context: bpy.types.Context) -> Steps:
        options = {"frame": None if self.all_frames else self.frame, "merge": self.merge}
        request = {"task": "import", "size": self.block_size, "options": options}
        orders = [Order(path.name, request | {"path": str(path)}) for path in self.chosen_paths()]
        return fulfil(orders, partial(_place_all, context.scene.cursor.location.copy(), self.frame_rate))


def _place_all(cursor: Vector, frame_rate: float, done: list[Done]) -> None:
    made: Objects = []
    for each in done:
        name = Path(each.order.name).stem
        objects = _objects_of(name, each, frame_rate)
        objects[0].location += cursor
        made = objects + made
        for note in each.reply.values["notes"]:
            session.say("WARNING", f"{objects[0].name}: {note}")
    select_only(made)
    meshes.show_colours(next(obj for obj in made if obj.data))


def _objects_of(name: str, done: Done, frame_rate: float) -> Objects:
    """The first has the file's name, and holds the others. Instances share their mesh."""
    parts = done.reply.values["parts"]
    objects: Objects = []
    built: dict[int, bpy.types.Mesh] = {}
    for part in parts:
        own, model = " ".join(part["name"].split()) or name, part["model"]
        if model is None or model in built:
            obj = bpy.data.objects.new(own, built.get(model))
        else:
            obj = done.drafts[model].as_object(own)
            obj.data.shade_flat()
            built[model] = obj.data
        obj.parent = None if part["parent"] is None else objects[part["parent"]]
        obj.matrix_basis = Matrix(part["transform"])
        if model is None:
            obj[frames.GROUP_KEY], obj.empty_display_size = True, 4 * done.order.request["size"]
        else:
            obj[FIT_KEY] = done.reply.values["fit"]
        if part["shown"]:
            obj[frames.FRAME_KEY] = True
        bpy.context.view_layer.active_layer_collection.collection.objects.link(obj)
        objects.append(obj)
    frames.animate(name, dict(zip(objects, parts, strict=True)), frame_rate)
    return objects


class UNVOXEL_FH_voxels(Dropped, bpy.types.FileHandler):
    bl_label = "Voxels"
    bl_import_operator = UNVOXEL_OT_import_voxels.bl_idname
    bl_file_extensions = ";".join(EXTENSIONS)


def _menu_item(menu: bpy.types.Menu, context: bpy.types.Context) -> None:
    menu.layout.operator(UNVOXEL_OT_import_voxels.bl_idname, text=f"Voxels ({'/'.join(EXTENSIONS)})")


def register() -> None:
    bpy.types.TOPBAR_MT_file_import.append(_menu_item)


def unregister() -> None:
    bpy.types.TOPBAR_MT_file_import.remove(_menu_item)
