"""Installs the extension in the bpy module, in a profile that is not the user's own."""

import os
import sys
from pathlib import Path
from types import ModuleType

ADDON = "bl_ext.user_default.unvoxel"


def install(extension: Path, profile: Path) -> ModuleType:
    """The add-on's package, enabled. Call it before anything imports bpy, which reads its profile once."""
    profile.mkdir(parents=True, exist_ok=True)
    os.environ["BLENDER_USER_RESOURCES"] = str(profile)
    import bpy

    assert Path(bpy.utils.resource_path("USER")).samefile(profile), "bpy was imported too early"
    bpy.ops.extensions.package_install_files(
        filepath=str(extension), repo="user_default", enable_on_install=True
    )
    return sys.modules[ADDON]


def disable() -> None:
    """Blender as a module may hang at exit while an add-on's classes are registered."""
    import bpy

    bpy.ops.preferences.addon_disable(module=ADDON)
