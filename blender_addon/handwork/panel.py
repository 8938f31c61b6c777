"""Names a result's earlier results, and brings them back."""

import bpy

from ..sidebar import widgets
from .earlier import HOLDS_KEY, bring_back, earlier_results

MOST_SHOWN = 3


class UNVOXEL_OT_bring_back(bpy.types.Operator):
    """Put this earlier mesh back on the result, with your work on it. Update makes the new one again"""

    bl_idname = "unvoxel.bring_back"
    bl_label = "Bring Back"
    bl_options = {"UNDO"}

    name: bpy.props.StringProperty(name="Name", description="Of the earlier result", options={"HIDDEN"})

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return context.mode == "OBJECT"

    def execute(self, context: bpy.types.Context) -> set[str]:
        earlier = bpy.data.objects.get((self.name, None))
        if not (earlier and earlier.parent and HOLDS_KEY in earlier):
            self.report({"ERROR"}, f'"{self.name}" is no earlier result.')
            return {"CANCELLED"}
        context.view_layer.update()
        bring_back(earlier)
        return {"FINISHED"}


def draw_earlier(
    layout: bpy.types.UILayout,
    context: bpy.types.Context,
    result: bpy.types.Object,
    can_bring_back: bool = True,
) -> None:
    kept = earlier_results(result)
    for earlier in kept[-MOST_SHOWN:]:
        layout.separator()
        box = layout.box().column()
        widgets.draw_text(box, context, f'"{earlier.name}" keeps your {earlier[HOLDS_KEY]}.', "RECOVER_LAST")
        if can_bring_back:
            box.operator("unvoxel.bring_back").name = earlier.name
    if len(kept) > MOST_SHOWN:
        widgets.draw_text(
            layout, context, f"{len(kept) - MOST_SHOWN} more are under the result in the Outliner."
        )
