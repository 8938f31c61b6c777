"""Puts a result in its source's place, and finds the one from the other."""

import bpy

from ..scene.sources import selected_sources
from .company import lineage
from .settings import Settings, sources_of

# On the result's mesh, so that undoing the switch also restores the mesh, which Live changes between steps.
LIVE_KEY = "unvoxel_live"


def is_live(obj: bpy.types.Object) -> bool:
    return obj.type == "MESH" and LIVE_KEY in obj.data and not obj.data.library and bool(sources_of(obj))


def stand_in(name: str, source: bpy.types.Object, mesh: bpy.types.Mesh) -> bpy.types.Object:
    """A new object with the source's pivot, parent, collections and rig."""
    if source.type == "MESH":
        result = source.copy()  # Brings constraints, animation and custom properties too.
        result.name = name
        result.property_unset("unvoxel_views")  # Of blocks that were made from drawings.
        for modifier in list(result.modifiers):
            if modifier.type != "ARMATURE":  # The others were applied to the blocks.
                result.modifiers.remove(modifier)
        result.instance_type, result.show_only_shape_key = "NONE", False
        for slot in result.material_slots:
            slot.link = "DATA"
        result.data = mesh
    else:
        result = bpy.data.objects.new(name, mesh)
        for key in ("parent", "parent_type", "parent_bone", "matrix_parent_inverse", "matrix_basis"):
            setattr(result, key, getattr(source, key))
    editable = [each for each in source.users_collection if not (each.library or each.override_library)]
    for collection in editable or [bpy.context.scene.collection]:
        collection.objects.link(result)
    return result


def follow_hierarchy(new: set[bpy.types.Object]) -> None:
    """Gives each result that hangs from blocks, also by way of other objects, to those blocks' result."""
    results = [obj for obj in bpy.context.view_layer.objects if sources_of(obj)]
    result_of = {source: result for result in results for source in sources_of(result) if source}
    for result in results:
        child = result
        while child.parent and child.parent not in result_of:
            child = child.parent
        parent = result_of.get(child.parent, child)
        is_new = parent in new or result in new
        if is_new and child.is_editable and {child, result}.isdisjoint(lineage(parent)):
            frame = child.parent.matrix_world @ child.matrix_parent_inverse
            if child.parent_type != "OBJECT":
                frame = child.matrix_world @ child.matrix_basis.inverted_safe()
            child.parent, child.parent_type = parent, "OBJECT"
            child.matrix_parent_inverse = parent.matrix_world.inverted_safe() @ frame


def swap(hidden: list[bpy.types.Object], shown: list[bpy.types.Object]) -> None:
    """Hides some objects and shows others, which take over their place in the selection."""
    layer = bpy.context.view_layer
    selected, active = any(obj.select_get() for obj in hidden), layer.objects.active in hidden
    for obj in hidden:
        obj.select_set(False)
        obj.hide_set(True)
        obj.hide_render = True
    for obj in shown:
        obj.hide_set(False)
        obj.hide_render = obj.hide_viewport = False
        obj.select_set(selected or obj.select_get())
    if active and shown:
        layer.objects.active = shown[0]


def blocks_of(results: list[bpy.types.Object]) -> list[bpy.types.Object]:
    """Their sources, as far as those are in the view layer."""
    bpy.context.view_layer.update()
    layer = bpy.context.view_layer.objects
    return [obj for result in results for obj in sources_of(result) if obj and layer.get(obj.name) == obj]


def selected_results(context: bpy.types.Context) -> list[bpy.types.Object]:
    """The results that the selection stands for, if it holds nothing else; the active one first."""
    selection = selected_sources(context)
    chosen = set(selection)
    results = [
        obj
        for obj in context.view_layer.objects
        if obj and (sources := sources_of(obj)) and (obj in chosen or not chosen.isdisjoint(sources))
    ]
    covered = {*results, *(source for result in results for source in sources_of(result))}
    return sorted(results, key=lambda obj: obj != selection[0]) if covered >= chosen else []


def shown_settings(context: bpy.types.Context) -> Settings:
    """A selected result's own settings, or else those for the next Upscale."""
    results = selected_results(context)
    return results[0].unvoxel.settings if results else context.scene.unvoxel
