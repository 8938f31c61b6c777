"""The Train panel: four choices and one button, or the run in progress."""

import bpy

from .. import session
from ..preferences import preferences
from ..sidebar import widgets
from ..sidebar.options import draw_options
from ..sidebar.panels import Folded, JobPanel
from . import tasks
from .collection import models_in
from .models import choices_of
from .settings import Plan, name_of

INVITATION = (
    "Teach Unvoxel one kind of shape from 30 or more detailed examples. They never leave this computer."
)


class UNVOXEL_PT_train(JobPanel, Folded, bpy.types.Panel):
    bl_label = "Train"
    bl_order = 80
    queue = session.training

    def draw(self, context: bpy.types.Context) -> None:
        layout = self.layout
        if self.queue.runner.busy:
            _draw_run(layout, context)
            return
        if session.training.messages:
            _draw_outcome(layout.box(), context)
        for run in tasks.stopped_runs():
            _draw_stopped(layout.box().column(), run)
        _draw_plan(layout, context, context.scene.unvoxel_train)


def _draw_run(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    now = session.training.runner.status
    widgets.draw_progress(layout, now, "unvoxel.stop_training", "PAUSE")
    widgets.draw_time_left(layout, now.forecast)
    if now.general_score is None:
        return
    box = layout.box().column(align=True)
    widgets.draw_text(box, context, "Match with unseen shapes")
    for label, score in (("Your model", now.score), ("General model", now.general_score)):
        row = box.split(factor=0.65)
        row.label(text=label)
        row.label(text="…" if score is None else f"{score:.1f}%")


def _draw_outcome(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    for message in session.training.messages:
        widgets.draw_message(layout, context, message.level, message.text)
    name = tasks.Latest.finished
    if card := preferences().environment.own_models().get(name):
        used = all(
            getattr(settings, option) == name for settings, option in choices_of(context, card["kind"])
        )
        row = layout.row()
        row.operator("unvoxel.use_model", text="In Use" if used else "Use It", depress=used).name = name
        row.operator("unvoxel.open_report").name = name


def _draw_stopped(layout: bpy.types.UILayout, run: tasks.StoppedRun) -> None:
    layout.label(text=run.name, translate=False, icon="PAUSE")
    layout.label(
        text="Stopped too early to resume" if run.fraction is None else f"Stopped, {run.fraction:.0%} learnt"
    )
    row = layout.row()
    if run.fraction is not None:
        row.operator("unvoxel.resume_training", icon="PLAY").name = run.name
    row.operator("unvoxel.discard_training", icon="TRASH").name = run.name


def _draw_plan(layout: bpy.types.UILayout, context: bpy.types.Context, plan: Plan) -> None:
    if not (plan.folder or plan.collection):
        widgets.draw_text(layout, context, INVITATION)
    layout.row().prop(plan, "source", expand=True)
    layout.prop(plan, plan.source, text="")
    if plan.source == "collection" and plan.collection:
        count = len(models_in(plan.collection))
        advice = "" if count >= 30 else "; 30 or more are best"
        widgets.draw_text(layout, context, f"{count} example{'s' * (count != 1)}{advice}", "OBJECT_DATA")
    column = layout.column()
    column.use_property_split, column.use_property_decorate = True, False
    column.prop(plan, "model_name", placeholder=name_of(plan), translate=False)
    draw_options(column, plan, ("kind", "minutes"))
    if plan.kind == "photo" and not (bpy.app.online_access or preferences().pretrained):
        widgets.draw_text(layout, context, "Photos need a pretrained model, which is downloaded once.")
        layout.prop(context.preferences.system, "use_online_access")
    widgets.draw_main_button(layout, "unvoxel.train", "PLAY")


class UNVOXEL_PT_train_advanced(Folded, bpy.types.Panel):
    bl_label = "Advanced"
    bl_parent_id = "UNVOXEL_PT_train"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return not session.training.runner.busy

    def draw(self, context: bpy.types.Context) -> None:
        plan = context.scene.unvoxel_train
        draw_options(self.layout, plan, but=("minutes",) if plan.source == "folder" else ("minutes", "up"))
        draw_options(self.layout, plan, (f"{plan.kind}_architecture",))
