"""The From Views panel: the drawings, and one button."""

import bpy

from ..handwork.panel import draw_earlier
from ..scene.empties import MOST, selected_empties, view_of
from ..sidebar import widgets
from ..sidebar.options import draw_missing_models, draw_options
from ..sidebar.panels import Folded, JobPanel
from .settings import VIEWS, Sheet, active_result, shown_sheet

INVITATION = "Select reference images in the scene, or choose drawings:"


class UNVOXEL_PT_views(JobPanel, bpy.types.Panel):
    bl_label = "From Views"

    def draw_idle(self, layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
        sheet, result = shown_sheet(context), active_result(context)
        empties = (
            [link.object for link in result.unvoxel_views.empties] if result else selected_empties(context)
        )
        if not (empties or result):
            widgets.draw_text(layout, context, INVITATION)
        if empties:
            _draw_empties(layout, empties)
        else:
            _draw_files(layout, sheet)
        draw_missing_models(layout, context, sheet)
        if result:
            row = layout.split(factor=0.55, align=True)
            row.scale_y = 1.8
            row.operator("unvoxel.update_views", icon="FILE_REFRESH")
            row.operator("unvoxel.vary_views", icon="MOD_NOISE")
            draw_earlier(layout, context, result)
        else:
            widgets.draw_main_button(layout, "unvoxel.from_views", "AXIS_FRONT")


def _draw_empties(layout: bpy.types.UILayout, empties: list[bpy.types.Object | None]) -> None:
    column = layout.box().column(align=True)
    for empty in empties[:MOST]:
        row = column.split(factor=0.27)
        row.label(text=view_of(empty) if empty else "Deleted")
        row.label(text=empty.name if empty else "", icon="OUTLINER_OB_IMAGE", translate=False)


def _draw_files(layout: bpy.types.UILayout, sheet: Sheet) -> None:
    column = layout.column(align=True)
    for name in (*VIEWS, "height"):
        row = column.split(factor=0.27)
        row.label(text=sheet.bl_rna.properties[name].name)
        row.prop(sheet, name, text="")


class UNVOXEL_PT_view_options(Folded, bpy.types.Panel):
    bl_label = "Options"
    bl_parent_id = "UNVOXEL_PT_views"

    def draw(self, context: bpy.types.Context) -> None:
        draw_options(self.layout, shown_sheet(context), but=("height",))
