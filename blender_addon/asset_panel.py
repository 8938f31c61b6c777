"""The Game Asset section of the Upscale panel."""

import bpy

from .quads.operators import draw_quads
from .sidebar import widgets
from .sidebar.options import draw_options
from .upscaling.assets.levels import levels_of
from .upscaling.objects import selected_results, shown_settings
from .upscaling.panel import Fold


class UNVOXEL_PT_game_asset(Fold, bpy.types.Panel):
    bl_label = "Game Asset"

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.layout, shown_settings(context)
        draw_options(layout, settings, ("faces", "lods", *("lod_count", "lod_ratio") * settings.lods))
        if not (settings.lods or settings.palette or settings.atlas or settings.normal_map):  # They imply it.
            draw_options(layout, settings, ("texture",))
        draw_options(layout, settings, ("palette", "atlas"))
        unwrapping = layout.column()
        unwrapping.active = not settings.palette
        draw_options(unwrapping, settings, ("normal_map", "texture_size"))
        if (results := selected_results(context)) and (levels := levels_of(results[0])):
            counts = " · ".join(f"{len(each.data.polygons):,}" for each in (results[0], *levels.values()))
            widgets.draw_text(layout, context, f"{counts} faces", "MOD_DECIM")
        draw_quads(layout, context)
