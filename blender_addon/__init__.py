"""Unvoxel for Blender. Uses only bpy, NumPy and the standard library; the backend is a child process."""

import bpy

from . import exporting, live, photos, preferences, session, settings, training, views
from .exporting import glTF2ExportUserExtension  # noqa: F401 (the exporter looks for it here)
from .handwork import panel as earlier_panel
from .scene import images
from .tasks import deliver, detect
from .ui import (
    backend_operators,
    backend_panel,
    import_operator,
    model_choice,
    swatches,
    upscale_operators,
    upscale_panel,
)

CLASSES = (
    *settings.CLASSES,
    *preferences.CLASSES,
    *deliver.CLASSES,
    *earlier_panel.CLASSES,
    *backend_operators.CLASSES,
    *import_operator.CLASSES,
    *upscale_operators.CLASSES,
    *model_choice.CLASSES,
    *upscale_panel.CLASSES,
    *live.CLASSES,
    *photos.CLASSES,
    *views.CLASSES,
    *training.CLASSES,
    *backend_panel.CLASSES,
)
MODULES = (
    settings,
    session,
    images,
    exporting,
    detect,
    swatches,
    import_operator,
    live,
    photos,
    views,
    training,
)


def register() -> None:
    for kind in CLASSES:
        bpy.utils.register_class(kind)
    for module in MODULES:
        module.register()


def unregister() -> None:
    for module in reversed(MODULES):
        module.unregister()
    for kind in reversed(CLASSES):
        bpy.utils.unregister_class(kind)
