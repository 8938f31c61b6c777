"""What the gallery and the benchmark share: Unvoxel installed in Blender, and Blender's own alternatives."""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tools import scratch_blender
from tools.build_extension import THIS_PLATFORM, build


@contextmanager
def blender_with_unvoxel() -> Iterator[Any]:
    """The bpy module, with the extension built and installed in a scratch profile."""
    with tempfile.TemporaryDirectory() as folder:
        (extension,) = build([THIS_PLATFORM], Path(folder))
        addon = scratch_blender.install(extension, Path(folder, "profile"))
        import bpy

        try:
            addon.preferences.preferences().python = sys.executable
            yield bpy
        finally:
            scratch_blender.disable()


def remeshed(bpy: Any, blocks: Any, block_size: float) -> Any:
    """A new mesh: the object after Voxel Remesh at an eighth of a block, then 100 rounds of Smooth."""
    blocks.modifiers.new("Remesh", "REMESH").voxel_size = block_size / 8
    smooth = blocks.modifiers.new("Smooth", "SMOOTH")
    smooth.factor, smooth.iterations = 1.0, 100
    return _applied(bpy, blocks)


def bevelled(bpy: Any, blocks: Any, block_size: float) -> Any:
    """A new mesh: the object after Bevel, a quarter of a block wide, in three segments."""
    blocks.data.shade_smooth()
    bevel = blocks.modifiers.new("Bevel", "BEVEL")
    bevel.width, bevel.segments, bevel.harden_normals = block_size / 4, 3, True
    mesh = _applied(bpy, blocks)
    blocks.data.shade_flat()
    return mesh


def _applied(bpy: Any, blocks: Any) -> Any:
    mesh = bpy.data.meshes.new_from_object(blocks.evaluated_get(bpy.context.evaluated_depsgraph_get()))
    blocks.modifiers.clear()
    return mesh
