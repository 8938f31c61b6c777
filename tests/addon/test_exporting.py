"""Blender's exporters, with their default settings."""

import shutil
from pathlib import Path

import bpy
import pytest
from scenes import assert_baked_like_stairs, reopen, sculpt, stairs, update, upscale

FORMATS = {
    "glb": ("export_scene.gltf", "import_scene.gltf"),
    "fbx": ("export_scene.fbx", "import_scene.fbx"),
    "obj": ("wm.obj_export", "wm.obj_import"),
    "stl": ("wm.stl_export", "wm.stl_import"),
    "ply": ("wm.ply_export", "wm.ply_import"),
    "usdc": ("wm.usd_export", "wm.usd_import"),
}


def call(operator, path):
    group, name = operator.split(".")
    getattr(getattr(bpy.ops, group), name)(filepath=str(path))


@pytest.mark.parametrize("reopened", [False, True])
@pytest.mark.parametrize("ending", FORMATS)
def test_an_export_holds_the_result_alone_and_finds_its_image(tmp_path, ending, reopened):
    stairs()
    result = upscale(scale="2", texture=True)
    sculpt(result)
    update(result)
    triangles, path = len(result.data.polygons), tmp_path / f"model.{ending}"
    if reopened:
        reopen(tmp_path / "work.blend")
    file = Path(bpy.data.images[0].filepath)
    call(FORMATS[ending][0], path)
    assert b"unvoxel_position" not in path.read_bytes()
    bpy.ops.wm.read_homefile(use_empty=True)
    call(FORMATS[ending][1], path)
    assert [len(mesh.polygons) for mesh in bpy.data.meshes] == [triangles]
    found = [image.size[0] > 1 for image in bpy.data.images]
    if ending == "fbx":  # Blender's importer follows no absolute path, though other programs do.
        found = [file.is_file() and bytes(file) in path.read_bytes()]
    assert found == [True] * (ending not in ("stl", "ply"))


def test_blocks_that_are_shown_are_exported(tmp_path):
    stairs()
    upscale(scale="2")
    bpy.ops.unvoxel.swap()
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "blocks.glb"), use_selection=True)
    assert b'"Stairs"' in (tmp_path / "blocks.glb").read_bytes()


def test_a_saved_file_needs_no_other(preferences, tmp_path):
    preferences.home = str(tmp_path / "data")
    stairs()
    upscale(scale="2", texture=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "work.blend"))
    shutil.rmtree(tmp_path / "data")
    (tmp_path / "data").write_text("No folder can be made here.")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "work.blend"))
    assert_baked_like_stairs(bpy.data.objects["Stairs Smooth"])
    assert [image.filepath for image in bpy.data.images] == ["//Stairs_Smooth.png"]
