"""Text, messages, buttons and progress."""

import blf
import bpy

from ..process.runner import Status

ICONS = {"INFO": "CHECKMARK", "WARNING": "INFO", "ERROR": "ERROR"}


def draw_message(layout: bpy.types.UILayout, context: bpy.types.Context, level: str, text: str) -> None:
    column = layout.column()
    column.alert = level == "ERROR"
    draw_text(column, context, text, ICONS[level])


def draw_main_button(layout: bpy.types.UILayout, operator: str, icon: str, text: str | None = None) -> None:
    row = layout.row(align=True)
    row.scale_y = 1.8
    row.operator(operator, icon=icon, text=text)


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
