"""The Make Quads button, and its part of the Game Asset section."""

import bpy
from bpy import props

from .. import session
from ..jobs.operators import CancelOperator, TaskOperator
from ..process.runner import Steps
from ..sidebar import widgets
from ..sidebar.options import draw_options
from ..upscaling.objects import selected_results
from ..upscaling.operators import ResultOperator
from .tasks import make_quads


class QuadSettings(bpy.types.PropertyGroup):
    auto_count: props.BoolProperty(
        name="Automatic", description="About 16 quads for each side of a block", default=True, options=set()
    )
    count: props.IntProperty(
        name="Quads", description="About how many to make", default=4000, min=100, max=100_000, options=set()
    )


class UNVOXEL_OT_make_quads(ResultOperator, TaskOperator, bpy.types.Operator):
    """Remesh into even quads, to sculpt or deform. Colours and weights stay. Update gives triangles again"""

    bl_idname = "unvoxel.make_quads"
    bl_label = "Make Quads"
    queue = session.quads

    def steps(self, context: bpy.types.Context) -> Steps:
        settings = context.scene.unvoxel_quads
        by_mesh = {result.data: result.session_uid for result in selected_results(context)}
        count = None if settings.auto_count else settings.count
        return make_quads(list(by_mesh.values()), count, (context.scene.session_uid, context.view_layer.name))


class UNVOXEL_OT_cancel_quads(CancelOperator, bpy.types.Operator):
    """Stop remeshing. The mesh stays as it is"""

    bl_idname = "unvoxel.cancel_quads"
    queue = session.quads


def draw_quads(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    layout.separator()
    if session.quads.runner.busy:
        widgets.draw_progress(layout, session.quads.runner.status, "unvoxel.cancel_quads", "X")
    else:
        draw_options(layout, context.scene.unvoxel_quads, ("count",))
        layout.operator("unvoxel.make_quads", icon="MESH_GRID")
    for message in session.quads.messages:
        widgets.draw_message(layout, context, message.level, message.text)


POINTERS = [(bpy.types.Scene, "unvoxel_quads", QuadSettings)]
