"""File > Import, and files dropped on the viewport."""

import bpy
from bpy import props

from ..process.runner import Steps
from ..settings import option_property
from ..tasks.import_files import import_files
from .file_operator import FileOperator, file_filter

EXTENSIONS = (".vox", ".qb", ".binvox")


class UNVOXEL_OT_import_voxels(FileOperator, bpy.types.Operator):
    """Import MagicaVoxel, Qubicle or binvox files as blocks, ready to upscale"""

    bl_idname = "unvoxel.import_voxels"
    bl_label = "Import Voxels"

    filter_glob: file_filter(EXTENSIONS)
    block_size: props.FloatProperty(
        name="Block Size", description="Side of one block in the scene", default=0.1, min=1e-6, unit="LENGTH"
    )
    frame: option_property("frame")

    def steps(self, context: bpy.types.Context) -> Steps:
        return import_files(self.chosen_paths(), self.block_size, self.frame)


class UNVOXEL_FH_voxels(bpy.types.FileHandler):
    bl_label = "Voxels"
    bl_import_operator = UNVOXEL_OT_import_voxels.bl_idname
    bl_file_extensions = ";".join(EXTENSIONS)

    @classmethod
    def poll_drop(cls, context: bpy.types.Context) -> bool:
        return context.area is not None and context.area.type in ("VIEW_3D", "OUTLINER")


def _menu_item(menu: bpy.types.Menu, context: bpy.types.Context) -> None:
    menu.layout.operator(UNVOXEL_OT_import_voxels.bl_idname, text=f"Voxels ({'/'.join(EXTENSIONS)})")


CLASSES = (UNVOXEL_OT_import_voxels, UNVOXEL_FH_voxels)


def register() -> None:
    bpy.types.TOPBAR_MT_file_import.append(_menu_item)


def unregister() -> None:
    bpy.types.TOPBAR_MT_file_import.remove(_menu_item)
