"""The frame of every panel: it shows the progress and the messages of the jobs that its own folder starts."""

import bpy

from .. import session
from ..jobs.asking import is_usable
from ..jobs.operators import CancelOperator
from ..process.runner import SILENCE_TO_WARN
from . import widgets


class Sidebar:
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Unvoxel"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return is_usable()


class Folded(Sidebar):
    bl_options = {"DEFAULT_CLOSED"}


class JobPanel(Sidebar):
    queue = session.jobs
    layout: bpy.types.UILayout

    def draw_idle(self, layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
        raise NotImplementedError

    def draw_busy(self, layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
        draw_job(layout, context)

    def draw_header_preset(self, context: bpy.types.Context) -> None:
        """It shows even while the panel is folded."""
        feature = session.feature_of(self)
        if self.queue.working_for == feature:
            self.layout.label(text=f"{self.queue.runner.status.fraction:.0%}  ")
        elif levels := [message.level for message in self.queue.messages_for(feature)]:
            self.layout.label(text="  ", icon=widgets.ICONS[max(levels, key=list(widgets.ICONS).index)])

    def draw(self, context: bpy.types.Context) -> None:
        feature, body = session.feature_of(self), self.layout.column()
        if self.queue.working_for == feature:
            self.draw_busy(body, context)
        else:
            body.enabled = not self.queue.runner.busy
            self.draw_idle(body, context)
        for message in self.queue.messages_for(feature):
            widgets.draw_message(self.layout, context, message.level, message.text)


def draw_job(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    status = session.runner.status
    widgets.draw_progress(layout, status, "unvoxel.cancel", "X")
    if session.runner.job and status.silence > SILENCE_TO_WARN:
        text = f"No answer for {status.silence:.0f} s. Wait, or cancel and retry."
        widgets.draw_text(layout, context, text, "TIME")
    else:
        widgets.draw_time_left(layout, status.seconds_left)
    if status.device:
        widgets.draw_text(layout, context, status.device, "MEMORY")


class UNVOXEL_OT_cancel(CancelOperator, bpy.types.Operator):
    """Stop the job. Nothing in the scene changes"""

    bl_idname = "unvoxel.cancel"
