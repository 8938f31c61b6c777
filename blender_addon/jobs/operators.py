"""What every operator that needs the backend has in common."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import bpy
from bpy import props

from .. import session
from ..errors import UnvoxelError
from ..preferences import absolute_path
from ..process.runner import Steps, Task


class CancelOperator:
    """Stops what its queue is doing."""

    queue = session.jobs
    bl_label = "Cancel"

    def execute(self, context: bpy.types.Context) -> set[str]:
        self.queue.cancel("Cancelled.")
        session.redraw()
        return {"FINISHED"}


class TaskOperator:
    """A click starts the task and returns. A script's call waits for it, and raises if it fails."""

    queue = session.jobs
    needs_file = True

    wait: props.BoolProperty(
        name="Wait",
        description="Return only when the job is done",
        default=True,
        options={"HIDDEN", "SKIP_SAVE"},
    )

    def steps(self, context: bpy.types.Context) -> Steps:
        raise NotImplementedError

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        self.wait = False
        return self.execute(context)

    def execute(self: bpy.types.Operator, context: bpy.types.Context) -> set[str]:
        if self.wait and context.mode != "OBJECT" and self.needs_file:
            self.report({"ERROR"}, "Switch to Object Mode first.")
            return {"CANCELLED"}
        try:
            task = Task(self.steps(context), session.feature_of(self), needs_file=self.needs_file)
        except UnvoxelError as error:
            self.queue.messages[:] = [session.Message("ERROR", str(error), session.feature_of(self))]
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        self.queue.submit(task)
        if not self.wait:
            return {"FINISHED"}
        self.queue.wait()
        for message in self.queue.messages:
            self.report({message.level}, message.text)
        return {"CANCELLED"} if task.error else {"FINISHED"}


class Confirmed:
    """A TaskOperator that asks first, because Ctrl+Z cannot take it back."""

    bl_label: str
    properties: Any

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        self.wait = False
        title = f"{self.bl_label}: {name}" if (name := getattr(self.properties, "name", "")) else ""
        return context.window_manager.invoke_confirm(
            self, event, title=title, message=self.__doc__, confirm_text=self.bl_label, translate=False
        )


def file_filter(extensions: Iterable[str]) -> Any:
    """An operator's `filter_glob`."""
    return props.StringProperty(default=";".join(f"*{each}" for each in extensions), options={"HIDDEN"})


class FileOperator(TaskOperator):
    filepath: props.StringProperty(subtype="FILE_PATH", options={"HIDDEN", "SKIP_SAVE"})
    directory: props.StringProperty(subtype="DIR_PATH", options={"HIDDEN", "SKIP_SAVE"})
    files: props.CollectionProperty(type=bpy.types.OperatorFileListElement, options={"HIDDEN", "SKIP_SAVE"})

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        self.wait = False
        if self.filepath or self.files:  # Dropped.
            return self.execute(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def chosen_paths(self) -> list[Path]:
        """The files, or their folder if none was picked."""
        names = [str(Path(self.directory, file.name)) for file in self.files if file.name]
        if not (names or self.filepath or self.directory):
            raise UnvoxelError("Choose a file first.")
        return [absolute_path(name) for name in names or [self.filepath or self.directory]]


class Dropped:
    """A FileHandler for the viewport and the Outliner."""

    @classmethod
    def poll_drop(cls, context: bpy.types.Context) -> bool:
        return context.area is not None and context.area.type in ("VIEW_3D", "OUTLINER")
