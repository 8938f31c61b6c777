"""Drives the add-on in the bpy module, as clicks would."""

import sys
import time
from pathlib import Path
from typing import Any

from tools.comparison import remeshed
from tools.scratch_blender import ADDON


class Panel:
    def __init__(self, bpy: Any) -> None:
        self.bpy, self.session = bpy, sys.modules[ADDON].session
        self.blocks: Any = None
        bpy.context.preferences.system.use_online_access = True  # For the pretrained models.

    def open(self, model: Path | None = None, **settings: Any) -> None:
        """A new file with the blocks of `model`, and the panel's settings."""
        self.bpy.ops.wm.read_homefile(use_empty=True)
        if model:
            self.bpy.ops.unvoxel.import_voxels(filepath=str(model), block_size=1)
            self.blocks = self.bpy.context.object
        for name, value in settings.items():
            setattr(self.bpy.context.scene.unvoxel, name, value)

    def stop_backend(self) -> None:
        self.session.runner.stop_child()

    def upscale(self) -> float:
        """Press Upscale and follow the job as the timer does. Returns the longest that Blender was held."""
        context, runner = self.bpy.context, self.session.runner
        self.blocks.hide_set(False)
        self.blocks.select_set(True)
        context.view_layer.objects.active = self.blocks
        start = time.perf_counter()
        self.bpy.ops.unvoxel.upscale(wait=False)
        longest = time.perf_counter() - start
        while runner.tasks:
            time.sleep(runner.pause)
            start = time.perf_counter()
            self.session.poll()
            longest = max(longest, time.perf_counter() - start)
        if context.object == self.blocks:
            raise RuntimeError(self.session.messages)
        self.bpy.data.batch_remove([context.object.data, context.object])
        return longest

    def remesh(self) -> None:
        """Blender's own alternative."""
        self.blocks.hide_set(False)
        self.bpy.data.meshes.remove(remeshed(self.bpy, self.blocks, 1))

    def photo(self, path: str) -> None:
        self.bpy.ops.unvoxel.add_photos(filepath=path)
        self.bpy.ops.unvoxel.make_objects()

    def views(self, drawings: dict[str, str]) -> None:
        for view, path in drawings.items():
            setattr(self.bpy.context.scene.unvoxel_views, view, path)
        self.bpy.ops.unvoxel.from_views()
