"""The buttons of From Views."""

import bpy

from ..jobs.operators import TaskOperator
from ..options import DRAWINGS
from ..process.runner import Steps
from ..scene.empties import selected_empties
from . import tasks
from .settings import active_result


class UNVOXEL_OT_from_views(TaskOperator, bpy.types.Operator):
    """Make an object between the selected reference images, or from the chosen files at the 3D cursor"""

    bl_idname = "unvoxel.from_views"
    bl_label = "Make Object"

    def steps(self, context: bpy.types.Context) -> Steps:
        return tasks.make(context.scene.unvoxel_views, selected_empties(context))


class OnResult(TaskOperator):
    @classmethod
    def poll(cls: type[bpy.types.Operator], context: bpy.types.Context) -> bool:
        cls.poll_message_set("Select an object that was made from views")
        return active_result(context) is not None


class UNVOXEL_OT_update_views(OnResult, bpy.types.Operator):
    """Make it again from its drawings and options as they are now. Your work on it is kept"""

    bl_idname = "unvoxel.update_views"
    bl_label = "Update"

    def steps(self, context: bpy.types.Context) -> Steps:
        return tasks.remake(context.view_layer.objects.active)


class UNVOXEL_OT_vary_views(OnResult, bpy.types.Operator):
    """Make the next variation, which has the same outlines. Your work on it is kept"""

    bl_idname = "unvoxel.vary_views"
    bl_label = "Vary"

    def steps(self, context: bpy.types.Context) -> Steps:
        result = context.view_layer.objects.active
        return tasks.remake(result, seed=result.unvoxel_views.sheet.seed % DRAWINGS["seed"]["high"] + 1)
