"""File > Import, and files dropped on the viewport."""

from pathlib import Path

import bpy
from bpy import props

from ..process.runner import Steps
from ..settings import option_property
from ..tasks.import_files import import_files
from .task_operator import TaskOperator

EXTENSIONS = (".vox", ".qb", ".binvox")


class UNVOXEL_OT_import_voxels(TaskOperator, bpy.types.Operator):
    """Import MagicaVoxel, Qubicle or binvox files as blocks, ready to upscale"""

    bl_idname = "unvoxel.import_voxels"
    bl_label = "Import Voxels"

    filepath: props.StringProperty(subtype="FILE_PATH", options={"HIDDEN", "SKIP_SAVE"})
    directory: props.StringProperty(subtype="DIR_PATH", options={"HIDDEN", "SKIP_SAVE"})
    files: props.CollectionProperty(type=bpy.types.OperatorFileListElement, options={"HIDDEN", "SKIP_SAVE"})
    filter_glob: props.StringProperty(default=";".join(f"*{each}" for each in EXTENSIONS), options={"HIDDEN"})
    block_size: props.FloatProperty(
        name="Block Size", description="Side of one block in the scene", default=0.1, min=1e-6, unit="LENGTH"
    )
    frame: option_property("frame")

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        self.wait = False
        if self.filepath or self.files:  # Dropped.
            return self.execute(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def steps(self, context: bpy.types.Context) -> Steps:
        names = [str(Path(self.directory, file.name)) for file in self.files if file.name] or [self.filepath]
        paths = [Path(bpy.path.abspath(name)).absolute() for name in names]
        return import_files(paths, self.block_size, self.frame)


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
