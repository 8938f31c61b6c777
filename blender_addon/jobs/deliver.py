"""Changes the scene when a job is done, as one undo step and at a moment when that is safe."""

from collections.abc import Callable

import bpy

from ..errors import UnvoxelError
from ..process.runner import Steps

# Blender's own tools. Those of other add-ons may run for a whole session.
TOOLS = ("TRANSFORM_OT", "MESH_OT", "OBJECT_OT_duplicate", "PAINT_OT", "SCULPT_OT")


class UNVOXEL_OT_deliver(bpy.types.Operator):
    """Only an operator can make an undo step that is in order with the artist's own"""

    bl_idname = "unvoxel.deliver"
    bl_label = "Unvoxel"
    bl_options = {"UNDO", "INTERNAL"}

    def execute(self, context: bpy.types.Context) -> set[str]:
        _pending.pop()()
        return {"FINISHED"}


_pending: list[Callable[[], None]] = []


def deliver(change: Callable[[], None], place: tuple[int, str]) -> Steps:
    """`place` is a scene's session_uid and a view layer's name, which outlast undo."""
    while reason := _obstacle():
        yield reason
    scene = next((each for each in bpy.data.scenes if each.session_uid == place[0]), None)
    if scene is None:
        raise UnvoxelError("The scene was deleted during the job, so the result had nowhere to go.")
    layer = scene.view_layers.get(place[1], scene.view_layers[0])
    _pending.append(change)
    with bpy.context.temp_override(
        window=bpy.context.window_manager.windows[0], scene=scene, view_layer=layer
    ):
        bpy.ops.unvoxel.deliver("EXEC_DEFAULT", True)


def interruption() -> str:
    """Why no mesh may be touched just now, if there is a reason."""
    if bpy.app.is_job_running("RENDER") or bpy.app.is_job_running("OBJECT_BAKE"):
        return "Waiting for the render"
    for window in bpy.context.window_manager.windows:
        if any(operator.bl_idname.startswith(TOOLS) for operator in window.modal_operators):
            return "Waiting for you to finish moving"
    return ""


def _obstacle() -> str:
    actives = [window.view_layer.objects.active for window in bpy.context.window_manager.windows]
    return (
        "Waiting for Object Mode" if any(obj and obj.mode != "OBJECT" for obj in actives) else interruption()
    )
