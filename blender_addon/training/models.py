"""The Models panel: the artist's own models, which lie in the data folder."""

import webbrowser
from pathlib import Path
from typing import Any

import bpy
from bpy import props

from .. import session
from ..drawings.settings import shown_sheet
from ..jobs.asking import ask
from ..jobs.operators import Confirmed, FileOperator, TaskOperator, file_filter
from ..photos.settings import album
from ..preferences import absolute_path, preferences
from ..process.environment import MODEL_SUFFIX
from ..process.runner import Steps
from ..sidebar import widgets
from ..sidebar.panels import Folded, JobPanel
from ..upscaling.objects import shown_settings
from .settings import KINDS


def report_of(name: str) -> Path:
    return preferences().environment.home / "models" / f"{name}.html"


def choices_of(context: bpy.types.Context, kind: str) -> list[tuple[bpy.types.PropertyGroup, str]]:
    """The options that name a model of this kind: the scene's, and that of the selected result."""
    if kind == "photo":
        return [(album(), "photo_model")]
    if kind == "views":
        return [(context.scene.unvoxel_views, "views_model"), (shown_sheet(context), "views_model")]
    return [(context.scene.unvoxel, "model"), (shown_settings(context), "model")]


def _ask(title: str, done: str, **request: Any) -> Steps:
    reply = yield from ask(title, request)
    session.models.say("INFO", done.format_map(request | reply.values))


class OnModels:
    queue = session.models
    needs_file = False


class UNVOXEL_OT_import_model(OnModels, FileOperator, bpy.types.Operator):
    """Add a model that was exported on another computer. None of yours is replaced"""

    bl_idname = "unvoxel.import_model"
    bl_label = "Import Model"

    filter_glob: file_filter([MODEL_SUFFIX])
    name: props.StringProperty(
        name="Name", description="What to call it here. If empty, as its file", options={"SKIP_SAVE"}
    )

    def steps(self, context: bpy.types.Context) -> Steps:
        paths, name = self.chosen_paths(), self.name.strip() or None
        return _import_all(paths, name)


def _import_all(paths: list[Path], name: str | None) -> Steps:
    for path in paths:
        yield from _ask("Importing", "Imported {name}.", task="import_model", path=str(path), name=name)


class UNVOXEL_OT_export_model(OnModels, TaskOperator, bpy.types.Operator):
    """Save a copy of this model, for a backup or for another computer"""

    bl_idname = "unvoxel.export_model"
    bl_label = "Export Model"

    name: props.StringProperty(name="Name", options={"HIDDEN"})
    filepath: props.StringProperty(subtype="FILE_PATH", options={"HIDDEN", "SKIP_SAVE"})
    filter_glob: file_filter([MODEL_SUFFIX])
    # Makes the file browser warn of a file that exists.
    check_existing: props.BoolProperty(default=True, options={"HIDDEN"})

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        self.wait, self.filepath = False, self.name + MODEL_SUFFIX
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def steps(self, context: bpy.types.Context) -> Steps:
        warned = self.options.is_invoke and self.filepath.endswith(MODEL_SUFFIX)
        request = {"name": self.name, "path": str(absolute_path(self.filepath)), "replace": warned}
        return _ask("Exporting", "Exported to {path}.", task="export_model", **request)


class UNVOXEL_OT_remove_model(OnModels, Confirmed, TaskOperator, bpy.types.Operator):
    """Delete this model and its report for good. Results that were made with it stay"""

    bl_idname = "unvoxel.remove_model"
    bl_label = "Remove Model"

    name: props.StringProperty(name="Name", options={"HIDDEN"})

    def steps(self, context: bpy.types.Context) -> Steps:
        return _ask("Removing", "Removed {name}.", task="remove_model", name=self.name)


class UNVOXEL_OT_use_model(bpy.types.Operator):
    """Use this model in this scene from now on, and at the next Update of the selected result"""

    bl_idname = "unvoxel.use_model"
    bl_label = "Use Model"
    bl_options = {"UNDO", "INTERNAL"}

    name: props.StringProperty(name="Name")

    def execute(self, context: bpy.types.Context) -> set[str]:
        for settings, option in choices_of(
            context, preferences().environment.own_models()[self.name]["kind"]
        ):
            setattr(settings, option, self.name)
        return {"FINISHED"}


class UNVOXEL_OT_open_report(bpy.types.Operator):
    """Show in your browser how well this model does, with pictures"""

    bl_idname = "unvoxel.open_report"
    bl_label = "Open Report"

    name: props.StringProperty(name="Name", options={"HIDDEN"})

    def execute(self, context: bpy.types.Context) -> set[str]:
        report = report_of(self.name)
        if report.exists() and webbrowser.open(report.as_uri()):
            return {"FINISHED"}
        self.report({"ERROR"}, f"Could not open {report} in a browser.")
        return {"CANCELLED"}


class UNVOXEL_PT_models(JobPanel, Folded, bpy.types.Panel):
    bl_label = "Models"
    bl_order = 90
    queue = session.models

    def draw_busy(self, layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
        layout.label(text=f"{self.queue.runner.status.title}…", translate=False, icon="SORTTIME")

    def draw_idle(self, layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
        models = preferences().environment.own_models()
        if not models:
            widgets.draw_text(layout, context, "Models that you train or import appear here.")
        for name, card in models.items():
            _draw_model(layout.box().column(align=True), name, card)
        layout.operator("unvoxel.import_model", icon="IMPORT")


def _draw_model(layout: bpy.types.UILayout, name: str, card: dict[str, Any]) -> None:
    purpose, _, icon = KINDS.get(str(card["kind"]), ("Unknown", "", "QUESTION"))
    row = layout.row(align=True)
    row.label(text=name, translate=False, icon=icon)
    if report_of(name).exists():
        row.operator("unvoxel.open_report", text="", icon="URL").name = name
    row.operator("unvoxel.export_model", text="", icon="EXPORT").name = name
    row.operator("unvoxel.remove_model", text="", icon="TRASH").name = name
    match card.get("scores"):
        case {"iou": float(score), "iou_general": float(general)}:
            purpose += f": {score:.1f}%, general {general:.1f}%"
    row = layout.row()
    row.active = False
    row.label(text=purpose)
