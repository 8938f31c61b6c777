"""The Models panel: the artist's own models, which lie in the data folder."""

from pathlib import Path
from typing import Any

import bpy
from bpy import props

from .. import session
from ..preferences import absolute_path, preferences
from ..process.environment import MODEL_SUFFIX
from ..process.runner import Steps
from ..tasks import backend
from ..ui import status
from ..ui.file_operator import FileOperator, file_filter
from ..ui.task_operator import Confirmed, TaskOperator
from .settings import KINDS


def report_of(name: str) -> Path:
    return preferences().environment.home / "models" / f"{name}.html"


def _ask(title: str, done: str, **request: Any) -> Steps:
    reply = yield from backend.ask(title, request)
    session.say("INFO", done.format_map(request | reply.values))


class UNVOXEL_OT_import_model(FileOperator, bpy.types.Operator):
    """Add a model that was exported on another computer. None of yours is replaced"""

    bl_idname = "unvoxel.import_model"
    bl_label = "Import Model"
    needs_file = False

    filter_glob: file_filter([MODEL_SUFFIX])
    name: props.StringProperty(
        name="Name", description="What to call it here. If empty, as its file", options={"SKIP_SAVE"}
    )

    def steps(self, context: bpy.types.Context) -> Steps:
        paths, name = self.chosen_paths(), self.name.strip() or None
        return _import_all(paths, name)


def _import_all(paths: list[Path], name: str | None) -> Steps:
    for path in paths:
        yield from _ask(path.name, "Imported {name}.", task="import_model", path=str(path), name=name)


class UNVOXEL_OT_export_model(TaskOperator, bpy.types.Operator):
    """Save a copy of this model, for a backup or for another computer"""

    bl_idname = "unvoxel.export_model"
    bl_label = "Export Model"
    needs_file = False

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
        return _ask(self.name, "Exported to {path}.", task="export_model", **request)


class UNVOXEL_OT_remove_model(Confirmed, TaskOperator, bpy.types.Operator):
    """Delete this model and its report for good. Results that were made with it stay"""

    bl_idname = "unvoxel.remove_model"
    bl_label = "Remove Model"
    needs_file = False

    name: props.StringProperty(name="Name", options={"HIDDEN"})

    def steps(self, context: bpy.types.Context) -> Steps:
        return _ask(self.name, "Removed {name}.", task="remove_model", name=self.name)


class UNVOXEL_OT_open_report(bpy.types.Operator):
    """Show in your browser how well this model does, with pictures"""

    bl_idname = "unvoxel.open_report"
    bl_label = "Open Report"

    name: props.StringProperty(name="Name", options={"HIDDEN"})

    def execute(self, context: bpy.types.Context) -> set[str]:
        return bpy.ops.wm.path_open(filepath=str(report_of(self.name)))


class UNVOXEL_PT_models(status.Sidebar, bpy.types.Panel):
    bl_label = "Models"
    bl_options = {"DEFAULT_CLOSED"}
    bl_order = 90

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return backend.is_usable()

    def draw(self, context: bpy.types.Context) -> None:
        layout, models = self.layout, preferences().environment.own_models()
        if not models:
            status.draw_text(layout, context, "Models that you train or import appear here.")
        for name, card in models.items():
            row = layout.row(align=True)
            row.label(text=name, translate=False, icon=KINDS.get(card["kind"], ("QUESTION",))[-1])
            if report_of(name).exists():
                row.operator("unvoxel.open_report", text="", icon="URL").name = name
            row.operator("unvoxel.export_model", text="", icon="EXPORT").name = name
            row.operator("unvoxel.remove_model", text="", icon="TRASH").name = name
        layout.operator("unvoxel.import_model", icon="IMPORT")


CLASSES = (
    UNVOXEL_OT_import_model,
    UNVOXEL_OT_export_model,
    UNVOXEL_OT_remove_model,
    UNVOXEL_OT_open_report,
    UNVOXEL_PT_models,
)
