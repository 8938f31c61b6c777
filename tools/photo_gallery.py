"""Renders what photos become, from all round. With no arguments, it makes the manual's picture."""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np
from PIL import Image

import unvoxel
from tools.build_extension import ROOT
from tools.studio import photograph
from unvoxel.core.progress import unwatched
from unvoxel.photo.options import PhotoOptions
from unvoxel.photo.pipeline import guess_shapes

CELL = 200
TURNS = (0, -60, 90, 180, 0)  # Degrees from the photo's side. The last is shown without colour.
TOYS = [unvoxel.Mark(point=(230, 300)), unvoxel.Mark(box=(425, 85, 755, 435))]


def row_of(made: unvoxel.Result, folder: Path) -> np.ndarray:
    """(CELL, 6 CELL, 3) uint8: the cut-out, then the mesh at each turn."""
    (standing,) = guess_shapes(made.cutouts, PhotoOptions(), unwatched)
    bpy.ops.wm.read_homefile(use_empty=True)
    replace(made, transform=np.eye(4)).save(folder / "object.glb")  # Without its heading among the others.
    for place, turn in enumerate(TURNS):
        bpy.ops.import_scene.gltf(filepath=str(folder / "object.glb"))
        (obj,) = bpy.context.selected_objects
        bpy.ops.object.transform_apply()
        bpy.ops.object.origin_set(type="ORIGIN_GEOMETRY", center="BOUNDS")
        scale = 1 / max(obj.dimensions)
        obj.location, obj.scale = (1.4 * place, 0, scale * obj.dimensions.z / 2), [scale] * 3
        angle = standing.viewpoint.camera.turn + np.radians(turn)
        obj.rotation_mode, obj.rotation_euler = "XYZ", (0, 0, angle)
    obj.data.materials.clear()
    photograph(folder / "row.png", len(TURNS) * CELL, CELL)
    render = np.array(Image.open(folder / "row.png").convert("RGB"))
    colours, coverage = made.cutouts[0].framed(CELL)
    cutout = render[0, 0] + (colours - np.float32(render[0, 0])) * coverage[..., None]
    return np.hstack([cutout.astype(np.uint8), render])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", nargs="*", type=Path)
    parser.add_argument("--output", type=Path, default=ROOT / "docs/images/photo-results.png")
    arguments = parser.parse_args()
    objects = [made for photo in arguments.photos for made in unvoxel.from_photo(photo)]
    with tempfile.TemporaryDirectory() as temporary:
        rows = [
            row_of(made, Path(temporary))
            for made in objects or unvoxel.from_photo(ROOT / "examples/toys.jpg", TOYS)
        ]
    Image.fromarray(np.vstack(rows)).save(arguments.output, optimize=True)


if __name__ == "__main__":
    main()
