"""The From Views panel: the drawings, and one button."""

import bpy

from .. import session
from ..handwork.panel import draw_earlier
from ..tasks import backend
from ..ui import status
from ..ui.model_choice import draw_if_missing, draw_model_choice
from .empties import MOST, selected_empties, view_of
from .settings import OPTIONS, VIEWS, Sheet, active_result, shown_sheet

INVITATION = "Select reference images in the scene, or choose drawings:"


class UNVOXEL_PT_views(status.Sidebar, bpy.types.Panel):
    bl_label = "From Views"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return backend.is_usable()

    def draw(self, context: bpy.types.Context) -> None:
        layout, sheet, result = self.layout.column(), shown_sheet(context), active_result(context)
        layout.enabled = not session.runner.busy  # The panel above shows the progress.
        empties = (
            [link.object for link in result.unvoxel_views.empties] if result else selected_empties(context)
        )
        if not (empties or result):
            status.draw_text(layout, context, INVITATION)
        if empties:
            _draw_empties(layout, empties)
        else:
            _draw_files(layout, sheet)
        draw_if_missing(layout, context, sheet.views_model, "views")
        if result:
            row = layout.split(factor=0.55, align=True)
            row.scale_y = 1.8
            row.operator("unvoxel.update_views", icon="FILE_REFRESH")
            row.operator("unvoxel.vary_views", icon="MOD_NOISE")
            draw_earlier(layout, context, result)
        else:
            status.draw_main_button(layout, "unvoxel.from_views", "AXIS_FRONT")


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


class UNVOXEL_PT_view_options(status.Sidebar, bpy.types.Panel):
    bl_label = "Options"
    bl_parent_id = "UNVOXEL_PT_views"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        layout, sheet = self.layout, shown_sheet(context)
        layout.use_property_split, layout.use_property_decorate = True, False
        layout.prop(sheet, "seed")
        layout.prop(sheet, "holes")
        layout.row(heading=OPTIONS["faces"]["label"]).prop(sheet, "auto_faces")
        if not sheet.auto_faces:
            layout.prop(sheet, "faces", text=" ")
        draw_model_choice(layout, sheet, "views_model", "views")


CLASSES = (UNVOXEL_PT_views, UNVOXEL_PT_view_options)
