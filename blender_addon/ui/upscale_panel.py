"""The Upscale panel: one button, with the options folded beneath it."""

import bpy

from .. import session
from ..handwork.panel import draw_earlier
from ..live.cage import is_live
from ..live.panel import draw_live
from ..scene.objects import selected_results
from ..scene.sources import selected_sources
from ..settings import OPTIONS, SCENE_OPTIONS, Settings, is_switched
from ..tasks import backend, detect
from . import status, swatches
from .model_choice import draw_if_missing, draw_model_choice
from .upscale_operators import UNVOXEL_OT_show_colours, shown_settings

GRID_OPTIONS = ("block_size", "resolution", "fit")


class UNVOXEL_PT_upscale(status.Sidebar, bpy.types.Panel):
    bl_label = "Upscale"

    def draw_header_preset(self, context: bpy.types.Context) -> None:
        status.draw_folded(self.layout, session.runner, session.messages)

    def draw(self, context: bpy.types.Context) -> None:
        layout = self.layout
        if status.draw_until_ready(layout, context):
            if results := selected_results(context):
                _draw_result(layout, context, results[0])
                draw_earlier(layout, context, results[0], can_bring_back=not is_live(results[0]))
            elif selection := selected_sources(context):
                _draw_selection(layout, context, len(selection))
            else:
                status.draw_text(
                    layout, context, "Select a blocky model, or drop a voxel file on the viewport."
                )
                status.draw_main_button(layout, "unvoxel.import_voxels", "IMPORT")
            draw_if_missing(layout, context, shown_settings(context).model, "upscaler")
            if UNVOXEL_OT_show_colours.poll(context):
                layout.operator("unvoxel.show_colours", icon="COLOR")
        status.draw_messages(layout, context)


def _draw_result(layout: bpy.types.UILayout, context: bpy.types.Context, result: bpy.types.Object) -> None:
    status.draw_text(layout, context, result.unvoxel.grid, "MESH_GRID")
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
    elif (
        session.runner.job
    ):  # Usually the search for blocks, but after an update of the add-on, the backend's.
        status.draw_text(layout, context, session.runner.status.title, "MESH_GRID")
    else:
        status.draw_text(layout, context, finding.text, "ERROR" if finding.failed else "MESH_GRID")
    status.draw_main_button(layout, "unvoxel.upscale", "MOD_SMOOTH")
    if count > 1:
        layout.prop(context.scene.unvoxel, "as_one", text=f"{count} Objects as One Model")


def _draw_options(layout: bpy.types.UILayout, settings: Settings, names: list[str]) -> None:
    layout.use_property_split, layout.use_property_decorate = True, False
    column = layout.column()
    for name in names:
        if name == "model":
            draw_model_choice(column, settings, name, "upscaler")
        elif is_switched(name):
            column.row(heading=OPTIONS[name]["label"]).prop(settings, f"auto_{name}")
            if not getattr(settings, f"auto_{name}"):
                column.prop(settings, name, text=" ")
        else:
            column.prop(settings, name)


class Fold(status.Sidebar):
    bl_parent_id = "UNVOXEL_PT_upscale"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return backend.is_usable()


class UNVOXEL_PT_options(Fold, bpy.types.Panel):
    bl_label = "Options"

    def draw(self, context: bpy.types.Context) -> None:
        names = [name for name in SCENE_OPTIONS if name not in (*GRID_OPTIONS, "blocky_colours")]
        _draw_options(self.layout, shown_settings(context), names)


class UNVOXEL_PT_blocky(Fold, bpy.types.Panel):
    bl_label = "Keep Blocky"

    def draw(self, context: bpy.types.Context) -> None:
        settings = shown_settings(context)
        chosen, offered = settings.blocky_colours.split(), []
        if results := selected_results(context):
            offered = results[0].unvoxel.colours.split()
        elif context.mode == "OBJECT" and selected_sources(context):
            offered = detect.current(context).colours
        self.layout.label(
            text="Click the colours to keep:" if offered else "Select a model to see its colours"
        )
        grid = self.layout.grid_flow(row_major=True, columns=6, even_columns=True, align=True)
        grid.scale_x, grid.scale_y = 3, 1.3
        for colour in dict.fromkeys(offered + chosen):
            button = grid.operator(
                "unvoxel.toggle_colour", text="", icon_value=swatches.icon(colour), depress=colour in chosen
            )
            button.colour = colour
        self.layout.prop(settings, "blocky_selection")


class UNVOXEL_PT_grid(Fold, bpy.types.Panel):
    bl_label = "Grid"

    def draw(self, context: bpy.types.Context) -> None:
        _draw_options(self.layout, shown_settings(context), list(GRID_OPTIONS))


CLASSES = (UNVOXEL_PT_upscale, UNVOXEL_PT_options, UNVOXEL_PT_blocky, UNVOXEL_PT_grid)
