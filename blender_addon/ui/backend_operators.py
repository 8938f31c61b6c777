"""Set Up, Repair, Remove and the other buttons that look after the backend."""

import bpy

from .. import session
from ..preferences import preferences
from ..process.runner import Steps
from ..tasks import backend
from .task_operator import TaskOperator


class BackendOperator(TaskOperator):
    needs_file = False

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return not session.runner.busy


class ConfirmedOperator(BackendOperator):
    """Asks first, because undoing it costs a download."""

    def invoke(self: bpy.types.Operator, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        self.wait = False
        return context.window_manager.invoke_confirm(
            self, event, message=self.__doc__, confirm_text=self.bl_label
        )


class UNVOXEL_OT_set_up(BackendOperator, bpy.types.Operator):
    """Install PyTorch and Unvoxel's networks in your own data folder, and try them out"""

    bl_idname = "unvoxel.set_up"
    bl_label = "Set Up"

    def steps(self, context: bpy.types.Context) -> Steps:
        return backend.set_up()


class UNVOXEL_OT_repair(ConfirmedOperator, bpy.types.Operator):
    """Download and install the backend afresh. Your trained models are kept"""

    bl_idname = "unvoxel.repair"
    bl_label = "Repair"

    def steps(self, context: bpy.types.Context) -> Steps:
        return backend.set_up(repair=True)


class UNVOXEL_OT_remove(ConfirmedOperator, bpy.types.Operator):
    """Delete what Set Up installed. Your trained models are kept"""

    bl_idname = "unvoxel.remove"
    bl_label = "Remove"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return not session.runner.busy and preferences().environment.folder.exists()

    def steps(self, context: bpy.types.Context) -> Steps:
        return backend.remove()


class UNVOXEL_OT_diagnostics(BackendOperator, bpy.types.Operator):
    """Copy the versions, the device and the backend's recent output, for a bug report"""

    bl_idname = "unvoxel.diagnostics"
    bl_label = "Copy Diagnostics"

    def steps(self, context: bpy.types.Context) -> Steps:
        return backend.diagnose()


class UNVOXEL_OT_free_memory(bpy.types.Operator):
    """Stop the backend, so that a render can have its memory. The next job starts it again"""

    bl_idname = "unvoxel.free_memory"
    bl_label = "Free Memory"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return session.runner.child is not None and not session.runner.busy

    def execute(self, context: bpy.types.Context) -> set[str]:
        session.runner.cancel()
        session.runner.stop_child()
        return {"FINISHED"}


class UNVOXEL_OT_cancel(bpy.types.Operator):
    """Stop the job. Nothing in the scene changes"""

    bl_idname = "unvoxel.cancel"
    bl_label = "Cancel"

    def execute(self, context: bpy.types.Context) -> set[str]:
        session.cancel("Cancelled.")
        session.redraw()
        return {"FINISHED"}


CLASSES = (
    UNVOXEL_OT_set_up,
    UNVOXEL_OT_repair,
    UNVOXEL_OT_remove,
    UNVOXEL_OT_diagnostics,
    UNVOXEL_OT_free_memory,
    UNVOXEL_OT_cancel,
)
