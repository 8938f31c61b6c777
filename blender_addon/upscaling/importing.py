"""Brings voxel files into the scene as blocky meshes, from File > Import or dropped on the viewport."""

from functools import partial
from pathlib import Path

import bpy
from bpy import props
from mathutils import Vector

from .. import session
from ..jobs.operators import Dropped, FileOperator, file_filter
from ..jobs.orders import Done, Order, fulfil
from ..options import UPSCALING, option_property
from ..process.runner import Steps
from ..scene import meshes
from ..scene.objects import select_only
from ..scene.sources import FIT_KEY

EXTENSIONS = (".vox", ".qb", ".binvox")


class UNVOXEL_OT_import_voxels(FileOperator, bpy.types.Operator):
    """Import MagicaVoxel, Qubicle or binvox files as blocks, ready to upscale"""

    bl_idname = "unvoxel.import_voxels"
    bl_label = "Import Voxels"

    filter_glob: file_filter(EXTENSIONS)
    block_size: props.FloatProperty(
        name="Block Size", description="Side of one block in the scene", default=0.1, min=1e-6, unit="LENGTH"
    )
    frame: option_property(UPSCALING["frame"])

    def steps(self, context: bpy.types.Context) -> Steps:
        request = {"task": "import", "size": self.block_size, "options": {"frame": self.frame}}
        orders = [Order(path.name, request | {"path": str(path)}) for path in self.chosen_paths()]
        return fulfil(orders, partial(_place_all, context.scene.cursor.location.copy()))


def _place_all(cursor: Vector, done: list[Done]) -> None:
    made = []
    for each in done:
        obj = each.drafts[0].as_object(Path(each.order.name).stem)
        obj.data.shade_flat()
        obj[FIT_KEY], obj.location = each.reply.values["fit"], cursor
        bpy.context.view_layer.active_layer_collection.collection.objects.link(obj)
        made.append(obj)
        for note in each.reply.values["notes"]:
            session.say("WARNING", f"{obj.name}: {note}")
    select_only(made[::-1])
    meshes.show_colours(obj)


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
