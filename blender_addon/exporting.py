"""Keeps hidden blocks and earlier results out of exports, and groups LODs in them as engines expect.

Blender's OBJ, STL, PLY and USD exporters leave hidden objects out. Those for glTF and FBX do not.
"""

import copy
import functools
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from typing import Any

import bpy

from .handwork.earlier import HOLDS_KEY
from .options import restore
from .upscaling.assets.levels import all_levels, level_name
from .upscaling.live.cage import DISPLAY_KEY
from .upscaling.settings import sources_of


def left_out() -> set[bpy.types.Object]:
    ours = {obj for obj in bpy.data.objects if HOLDS_KEY in obj}
    ours |= {source for obj in bpy.data.objects for source in sources_of(obj) if source and obj.users}
    return {obj for obj in ours if obj.hide_render and (DISPLAY_KEY in obj or not obj.visible_get())}


class glTF2ExportUserExtension:
    """The glTF exporter looks for a class of this name in every add-on."""

    def gather_tree_filter_tag_hook(self, tree: Any, settings: Any) -> None:
        hidden, levels = left_out(), {level for each in all_levels().values() for level in each}
        for node in tree.nodes.values():
            obj = node.blender_object and node.blender_object.original
            if obj in hidden:
                node.keep_tag = False
            elif obj in levels and node.parent_uuid:  # Though they are hidden, and cannot be selected.
                node.keep_tag = tree.nodes[node.parent_uuid].keep_tag

    def gather_gltf_extensions_hook(self, gltf: Any, settings: Any) -> None:
        chains = {result.name: {each.name for each in levels} for result, levels in all_levels().items()}
        ours = {obj.name for obj in bpy.data.objects if sources_of(obj)}.union(*chains.values())
        skins = {
            index for index, node in enumerate(gltf.nodes) if node.skin is not None and node.name in ours
        }
        for index, node in enumerate(list(gltf.nodes)):
            levels = [at for at in node.children or () if gltf.nodes[at].name in chains.get(node.name, ())]
            for level in (gltf.nodes[at] for at in levels):
                if level.scale and not any(level.scale):  # Under a frame that is not shown. It would stay so.
                    _put_at_parent(level)
            if levels and index in skins:
                node.name = level_name(node.name, 0)
            elif levels and node.mesh is not None:
                _as_group(gltf, index)
        _as_roots(gltf, skins)


def _put_at_parent(node: Any) -> None:
    node.translation = node.rotation = node.scale = node.matrix = None


def _as_group(gltf: Any, index: int) -> None:
    """A result's node hands its mesh to a new child."""
    group = gltf.nodes[index]
    first = copy.copy(group)
    first.name, first.children = level_name(group.name, 0), []
    _put_at_parent(first)
    group.mesh = group.skin = group.weights = None
    group.children.insert(0, len(gltf.nodes))
    for target in (channel.target for each in gltf.animations for channel in each.channels):
        if (target.node, target.path) == (index, "weights"):
            target.node = len(gltf.nodes)
    gltf.nodes.append(first)


def _as_roots(gltf: Any, skins: set[int]) -> None:
    """Only its bones place a skinned mesh, so the format wants it to have no parent.

    One that carries other objects stays, as they do follow its parent.
    """
    skins = {index for index in skins if skins.issuperset(gltf.nodes[index].children or ())}
    for scene in gltf.scenes if skins else ():
        stack = list(scene.nodes)
        while stack:
            node = gltf.nodes[stack.pop()]
            children = node.children or []
            stack += children
            scene.nodes += [child for child in children if child in skins]
            node.children = [child for child in children if child not in skins]


@contextmanager
def _as_lod_group(
    result: bpy.types.Object, levels: list[bpy.types.Object]
) -> Iterator[list[bpy.types.Object]]:
    """Gives the objects to export besides the result. Those of one that moves stay its children."""
    name, world, chain = result.name, result.matrix_world.copy(), [result, *levels]
    with ExitStack() as undo:
        undo.callback(setattr, result, "name", name)
        result.name = level_name(name, 0)
        if result.constraints or (result.animation_data and result.animation_data.action):
            yield levels
            return
        group = bpy.data.objects.new(name, None)
        undo.callback(bpy.data.objects.remove, group)
        bpy.context.scene.collection.objects.link(group)
        group["fbx_type"] = "LodGroup"  # Which the exporter writes as the type of node that Unreal looks for.
        restore(group, _parentage(result) | {"matrix_basis": result.matrix_basis})
        for obj in chain:
            inverse = world.inverted_safe() @ obj.matrix_world @ obj.matrix_basis.inverted_safe()
            undo.callback(restore, obj, _parentage(obj))
            restore(obj, {"parent": group, "parent_type": "OBJECT", "matrix_parent_inverse": inverse})
        yield [group, *levels]


def _parentage(obj: bpy.types.Object) -> dict[str, Any]:
    """In the order in which to set it, as each of the first three resets the last."""
    kinship = {key: getattr(obj, key) for key in ("parent", "parent_type", "parent_bone")}
    return kinship | {"matrix_parent_inverse": obj.matrix_parent_inverse.copy()}


def register() -> None:
    """The FBX exporter has no hook, so the function that writes a file is wrapped."""
    exporter: Any = import_module("io_scene_fbx.export_fbx_bin")
    save = exporter.save_single

    @functools.wraps(save)
    def save_without_hidden(*arguments: Any, context_objects: Any = None, **options: Any) -> Any:
        hidden = left_out()
        shown = [obj for obj in context_objects or () if obj not in hidden]
        with ExitStack() as groups:
            for result, levels in all_levels().items():
                if result in shown and result.is_editable:
                    shown += groups.enter_context(_as_lod_group(result, levels))
            bpy.context.view_layer.update()
            return save(*arguments, context_objects=list(dict.fromkeys(shown)), **options)

    exporter.save_single = save_without_hidden


def unregister() -> None:
    exporter: Any = import_module("io_scene_fbx.export_fbx_bin")
    exporter.save_single = getattr(exporter.save_single, "__wrapped__", exporter.save_single)
