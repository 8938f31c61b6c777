"""The Live switch, and the way to a live result's blocks."""

import bpy

from ... import session
from ...errors import UnvoxelError
from .. import objects
from ..objects import LIVE_KEY, is_live, selected_results
from ..tasks import present_sources
from . import watching
from .cage import fit_cages


class OnResults:
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls: type[bpy.types.Operator], context: bpy.types.Context) -> bool:
        cls.poll_message_set("Select an upscaled model or its blocks")
        return bool(selected_results(context))

    def execute(self: bpy.types.Operator, context: bpy.types.Context) -> set[str]:
        if context.mode != "OBJECT":  # An undo step of another mode would not hold these changes.
            bpy.ops.object.mode_set(mode="OBJECT")
        try:
            self.change(selected_results(context))
        except UnvoxelError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}


class UNVOXEL_OT_live(OnResults, bpy.types.Operator):
    """Keep the result in step with its blocks and options, like a modifier"""

    bl_idname = "unvoxel.live"
    bl_label = "Live"

    def change(self, results: list[bpy.types.Object]) -> None:
        if is_live(results[0]):
            _turn_off(results)
        else:
            _turn_on(results)
            session.messages.clear()  # They are about a mesh that Live will replace.
        watching.wake()


class UNVOXEL_OT_edit_blocks(OnResults, bpy.types.Operator):
    """Edit the blocks, as a cage over the result"""

    bl_idname = "unvoxel.edit_blocks"
    bl_label = "Edit Blocks"

    def change(self, results: list[bpy.types.Object]) -> None:
        _select_blocks(results)
        if bpy.ops.object.editmode_toggle.poll():
            bpy.ops.object.editmode_toggle()


def _turn_on(results: list[bpy.types.Object]) -> None:
    if any(result.library or result.override_library or result.data.library for result in results):
        raise UnvoxelError("A result that is linked from another file cannot be live. Make it local first.")
    _select_blocks(results)
    for result in results:
        if result.data.users > 1:  # Blocks that were alike share a result, but may now be edited apart.
            result.data = result.data.copy()
        result.data[LIVE_KEY] = True
        result.hide_set(False)
        result.hide_render = False
    fit_cages()


def _turn_off(results: list[bpy.types.Object]) -> None:
    for result in results:
        result.data.pop(LIVE_KEY, None)
    still_caged = set(objects.blocks_of(fit_cages()))
    objects.swap([obj for obj in objects.blocks_of(results) if obj not in still_caged], results)


def _select_blocks(results: list[bpy.types.Object]) -> None:
    sources = [obj for result in results for obj in present_sources(result)]
    for result in results:
        result.select_set(False)
    for obj in sources:
        obj.hide_set(False)
        obj.hide_viewport = False
        obj.select_set(True)
    bpy.context.view_layer.objects.active = sources[0]
