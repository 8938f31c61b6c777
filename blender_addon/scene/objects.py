"""Finding and selecting objects."""

import bpy


def select_only(chosen: list[bpy.types.Object]) -> None:
    """The first becomes the active object."""
    layer = bpy.context.view_layer
    for obj in list(layer.objects.selected):
        obj.select_set(False)
    for obj in chosen:
        obj.select_set(True)
    layer.objects.active = chosen[0]


def present_objects() -> dict[int, bpy.types.Object]:
    """The view layer's objects by `session_uid`, which outlasts undo as references to them do not."""
    bpy.context.view_layer.update()
    return {obj.session_uid: obj for obj in bpy.context.view_layer.objects}
