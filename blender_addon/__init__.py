"""Unvoxel for Blender. Uses only bpy, NumPy and the standard library; the backend is a child process.

A module's classes are registered in the order in which it defines them. It may also have `POINTERS` to its
stored settings, `HANDLERS` for Blender's events, and its own `register` and `unregister`.
"""

from importlib import import_module

import bpy

from .exporting import glTF2ExportUserExtension  # noqa: F401 (the exporter looks for it here)

MODULES = [
    import_module(f".{package}{name}", __package__)
    for package, names in {
        "": "session records exporting scene.images jobs.deliver handwork.panel",
        "sidebar.": "panels options",
        "upscaling.": "settings detect swatches importing operators panel",
        "upscaling.live.": "operators watching",
        "quads.": "operators",
        "asset_": "panel",
        "photos.": "settings operators correct panel",
        "drawings.": "settings shown operators correct panel",
        "training.": "settings operators panel models",
        "backend.": "operators panel",
    }.items()
    for name in names.split()
]
CLASSES = [
    each
    for module in MODULES
    for each in vars(module).values()
    if isinstance(each, type)
    and issubclass(each, bpy.types.bpy_struct)
    and each.__module__ == module.__name__
]
POINTERS = [each for module in MODULES for each in getattr(module, "POINTERS", ())]
HANDLERS = [each for module in MODULES for each in getattr(module, "HANDLERS", ())]


def register() -> None:
    for kind in CLASSES:
        bpy.utils.register_class(kind)
    for owner, name, kind in POINTERS:
        setattr(owner, name, bpy.props.PointerProperty(type=kind))
    for event, handler in HANDLERS:
        event.append(bpy.app.handlers.persistent(handler))
    for module in MODULES:
        if hasattr(module, "register"):
            module.register()


def unregister() -> None:
    for module in reversed(MODULES):
        if hasattr(module, "unregister"):
            module.unregister()
    for event, handler in HANDLERS:
        event.remove(handler)
    for owner, name, _ in POINTERS:
        delattr(owner, name)
    for kind in reversed(CLASSES):
        bpy.utils.unregister_class(kind)
