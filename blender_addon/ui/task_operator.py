"""What every operator that needs the backend has in common."""

from typing import Any

import bpy

from .. import session
from ..errors import UnvoxelError
from ..process.runner import Steps, Task


class TaskOperator:
    """A click starts the task and returns. A script's call waits for it, and raises if it fails."""

    queue = session.jobs
    needs_file = True

    wait: bpy.props.BoolProperty(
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
            task = Task(self.steps(context), needs_file=self.needs_file)
        except UnvoxelError as error:
            self.queue.messages[:] = [session.Message("ERROR", str(error))]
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
