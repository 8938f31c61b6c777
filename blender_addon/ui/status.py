"""What every panel shows in the same way: set-up, progress and messages."""

import blf
import bpy

from .. import session
from ..preferences import preferences
from ..process.environment import State
from ..process.runner import SILENCE_TO_WARN, Runner, Status
from ..tasks import backend

ICONS = {"INFO": "CHECKMARK", "WARNING": "INFO", "ERROR": "ERROR"}


class Sidebar:
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Unvoxel"


def draw_until_ready(layout: bpy.types.UILayout, context: bpy.types.Context) -> bool:
    """Draws the running job, or else the Set Up button if that is needed. True if there was neither."""
    if session.runner.busy:
        _draw_job(layout, context)
    elif not backend.is_usable():
        _draw_set_up(layout, context)
    else:
        return True
    return False


def draw_folded(layout: bpy.types.UILayout, runner: Runner, messages: list[session.Message]) -> None:
    """For a panel's header, which shows even while the panel is folded."""
    if runner.busy:
        layout.label(text=f"{runner.status.fraction:.0%}  ")
    elif messages:
        layout.label(text="  ", icon=ICONS[max((each.level for each in messages), key=list(ICONS).index)])


def draw_messages(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    for message in session.messages:
        draw_message(layout, context, message)


def draw_message(layout: bpy.types.UILayout, context: bpy.types.Context, message: session.Message) -> None:
    column = layout.column()
    column.alert = message.level == "ERROR"
    draw_text(column, context, message.text, ICONS[message.level])


def draw_main_button(layout: bpy.types.UILayout, operator: str, icon: str) -> None:
    row = layout.row()
    row.scale_y = 1.8
    row.operator(operator, icon=icon)


def draw_text(layout: bpy.types.UILayout, context: bpy.types.Context, text: str, icon: str = "NONE") -> None:
    """A label that wraps, as Blender's own do not."""
    scale = context.preferences.system.ui_scale
    blf.size(0, context.preferences.ui_styles[0].widget.points * scale)
    width = context.region.width - (62 if icon == "NONE" else 94) * scale  # Also fits inside a box.
    lines = []
    for paragraph in text.splitlines():
        lines.append("")
        for word in paragraph.split():
            if lines[-1] and blf.dimensions(0, f"{lines[-1]} {word}")[0] > width:
                lines.append("")
            elif lines[-1]:
                lines[-1] += " "
            # Blender would cut the middle out of a path that is longer than a line.
            for piece in word if blf.dimensions(0, word)[0] > width else [word]:
                if lines[-1] and blf.dimensions(0, lines[-1] + piece)[0] > width:
                    lines.append("")
                lines[-1] += piece
    column = layout.column(align=True)
    column.scale_y = 0.8
    for number, line in enumerate(lines):
        column.label(text=line, icon="BLANK1" if number and icon != "NONE" else icon, translate=False)


def draw_progress(layout: bpy.types.UILayout, status: Status, stop: str, icon: str) -> None:
    """A job's title and bar, and the operator that stops it."""
    layout.label(text=status.title, translate=False)
    column = layout.column()
    column.scale_y = 1.4
    column.progress(factor=status.fraction, type="BAR", text=status.stage)
    column.operator(stop, icon=icon)


def draw_time_left(layout: bpy.types.UILayout, seconds: float | None) -> None:
    if seconds:
        left = f"{seconds / 60:.0f} min" if seconds > 90 else f"{seconds + 0.5:.0f} s"
        layout.label(text=f"About {left} left", icon="TIME")


def _draw_job(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    status = session.runner.status
    draw_progress(layout, status, "unvoxel.cancel", "X")
    if session.runner.job and status.silence > SILENCE_TO_WARN:
        draw_text(
            layout, context, f"No answer for {status.silence:.0f} s. Wait, or cancel and retry.", "TIME"
        )
    else:
        draw_time_left(layout, status.seconds_left)
    if status.device:
        draw_text(layout, context, status.device, "MEMORY")


def _draw_set_up(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    chosen = preferences()
    build = chosen.torch_build
    size = f"{build.megabytes / 1000:g} GB" if build.megabytes >= 1000 else f"{build.megabytes} MB"
    again = chosen.environment.state() is State.NEEDS_DOWNLOAD
    opening = "This version or device needs a new set-up." if again else "Unvoxel needs a one-time set-up."
    source = "It installs from your Wheels Folder."
    if not chosen.wheels_folder:
        source = f"It downloads about {size}, to run on {build.device}."
    draw_text(layout, context, f"{opening} {source}")
    if not backend.can_fetch():
        layout.prop(context.preferences.system, "use_online_access")
    column = layout.column()
    column.enabled = backend.can_fetch()
    draw_main_button(column, "unvoxel.set_up", "IMPORT")
