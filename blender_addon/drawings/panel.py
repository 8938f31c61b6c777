"""The From Views panel: the drawings, and one button."""

import bpy

from ..handwork.panel import draw_earlier
from ..scene.empties import MOST, shows_image, views_of
from ..sidebar import widgets
from ..sidebar.options import draw_missing_models, draw_options
from ..sidebar.panels import Folded, JobPanel
from . import shown
from .settings import FILES, Inputs, Sheet, active_result, inputs_of, shown_empties, shown_sheet

INVITATION = "Select reference images in the scene, or choose a sheet or a drawing for each view:"


class UNVOXEL_PT_views(JobPanel, bpy.types.Panel):
    bl_label = "From Views"

    def draw_idle(self, layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
        sheet, result = shown_sheet(context), active_result(context)
        empties = shown_empties(context)
        if not (empties or result):
            widgets.draw_text(layout, context, INVITATION)
        if empties:
            _draw_empties(layout, empties)
        else:
            _draw_files(layout, sheet)
        _draw_reading(layout, inputs_of(sheet, empties), can_pose=not empties)
        layout.prop(sheet, "blocks")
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
    for view, empty in views_of([*filter(shows_image, empties[:MOST])]).items():
        row = column.split(factor=0.27)
        row.label(text=view.capitalize())
        row.label(text=empty.name, icon="OUTLINER_OB_IMAGE", translate=False)
    if not all(map(shows_image, empties)):
        column.label(text="One was deleted", icon="ERROR")


def _draw_reading(layout: bpy.types.UILayout, inputs: Inputs, can_pose: bool) -> None:
    """Each view's figure as it will be used. A reference image is flipped and turned in the scene."""
    views = shown.views_of(inputs)
    grid = layout.grid_flow(row_major=True, columns=2, even_columns=True)
    for view in views:
        icon, used = shown.icon_of(view), inputs.picks.get(view, {}).get("use", True)
        cell = grid.column(align=True)
        if icon is not None:
            cell.box().template_icon(icon, scale=3.5)
        text = view.capitalize() if icon is not None else f"No {view}"
        cell.operator("unvoxel.correct_views", text=text, icon="RESTRICT_SELECT_OFF").view = view
        buttons = {"flip": "MOD_MIRROR", "turn": "LOOP_FORWARDS", "use": "X"} if icon is not None else {}
        row = cell.grid_flow(columns=3, even_columns=True, align=True)
        for kind, picture in (buttons if used else {"use": "ADD"}).items() if can_pose else ():
            button = row.operator("unvoxel.pick_view", text=" ", icon=picture)
            button.view, button.kind = view, kind
    if inputs.sources and not views:
        layout.operator("unvoxel.read_views", icon="VIEWZOOM")


def _draw_files(layout: bpy.types.UILayout, sheet: Sheet) -> None:
    column = layout.column(align=True)
    for name in (*FILES, "height"):
        row = column.split(factor=0.27)
        row.label(text=sheet.bl_rna.properties[name].name)
        row.prop(sheet, name, text="")


class UNVOXEL_PT_view_options(Folded, bpy.types.Panel):
    bl_label = "Options"
    bl_parent_id = "UNVOXEL_PT_views"

    def draw(self, context: bpy.types.Context) -> None:
        draw_options(self.layout, shown_sheet(context), but=("height", "blocks"))
