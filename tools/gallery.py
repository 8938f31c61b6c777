"""Renders the example models as blocks, after Remesh + Smooth and after Unvoxel, for docs/quality.md."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from tools.build_extension import ROOT
from tools.comparison import blender_with_unvoxel, remeshed


def stage_row(bpy: Any, model: Path) -> None:
    """Side by side: blocks, Remesh + Smooth, Unvoxel in the same clay, and Unvoxel in colour."""
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.unvoxel.import_voxels(filepath=str(model), block_size=1)
    blocks = bpy.context.object
    meshes = [blocks.data.copy(), remeshed(bpy, blocks, 1)]
    bpy.ops.unvoxel.upscale()
    meshes += [bpy.context.object.data.copy(), bpy.context.object.data.copy()]
    bpy.context.object.hide_render = True
    meshes[1].shade_smooth()
    clay = bpy.data.materials.new("Clay")
    clay.diffuse_color = (0.55, 0.42, 0.33, 1)
    for mesh in meshes[1:3]:
        mesh.materials.clear()
        mesh.materials.append(clay)
    for place, mesh in enumerate(meshes):
        shown = bpy.data.objects.new("Shown", mesh)
        bpy.context.scene.collection.objects.link(shown)
        shown.location.x, shown.rotation_euler.z = place * 1.1 * np.hypot(*blocks.dimensions[:2]), -0.6


def main() -> None:
    rows = []
    with blender_with_unvoxel() as bpy, tempfile.TemporaryDirectory() as folder:
        from tools.studio import photograph

        for model in sorted((ROOT / "examples").glob("*.vox")):
            stage_row(bpy, model)
            photograph(Path(folder, "row.png"), 1600, 420)
            rows.append(np.array(Image.open(Path(folder, "row.png")).convert("RGB")))
    Image.fromarray(np.vstack(rows)).save(ROOT / "docs/images/gallery.jpg", quality=90)


if __name__ == "__main__":
    main()
