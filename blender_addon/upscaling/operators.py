"""The buttons of the Upscale panel."""

import bpy

from ..jobs.operators import TaskOperator
from ..process.runner import Steps
from ..scene import meshes
from ..scene.materials import RECIPE_KEY
from ..scene.sources import selected_sources
from . import detect, objects, tasks
from .objects import is_live, selected_results, shown_settings
from .settings import store_styles, styles_by_colour


class SelectionOperator:
    @classmethod
    def poll(cls: type[bpy.types.Operator], context: bpy.types.Context) -> bool:
        cls.poll_message_set("Select a model in Object Mode")
        return context.mode == "OBJECT" and bool(selected_sources(context))


class UNVOXEL_OT_upscale(SelectionOperator, TaskOperator, bpy.types.Operator):
    """Make a smooth, coloured mesh from each selected model. The blocks are hidden, and stay as they are"""

    bl_idname = "unvoxel.upscale"
    bl_label = "Upscale"

    def steps(self, context: bpy.types.Context) -> Steps:
        return tasks.upscale(selected_sources(context), context.scene.unvoxel)


class ResultOperator:
    @classmethod
    def poll(cls: type[bpy.types.Operator], context: bpy.types.Context) -> bool:
        cls.poll_message_set("Select an upscaled model or its blocks in Object Mode, with Live off")
        results = selected_results(context)
        return context.mode == "OBJECT" and bool(results) and not any(map(is_live, results))


class UNVOXEL_OT_update(ResultOperator, TaskOperator, bpy.types.Operator):
    """Upscale again from the blocks as they are now, with the options below. Your work on it is kept"""

    bl_idname = "unvoxel.update"
    bl_label = "Update"

    def steps(self, context: bpy.types.Context) -> Steps:
        return tasks.update(selected_results(context))


class UNVOXEL_OT_swap(ResultOperator, bpy.types.Operator):
    """Switch between the smooth model and its blocks, to compare them or to edit the blocks"""

    bl_idname = "unvoxel.swap"
    bl_label = "Show Blocks"
    bl_options = {"UNDO"}

    def execute(self, context: bpy.types.Context) -> set[str]:
        results = selected_results(context)
        sources = objects.blocks_of(results)
        if not sources:
            self.report({"ERROR"}, "The blocks were deleted, or are in an excluded collection.")
            return {"CANCELLED"}
        objects.swap(*((results, sources) if results[0].visible_get() else (sources, results)))
        return {"FINISHED"}


class UNVOXEL_OT_detect(SelectionOperator, TaskOperator, bpy.types.Operator):
    """Find the blocks of this model. It is large, so reading it takes a moment"""

    bl_idname = "unvoxel.detect"
    bl_label = "Detect Grid"

    def steps(self, context: bpy.types.Context) -> Steps:
        return detect.detect()


class UNVOXEL_OT_toggle_colour(bpy.types.Operator):
    """Give blocks of this colour the style chosen above. Click again, and they follow the whole model"""

    bl_idname = "unvoxel.toggle_colour"
    bl_label = "Style Colour"
    bl_options = {"UNDO", "INTERNAL"}

    colour: bpy.props.StringProperty()

    def execute(self, context: bpy.types.Context) -> set[str]:
        settings = shown_settings(context)
        styles = styles_by_colour(settings)
        if styles.pop(self.colour, None) != settings.brush:
            styles[self.colour] = settings.brush
        store_styles(settings, styles)
        return {"FINISHED"}


class UNVOXEL_OT_show_colours(bpy.types.Operator):
    """Solid view is hiding this model's colours. Change its Color setting so that they show"""

    bl_idname = "unvoxel.show_colours"
    bl_label = "Show Colours"
    bl_options = {"INTERNAL"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        obj, shading = context.active_object, getattr(context.space_data, "shading", None)
        ours = obj and obj.active_material and RECIPE_KEY in obj.active_material and obj.type == "MESH"
        return bool(
            ours and shading and shading.type == "SOLID" and shading.color_type != meshes.colour_mode(obj)
        )

    def execute(self, context: bpy.types.Context) -> set[str]:
        context.space_data.shading.color_type = meshes.colour_mode(context.active_object)
        return {"FINISHED"}
