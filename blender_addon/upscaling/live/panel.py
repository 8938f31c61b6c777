"""What the Upscale panel shows of a live result."""

import bpy

from ...sidebar import widgets
from ..settings import sources_of
from . import watching


def draw_live(layout: bpy.types.UILayout, context: bpy.types.Context, result: bpy.types.Object) -> None:
    follower = watching.followers.get(result.session_uid)
    if follower is None:  # It was appended from another file.
        watching.wake()
        return
    working = follower.wish is not None
    row = layout.row()
    row.scale_y = 1.8
    text, icon = ("Live: Updating…", "SORTTIME") if working else ("Live", "RADIOBUT_ON")
    row.operator("unvoxel.live", text=text, icon=icon, depress=True)
    if context.mode == "OBJECT" or context.object == result:
        layout.operator("unvoxel.edit_blocks", icon="EDITMODE_HLT")
    if blocks := sources_of(result)[0]:
        row = layout.row()
        row.use_property_split, row.use_property_decorate = True, False
        row.prop(blocks, "display_type", text="Blocks")
    if follower.problem:
        widgets.draw_message(layout, context, "ERROR", follower.problem)
    for note in () if follower.problem else follower.notes:
        widgets.draw_message(layout, context, "WARNING", note)
