"""Set Up, Repair, Remove and the other buttons that look after the backend."""

import bpy

from .. import session
from ..jobs.operators import Confirmed, TaskOperator
from ..preferences import preferences
from ..process.runner import Steps
from . import tasks


class BackendOperator(TaskOperator):
    needs_file = False

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return not session.runner.busy


class InstallOperator(BackendOperator):
    @classmethod
    def poll(cls: type[bpy.types.Operator], context: bpy.types.Context) -> bool:
        cls.poll_message_set("Wait for the job to end, or stop training")
        return not any(queue.runner.busy for queue in session.QUEUES)


class UNVOXEL_OT_set_up(InstallOperator, bpy.types.Operator):
    """Install PyTorch and Unvoxel's networks in your own data folder, and try them out"""

    bl_idname = "unvoxel.set_up"
    bl_label = "Set Up"

    def steps(self, context: bpy.types.Context) -> Steps:
        return tasks.set_up()


class UNVOXEL_OT_repair(Confirmed, InstallOperator, bpy.types.Operator):
    """Download and install the backend afresh. Your trained models are kept"""

    bl_idname = "unvoxel.repair"
    bl_label = "Repair"

    def steps(self, context: bpy.types.Context) -> Steps:
        return tasks.set_up(repair=True)


class UNVOXEL_OT_remove(Confirmed, InstallOperator, bpy.types.Operator):
    """Delete what Set Up installed. Your trained models are kept"""

    bl_idname = "unvoxel.remove"
    bl_label = "Remove"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return super().poll(context) and preferences().environment.folder.exists()

    def steps(self, context: bpy.types.Context) -> Steps:
        return tasks.remove()


class UNVOXEL_OT_diagnostics(BackendOperator, bpy.types.Operator):
    """Copy the versions, the device and the backend's recent output, for a bug report"""

    bl_idname = "unvoxel.diagnostics"
    bl_label = "Copy Diagnostics"

    def steps(self, context: bpy.types.Context) -> Steps:
        return tasks.diagnose()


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
