"""The buttons of the Train panel."""

import bpy
from bpy import props

from .. import session
from ..jobs.operators import Confirmed, TaskOperator
from ..process.runner import Steps
from . import tasks


class TrainingOperator(TaskOperator):
    queue = session.training
    needs_file = False

    @classmethod
    def poll(cls: type[bpy.types.Operator], context: bpy.types.Context) -> bool:
        cls.poll_message_set("A model is being trained")
        return not session.training.runner.busy


class UNVOXEL_OT_train(TrainingOperator, bpy.types.Operator):
    """Teach Unvoxel this kind of shape. It runs in the background, and you can go on working"""

    bl_idname = "unvoxel.train"
    bl_label = "Train"

    def steps(self, context: bpy.types.Context) -> Steps:
        return tasks.train(context.scene.unvoxel_train)


class UNVOXEL_OT_resume_training(TrainingOperator, bpy.types.Operator):
    """Go on from where this run was stopped"""

    bl_idname = "unvoxel.resume_training"
    bl_label = "Resume"

    name: props.StringProperty(name="Name", options={"HIDDEN"})

    def steps(self, context: bpy.types.Context) -> Steps:
        return tasks.resume(self.name)


class UNVOXEL_OT_discard_training(Confirmed, TrainingOperator, bpy.types.Operator):
    """Delete what this run has learnt so far. Your meshes are kept"""

    bl_idname = "unvoxel.discard_training"
    bl_label = "Discard"

    name: props.StringProperty(name="Name", options={"HIDDEN"})

    def steps(self, context: bpy.types.Context) -> Steps:
        return tasks.discard(self.name)


class UNVOXEL_OT_stop_training(bpy.types.Operator):
    """Stop for now. You can resume later, also after closing Blender"""

    bl_idname = "unvoxel.stop_training"
    bl_label = "Stop"

    def execute(self, context: bpy.types.Context) -> set[str]:
        session.training.runner.cancel()
        session.redraw()
        return {"FINISHED"}
