"""Renders examples/toys.jpg, a stand-in for a photo of two toys. Run `python -m tools.example_photo`."""

import tempfile
from pathlib import Path

import bpy
from PIL import Image

import unvoxel
from tools.build_extension import ROOT
from tools.studio import photograph

# Each toy's place along X and its turn, in radians.
TOYS = {"truck": (-1.3, 0.7), "statue": (1.3, -0.4)}


def main() -> None:
    bpy.ops.wm.read_homefile(use_empty=True)
    with tempfile.TemporaryDirectory() as temporary:
        for name, (x, turn) in TOYS.items():
            unvoxel.upscale(ROOT / f"examples/{name}.vox").save(Path(temporary, "toy.glb"))
            bpy.ops.import_scene.gltf(filepath=str(Path(temporary, "toy.glb")))
            (toy,) = bpy.context.selected_objects
            bpy.ops.object.origin_set(type="ORIGIN_GEOMETRY", center="BOUNDS")
            scale = 2 / max(toy.dimensions)
            toy.location, toy.scale = (x, 0, scale * toy.dimensions.z / 2), [scale] * 3
            toy.rotation_mode, toy.rotation_euler = "XYZ", (0, 0, turn)
        photograph(Path(temporary, "toys.png"), 800, 520)
        Image.open(Path(temporary, "toys.png")).convert("RGB").save(ROOT / "examples/toys.jpg", quality=90)


if __name__ == "__main__":
    main()
