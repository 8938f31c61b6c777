"""Renders artists' models beside Blender's own alternatives and in each style, for the README and the docs.

The models are not in the project. Give a folder that holds them, however deep: they come from Mike Judge's
github.com/mikelovesrobots/mmmm (CC BY 4.0), and the wizard from Adam Davidson's
github.com/Arlorean/Voxels (MIT).
"""

import argparse
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from tools.build_extension import ROOT
from tools.comparison import bevelled, blender_with_unvoxel, remeshed

STYLES = ("Blocks", "Crisp", "Auto", "Organic")
# By file: the width of a column, the columns, and the models.
PICTURES = {
    "styles.jpg": (300, ("Input", *STYLES), ("wizard", "alien_eye1a", "veh_mini1")),
    "gallery.jpg": (
        240,
        ("Input", "Remesh + Smooth", "Bevel", *STYLES),
        ("chr_chef", "mob_bear", "obj_pumpkin", "veh_mini1", "obj_playgrnd1", "piano"),
    ),
}
HEADING = 36  # Pixels.


def mesh_for(bpy: Any, column: str, blocks: Any) -> Any:
    if column == "Input":
        return blocks.data.copy()
    if column == "Bevel":
        return bevelled(bpy, blocks, 1)
    if column == "Remesh + Smooth":
        mesh = remeshed(bpy, blocks, 1)
        mesh.shade_smooth()
        mesh.materials[0] = clay = bpy.data.materials.new("Clay")  # Remesh drops the colours.
        clay.diffuse_color = (0.55, 0.42, 0.33, 1)
        return mesh
    bpy.context.scene.unvoxel.style = column.lower()
    bpy.ops.unvoxel.upscale()
    mesh = bpy.context.object.data
    bpy.ops.unvoxel.swap()
    bpy.data.objects.remove(next(obj for obj in bpy.data.objects if obj.data == mesh))
    return mesh


def render_row(bpy: Any, model: Path, columns: tuple[str, ...], width: int) -> Image.Image:
    from tools.studio import photograph

    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.unvoxel.import_voxels(filepath=str(model), block_size=1)
    blocks = bpy.context.object
    meshes = [mesh_for(bpy, column, blocks) for column in columns]
    blocks.hide_render = True
    x, y, z = blocks.dimensions
    pitch = 1.15 * max(np.hypot(x, y), z)
    for place, mesh in enumerate(meshes):
        shown = bpy.data.objects.new("Shown", mesh)
        bpy.context.scene.collection.objects.link(shown)
        shown.location.x, shown.rotation_euler.z = place * pitch, -0.6
    height = round(width * (0.92 * z + 0.39 * np.hypot(x, y)) / pitch) + 16
    with tempfile.TemporaryDirectory() as folder:
        photograph(Path(folder, "row.png"), width * len(columns), height, pitch * len(columns))
        with Image.open(Path(folder, "row.png")) as row:
            return row.convert("RGB")


def heading(columns: tuple[str, ...], width: int) -> Image.Image:
    strip = Image.new("RGB", (width * len(columns), HEADING), (40, 42, 46))
    for place, column in enumerate(columns):
        middle = (width * (place + 0.5), HEADING / 2)
        ImageDraw.Draw(strip).text(middle, column, "white", ImageFont.load_default(20), "mm")
    return strip


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    files = {path.stem: path for path in parser.parse_args().folder.rglob("*.vox")}
    if missing := {model for *_, models in PICTURES.values() for model in models} - files.keys():
        parser.error(f"the folder lacks {', '.join(sorted(missing))}")
    with blender_with_unvoxel() as bpy:
        for name, (width, columns, models) in PICTURES.items():
            rows = [render_row(bpy, files[model], columns, width) for model in models]
            picture = Image.fromarray(np.vstack(list(map(np.array, [heading(columns, width), *rows]))))
            picture.save(ROOT / "docs/images" / name, quality=90)


if __name__ == "__main__":
    main()
