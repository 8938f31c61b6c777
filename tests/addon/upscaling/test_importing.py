import os
import shutil
import struct
from pathlib import Path

import bpy
import numpy as np
import pytest
from scenes import EXAMPLES, assert_closed_and_outward, palette, select, upscale, world_points


def test_vox_comes_in_as_blocks_at_the_cursor(tmp_path):
    path = shutil.copy(EXAMPLES / "truck.vox", tmp_path / "トラック 1.vox")
    bpy.context.scene.cursor.location = (5, 0, 1)
    bpy.ops.unvoxel.import_voxels(filepath=str(path), block_size=0.5)
    truck = bpy.context.object
    assert truck.name == "トラック 1" and not truck.data.copy().validate()
    assert world_points(truck).min(0) == pytest.approx((0, -9.5, 1))
    assert truck.dimensions[:] == pytest.approx((10, 19, 10.5))
    assert {(len(face.vertices), face.use_smooth) for face in truck.data.polygons} == {(4, False)}
    assert (0xE2, 0x55, 0x3D) in palette(truck)


def test_imported_blocks_upscale_with_their_colours_and_metal():
    bpy.ops.unvoxel.import_voxels(filepath=str(EXAMPLES / "statue.vox"))
    blocks, result = bpy.context.object, upscale(scale="4")
    assert result.unvoxel.grid == "22 × 26 × 29 blocks of 10 cm"
    assert palette(result) == palette(blocks)
    assert sorted(result.data.materials.keys()) == ["Unvoxel", "Unvoxel Metal"]


def test_several_dropped_files_are_one_undo_step(addon):
    bpy.ops.ed.undo_push()
    files = [{"name": "mug.vox"}, {"name": "robot.vox"}]
    bpy.ops.unvoxel.import_voxels(directory=str(EXAMPLES), files=files, wait=False)
    addon.session.wait()
    assert {obj.name for obj in bpy.context.selected_objects} == {"mug", "robot"}
    bpy.ops.ed.undo()
    assert not bpy.context.scene.objects


def test_qb(tmp_path):
    header = (
        struct.pack("<4B5I", 1, 1, 0, 0, 0, 1, 0, 0, 1) + b"\x01a" + struct.pack("<3I3i", 1, 2, 1, 0, 0, 0)
    )
    (tmp_path / "post.qb").write_bytes(header + bytes([255, 0, 0, 255, 0, 0, 255, 255]))
    bpy.ops.unvoxel.import_voxels(filepath=str(tmp_path / "post.qb"), block_size=1)
    assert bpy.context.object.dimensions[:] == pytest.approx((1, 1, 2))
    assert palette(bpy.context.object) == {(255, 0, 0), (0, 0, 255)}


def test_binvox_keeps_its_fit(tmp_path):
    grid = np.linalg.norm(np.indices((8, 8, 8)) - 3.5, axis=0) < 4.2
    runs = np.column_stack([grid.ravel(), np.ones(grid.size)]).astype(np.uint8).tobytes()
    (tmp_path / "ball.binvox").write_bytes(b"#binvox 1\ndim 8 8 8\ntranslate 0 0 0\nscale 1\ndata\n" + runs)
    bpy.ops.unvoxel.import_voxels(filepath=str(tmp_path / "ball.binvox"))
    result, sizes = upscale(), {}
    for fit in ("none", "inside", "keep"):
        result.unvoxel.settings.fit = fit
        bpy.ops.unvoxel.update()
        sizes[fit] = sum(face.area for face in result.data.polygons)
    assert sizes["none"] == sizes["inside"] != sizes["keep"]


def test_frame_reaches_the_reader():
    with pytest.raises(RuntimeError, match="no frame 3"):
        bpy.ops.unvoxel.import_voxels(filepath=str(EXAMPLES / "mug.vox"), frame=3)


@pytest.mark.parametrize(
    "name",
    [
        "mmmm/fbx/chr_chef.fbx",
        "mmmm/fbx/mob_cat1.fbx",
        "mmmm/fbx/obj_chair1.fbx",
        "mmmm/fbx/veh_car1.fbx",
        "aframe-exports/tree.obj",
        "luanti-gltf/gltf_frog.gltf",
        "luanti-gltf/gltf_snow_man.gltf",
    ],
)
def test_artists_exports_keep_their_place_and_colours(name, said):
    path = Path(os.environ.get("UNVOXEL_TEST_DATA", ""), "voxel-art", name)
    if not path.exists():
        pytest.skip("UNVOXEL_TEST_DATA does not name the folder of sample data")
    importers = {
        ".fbx": bpy.ops.import_scene.fbx,
        ".obj": bpy.ops.wm.obj_import,
        ".gltf": bpy.ops.import_scene.gltf,
    }
    importers[path.suffix](filepath=str(path))
    if path.suffix == ".gltf":  # These name no image: their game supplies it.
        for node in bpy.data.materials[0].node_tree.nodes:
            if node.type == "TEX_IMAGE":
                node.image = bpy.data.images.load(str(path.with_suffix(".png")))
    sources = [obj for obj in bpy.context.selected_objects if obj.type == "MESH"]
    select(*sources)
    before = np.concatenate([world_points(obj) for obj in sources])
    result = upscale(as_one=True, scale="4")
    if "frog" in path.name:  # Its toes are sheets.
        assert "left as they are" in said()
    else:
        assert_closed_and_outward(result)
    assert "voxelised" not in said() and "missing" not in said()
    assert len(palette(result)) > 1
    after, slack = world_points(result), 0.1 * np.ptp(before, axis=0).max()
    assert after.min(0) == pytest.approx(before.min(0), abs=slack)
    assert after.max(0) == pytest.approx(before.max(0), abs=slack)
