"""Set Up, the folded panel that looks after the backend, and the add-on's preferences."""

import bpy

from .. import session
from ..jobs.asking import is_usable
from ..preferences import Preferences, preferences
from ..process.environment import State
from ..sidebar import widgets
from ..sidebar.panels import Folded, JobPanel, draw_job
from .tasks import can_fetch


class UNVOXEL_PT_set_up(JobPanel, bpy.types.Panel):
    bl_label = "Welcome"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return not is_usable()

    def draw_idle(self, layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
        _draw_set_up(layout, context)


class UNVOXEL_PT_backend(JobPanel, Folded, bpy.types.Panel):
    bl_label = "Backend"
    bl_order = 100

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return True

    def draw_idle(self, layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
        layout.prop(preferences(), "device")
        _draw_buttons(layout.column(align=True))


class UNVOXEL_AP_preferences(Preferences, bpy.types.AddonPreferences):
    def draw(self, context: bpy.types.Context) -> None:
        layout = self.layout
        if session.runner.busy:
            draw_job(layout, context)
        elif is_usable():
            layout.label(text="Ready. Press N in the 3D Viewport and open the Unvoxel tab.", icon="CHECKMARK")
        else:
            _draw_set_up(layout, context)
        for message in session.messages:
            widgets.draw_message(layout, context, message.level, message.text)
        header, body = layout.panel("unvoxel_backend", default_closed=True)
        header.label(text="Backend")
        if body:
            _draw_buttons(body.row())
            body.use_property_split = True
            for name in Preferences.__annotations__:
                body.prop(self, name)


def _draw_buttons(layout: bpy.types.UILayout) -> None:
    layout.operator("unvoxel.free_memory", icon="MEMORY")
    layout.operator("unvoxel.diagnostics", icon="COPYDOWN")
    layout.operator("unvoxel.repair", icon="TOOL_SETTINGS")
    layout.operator("unvoxel.remove", icon="TRASH")


def _draw_set_up(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    chosen = preferences()
    build = chosen.torch_build
    size = f"{build.megabytes / 1000:g} GB" if build.megabytes >= 1000 else f"{build.megabytes} MB"
    again = chosen.environment.state() is State.NEEDS_DOWNLOAD
    opening = "This version or device needs a new set-up." if again else "Unvoxel needs a one-time set-up."
    source = "It installs from your Wheels Folder."
    if not chosen.wheels_folder:
        source = f"It downloads about {size}, to run on {build.device}."
    widgets.draw_text(layout, context, f"{opening} {source}")
    if not can_fetch():
        layout.prop(context.preferences.system, "use_online_access")
    column = layout.column()
    column.enabled = can_fetch()
    widgets.draw_main_button(column, "unvoxel.set_up", "IMPORT")
