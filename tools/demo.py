"""Installs the extension, upscales an example through its operators, and writes a .blend and a picture."""

import shutil
import sys
from pathlib import Path

from tools import scratch_blender
from tools.build_extension import ROOT, THIS_PLATFORM, build

OUTPUT = ROOT / "build/demo"


def upscale(model: Path) -> None:
    import bpy

    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.unvoxel.import_voxels(filepath=str(model))
    blocks = bpy.context.object
    bpy.ops.unvoxel.upscale()
    result = bpy.context.object
    blocks.hide_set(False)
    blocks.hide_render = False
    for obj, side in ((blocks, -1), (result, 1)):
        obj.location.x = side * 0.6 * max(blocks.dimensions)
        obj.rotation_euler.z = -0.7


def main() -> None:
    shutil.rmtree(OUTPUT, ignore_errors=True)
    (extension,) = build([THIS_PLATFORM], OUTPUT)
    addon = scratch_blender.install(extension, OUTPUT / "profile")
    import bpy

    from tools.studio import photograph

    try:
        addon.preferences.preferences().python = sys.executable
        print("Upscaling. The first run compiles the backend's kernels, which takes a minute or so.")
        upscale(ROOT / "examples/truck.vox")
        photograph(OUTPUT / "before-after.png", 1000, 450)
        bpy.ops.wm.save_as_mainfile(filepath=str(OUTPUT / "demo.blend"))
    finally:
        scratch_blender.disable()
    print(f"Wrote {OUTPUT / 'before-after.png'} and {OUTPUT / 'demo.blend'}")


if __name__ == "__main__":
    main()
