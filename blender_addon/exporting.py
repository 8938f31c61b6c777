"""Keeps hidden blocks and earlier results out of exports.

Blender's OBJ, STL, PLY and USD exporters leave hidden objects out. Those for glTF and FBX do not.
"""

import functools
from importlib import import_module
from typing import Any

import bpy

from .handwork.earlier import HOLDS_KEY
from .upscaling.live.cage import DISPLAY_KEY
from .upscaling.settings import sources_of


def left_out() -> set[bpy.types.Object]:
    ours = {obj for obj in bpy.data.objects if HOLDS_KEY in obj}
    ours |= {source for obj in bpy.data.objects for source in sources_of(obj) if source and obj.users}
    return {obj for obj in ours if obj.hide_render and (DISPLAY_KEY in obj or not obj.visible_get())}


class glTF2ExportUserExtension:
    """The glTF exporter looks for a class of this name in every add-on."""

    def gather_tree_filter_tag_hook(self, tree: Any, settings: Any) -> None:
        hidden = left_out()
        for node in tree.nodes.values():
            if node.blender_object and node.blender_object.original in hidden:
                node.keep_tag = False


def register() -> None:
    """The FBX exporter has no hook, so the function that writes a file is wrapped."""
    exporter: Any = import_module("io_scene_fbx.export_fbx_bin")
    save = exporter.save_single

    @functools.wraps(save)
    def save_without_hidden(*arguments: Any, context_objects: Any = None, **options: Any) -> Any:
        hidden = left_out()
        shown = context_objects and [obj for obj in context_objects if obj not in hidden]
        return save(*arguments, context_objects=shown, **options)

    exporter.save_single = save_without_hidden


def unregister() -> None:
    exporter: Any = import_module("io_scene_fbx.export_fbx_bin")
    exporter.save_single = getattr(exporter.save_single, "__wrapped__", exporter.save_single)
