"""The Upscale panel: one button, with the options folded beneath it."""

import bpy

from .. import session
from ..handwork.panel import draw_earlier
from ..options import GAME_ASSET
from ..scene.sources import selected_sources
from ..sidebar import widgets
from ..sidebar.options import draw_missing_models, draw_options
from ..sidebar.panels import Folded, JobPanel
from . import detect, swatches
from .company import fellow_parts
from .live.panel import draw_live
from .objects import is_live, selected_results, shown_settings
from .operators import UNVOXEL_OT_show_colours
from .settings import styles_by_colour

GRID_OPTIONS = ("block_size", "resolution", "fit")
MOST_SWATCHES = 48
STYLE_OPTIONS = ("style", "softness", "colour_styles", "blocky_colours")


class UNVOXEL_PT_upscale(JobPanel, bpy.types.Panel):
    bl_label = "Upscale"

    def draw_idle(self, layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
        results, selection = selected_results(context), selected_sources(context)
        if results or selection:
            layout.row().prop(shown_settings(context), "style", expand=True)
            draw_options(layout, shown_settings(context), ("softness",))
        if results:
            _draw_result(layout, context, results[0])
            draw_earlier(layout, context, results[0], can_bring_back=not is_live(results[0]))
        elif selection:
            _draw_selection(layout, context, len(selection))
        else:
            widgets.draw_text(layout, context, "Select a blocky model, or drop a voxel file on the viewport.")
            widgets.draw_main_button(layout, "unvoxel.import_voxels", "IMPORT")
        draw_missing_models(layout, context, shown_settings(context))
        if UNVOXEL_OT_show_colours.poll(context):
            layout.operator("unvoxel.show_colours", icon="COLOR")


def _draw_result(layout: bpy.types.UILayout, context: bpy.types.Context, result: bpy.types.Object) -> None:
    widgets.draw_text(layout, context, result.unvoxel.grid, "MESH_GRID")
    if is_live(result):
        draw_live(layout, context, result)
        return
    row = layout.split(factor=0.62, align=True)
    row.scale_y = 1.8
    row.operator("unvoxel.update", icon="FILE_REFRESH")
    row.operator("unvoxel.live", icon="RADIOBUT_OFF")
    text, icon = ("Show Blocks", "MOD_REMESH") if result.visible_get() else ("Show Result", "MOD_SMOOTH")
    layout.operator("unvoxel.swap", text=text, icon=icon)


def _draw_selection(layout: bpy.types.UILayout, context: bpy.types.Context, count: int) -> None:
    if context.mode != "OBJECT":
        layout.label(text="Switch to Object Mode", icon="OBJECT_DATAMODE")
    elif (finding := detect.current(context)).too_large:
        layout.operator("unvoxel.detect", icon="MESH_GRID")
    elif session.runner.job and not session.runner.busy:  # The search for blocks, or the backend's update.
        widgets.draw_text(layout, context, session.runner.status.title, "MESH_GRID")
    else:
        widgets.draw_text(layout, context, finding.text, "ERROR" if finding.failed else "MESH_GRID")
    widgets.draw_main_button(layout, "unvoxel.upscale", "MOD_SMOOTH")
    if count > 1:
        layout.prop(context.scene.unvoxel, "as_one", text=f"{count} Objects as One Model")


class Fold(Folded):
    bl_parent_id = "UNVOXEL_PT_upscale"


class UNVOXEL_PT_options(Fold, bpy.types.Panel):
    bl_label = "Options"

    def draw(self, context: bpy.types.Context) -> None:
        draw_options(
            self.layout, shown_settings(context), but=(*GRID_OPTIONS, *STYLE_OPTIONS, *GAME_ASSET, "faces")
        )


class UNVOXEL_PT_parts(Fold, bpy.types.Panel):
    bl_label = "Styles of Parts"

    def draw(self, context: bpy.types.Context) -> None:
        settings = shown_settings(context)
        chosen, offered = styles_by_colour(settings), []
        if results := selected_results(context):
            parts = results[0], *fellow_parts(results)
            offered = list(dict.fromkeys(colour for each in parts for colour in each.unvoxel.colours.split()))
        elif context.mode == "OBJECT" and selected_sources(context):
            offered = detect.current(context).colours
        self.layout.label(
            text="Choose a style, click colours:" if offered else "Select a model to see its colours"
        )
        self.layout.row().prop(settings, "brush", expand=True)
        grid = self.layout.grid_flow(row_major=True, columns=6, even_columns=True, align=True)
        grid.scale_x, grid.scale_y = 3, 1.3
        for colour in dict.fromkeys([*offered[:MOST_SWATCHES], *chosen]):
            initial = chosen.get(colour, "")[:1].upper()
            button = grid.operator(
                "unvoxel.toggle_colour", text=initial, icon_value=swatches.icon(colour), depress=bool(initial)
            )
            button.colour = colour
        self.layout.prop(settings, "blocky_selection")
        if settings.blocky_selection:
            self.layout.row().prop(settings, "selection_style", expand=True)


class UNVOXEL_PT_grid(Fold, bpy.types.Panel):
    bl_label = "Grid"

    def draw(self, context: bpy.types.Context) -> None:
        draw_options(self.layout, shown_settings(context), GRID_OPTIONS)
