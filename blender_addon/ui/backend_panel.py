"""The folded panel that looks after the backend."""

import bpy

from ..preferences import preferences
from .status import Sidebar


def draw_buttons(layout: bpy.types.UILayout) -> None:
    layout.operator("unvoxel.free_memory", icon="MEMORY")
    layout.operator("unvoxel.diagnostics", icon="COPYDOWN")
    layout.operator("unvoxel.repair", icon="TOOL_SETTINGS")
    layout.operator("unvoxel.remove", icon="TRASH")


class UNVOXEL_PT_backend(Sidebar, bpy.types.Panel):
    bl_label = "Backend"
    bl_options = {"DEFAULT_CLOSED"}
    bl_order = 100

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.prop(preferences(), "device")
        draw_buttons(self.layout.column(align=True))


CLASSES = (UNVOXEL_PT_backend,)
