"""Parts, limbs and frames, from the importer to the exporter."""

import json
import struct
import sys
from pathlib import Path

import bpy
import numpy as np
import pytest
from scenes import (
    add_block,
    assert_closed_and_outward,
    bounds,
    cube_mesh,
    link,
    local_points,
    results,
    sculpt,
    select,
    update,
    upscale,
    weights,
)

sys.path.append(str(Path(__file__).parents[2] / "formats"))
import voxel_files as build

WEDGE = build.model((4, 3, 4), *((x, y, z, 1) for x, y, z in np.ndindex(4, 3, 4) if x + z < 4))
POST = build.model((2, 2, 3), *((*cell, 2) for cell in np.ndindex(2, 2, 3)))
LIMBS = {"Body": ((0, 0, 3), (2, 1, 3)), "Left": ((0, 0, 0), (1, 1, 3)), "Right": ((1, 0, 0), (1, 1, 3))}


def imported(folder, *chunks, **options):
    (folder / "toy.vox").write_bytes(build.vox(*chunks))
    bpy.ops.unvoxel.import_voxels(filepath=str(folder / "toy.vox"), block_size=1, **options)
    return bpy.data.objects


def exported(folder):
    bpy.ops.export_scene.gltf(filepath=str(folder / "out.glb"))
    data = (folder / "out.glb").read_bytes()
    return json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])


def box_cells(corner, shape):
    return [np.add(cell, corner) for cell in np.ndindex(shape)]


def test_a_scene_keeps_its_names_pivots_parents_and_instances(tmp_path):
    objects = imported(
        tmp_path,
        WEDGE,
        POST,
        build.transform(0, 1, {}),
        build.group(1, 2, 3),
        build.transform(2, 8, {"t": "20 0 2"}, name="Ramp"),
        build.transform(3, 4, {"t": "0 10 0", "r": 17}, name="Gate"),
        build.group(4, 5, 6),
        build.transform(5, 9, {"t": "-3 0 1"}, name="Left"),
        build.transform(6, 9, {"t": "3 0 1"}, name="Right"),
        build.shape(8, f0=0),
        build.shape(9, f0=1),
    )
    assert objects["Left"].data == objects["Right"].data and objects["Ramp"].parent == objects["toy"]
    select(objects["toy"])
    upscale(scale="2")
    left, right = objects["Left Smooth"], objects["Right Smooth"]
    assert len(results()) == 3 and left.data == right.data and left.parent == objects["Gate"]
    assert left.matrix_world.translation[:] == pytest.approx((0, 7, 1), abs=1e-5)
    assert bounds(right) == pytest.approx(np.array([(-1, 12, 0), (1, 14, 3)]), abs=0.4)


def test_frames_play_upscale_in_one_click_update_and_export_as_one_clip(tmp_path):
    keys = build.transform(0, 1, {"f": 0}, {"f": 2, "t": "4 0 0"})
    objects = imported(tmp_path, WEDGE, POST, keys, build.shape(1, f0=0, f1=1), frame_rate=12)
    select(objects["Frame 0"])
    upscale(scale="2")
    add_block(objects["Frame 1"], (-1, -1, 2))
    update(objects["Frame 0 Smooth"])
    for frame, name, x in ((1, "Frame 0", 0), (3, "Frame 1", 2), (6, "Frame 1", 4), (7, "Frame 0", 0)):
        bpy.context.scene.frame_set(frame)
        (shown,) = [obj for obj in results() if obj.dimensions.x]
        assert (shown.name, shown.matrix_world.translation.x) == (f"{name} Smooth", x)
    assert local_points(objects["Frame 1 Smooth"])[:, 2].max() > 2.5
    document = exported(tmp_path)
    (clip,) = document["animations"]
    moved = {document["nodes"][each["target"]["node"]]["name"] for each in clip["channels"]}
    assert {"Frame 0 Smooth", "Frame 1 Smooth"} < moved and len(document["meshes"]) == 2
    assert {each["interpolation"] for each in clip["samplers"]} == {"STEP"}


def test_an_option_that_is_changed_for_a_scene_reaches_all_its_parts(tmp_path, addon):
    imported(tmp_path, WEDGE, POST)
    upscale(scale="2")
    shown, other = addon.upscaling.objects.selected_results(bpy.context)
    other.unvoxel.settings.flat_base = False
    bpy.ops.unvoxel.update()
    shown.unvoxel.settings.style, shown.unvoxel.settings.lods = "crisp", True
    bpy.ops.unvoxel.update()
    settings = other.unvoxel.settings
    assert (settings.style, settings.flat_base, len(other.children)) == ("crisp", False, 3)
    assert shown.unvoxel.settings.flat_base


def test_a_frame_that_is_not_shown_keeps_its_lods_and_its_sculpting(tmp_path):
    objects = imported(tmp_path, WEDGE, POST)
    upscale(scale="2", lods=True, lod_count=2)
    unseen = objects["Frame 1 Smooth"]
    sculpt(unseen)
    sculpted = local_points(unseen)
    add_block(objects["Frame 1"], (-1, -1, 3))
    update(unseen)
    bpy.ops.unvoxel.bring_back(name="Frame 1 Smooth (earlier)")
    assert local_points(unseen) == pytest.approx(sculpted)
    levels = [node for node in exported(tmp_path)["nodes"] if "_LOD" in node["name"]]
    assert len(levels) == 4 and not any("scale" in node for node in levels)


def test_a_symmetric_model_has_its_origin_on_its_mirror(tmp_path):
    cross = build.model((8, 2, 2), (1, 0, 0, 1), (0, 0, 1, 1), (1, 0, 1, 1), (2, 0, 1, 1))
    toy = imported(tmp_path, cross)["toy"]
    assert abs(local_points(toy)[:, 0]).max() == 1.5 and bounds(toy)[:, 0].tolist() == [-4, -1]


def test_rigged_results_and_their_lods_are_roots_in_a_gltf(tmp_path):
    rig = link("Rig", bpy.data.armatures.new("Rig"))
    bpy.ops.object.mode_set(mode="EDIT")
    rig.data.edit_bones.new("Bone").tail = (0, 0, 1)
    bpy.ops.object.mode_set(mode="OBJECT")
    figure = link("Figure", cube_mesh([(0, 0, 0), (0, 0, 1), (1, 0, 1)]))
    figure.vertex_groups.new(name="Bone").add(range(24), 1, "REPLACE")
    figure.parent = figure.modifiers.new("Rig", "ARMATURE").object = rig
    upscale(scale="2", lods=True, lod_count=2)
    document = exported(tmp_path)
    roots = [document["nodes"][index] for index in document["scenes"][0]["nodes"]]
    assert [node["name"] for node in roots if "skin" in node] == ["Figure Smooth_LOD0", "Figure Smooth_LOD1"]
    assert not any(node.get("children") for node in roots if "skin" in node)


def test_limbs_that_touch_part_without_stretching_unless_merged():
    rig = link("Rig", bpy.data.armatures.new("Rig"))
    bpy.ops.object.mode_set(mode="EDIT")
    for name in LIMBS:
        bone = rig.data.edit_bones.new(name)
        bone.head, bone.tail = (1, 0.5, 3), (1, 0.5, 4)
    bpy.ops.object.mode_set(mode="OBJECT")
    figure = link("Figure", cube_mesh([(0, 0, 0)] * len(LIMBS)))
    for number, (name, (corner, shape)) in enumerate(LIMBS.items()):
        for vertex in figure.data.vertices[8 * number : 8 * number + 8]:
            vertex.co = np.multiply(vertex.co, shape) + corner
        figure.vertex_groups.new(name=name).add(range(8 * number, 8 * number + 8), 1, "REPLACE")
    figure.modifiers.new("Rig", "ARMATURE").object = rig

    def mixed_faces(result):
        table = np.stack([weights(result, name) for name in LIMBS], 1)
        return np.ptp(table[[face.vertices[:] for face in result.data.polygons]], axis=1).any(1).sum()

    result = upscale(scale="2")
    assert_closed_and_outward(result)
    assert not mixed_faces(result) and result.unvoxel.grid.startswith("3 limbs")
    assert local_points(result)[weights(result, "Left") > 0, 0].max() < 1.3
    result.vertex_groups["Left"].add(np.flatnonzero(weights(result, "Left")).tolist(), 0.5, "REPLACE")
    result.unvoxel.settings.scale, result.unvoxel.settings.lods = "4", True
    update(result)
    assert weights(result, "Left").max() == 0.5 and not any(map(mixed_faces, [result, *result.children]))
    result.unvoxel.settings.merge = True
    update(result)
    assert mixed_faces(result)


def test_tiles_meet_flush_and_stay_so_when_one_is_updated_or_live(settle):
    tiles = [
        link(f"Tile {x}", cube_mesh(box_cells((x, 0, 0), (6, 5, 2)) + [(x + 2, 2, 2)] * x)) for x in (0, 6)
    ]
    select(*tiles)
    upscale(scale="4", softness=1)
    result = bpy.data.objects["Tile 0 Smooth"]

    def height_at(x):
        points = local_points(result)
        return points[abs(points[:, 0] - x) < 0.01, 2].max(initial=0)

    assert height_at(6) > 1.9 > height_at(0)
    add_block(tiles[0], (1, 1, 2))
    update(result)
    assert height_at(6) > 1.9
    bpy.ops.unvoxel.live()
    add_block(tiles[0], (1, 1, 3))
    assert settle() == 1 and height_at(6) > 1.9 and bounds(result)[1, 2] > 3.5


def test_plain_boxes_share_a_block_size_and_keep_it_when_updated():
    head, body = link("Head", cube_mesh(size=2)), link("Body", cube_mesh(size=3))
    head.location.z = 3
    select(head, body)
    result = upscale(scale="2")
    assert result.unvoxel.grid == "2 × 2 × 2 blocks of 1 m"
    update(result)
    assert result.unvoxel.grid == "2 × 2 × 2 blocks of 1 m"


def test_a_torch_on_the_ground_is_detected_and_stays_in_the_one_result(addon):
    ground = link(
        "Ground", cube_mesh(box_cells((0, 0, 0), (9, 9, 1)) + box_cells((0, 0, 1), (3, 5, 1)) + [(0, 0, 0)])
    )
    for vertex in ground.data.vertices[-8:]:
        vertex.co = np.multiply(vertex.co, (0.125, 0.125, 1.625)) + np.array((6.44, 6.44, 1))
    bpy.ops.unvoxel.detect()
    assert addon.upscaling.detect.current(bpy.context).text.startswith("9 × 9 × 2 blocks")
    assert bounds(upscale(scale="2"))[1, 2] == pytest.approx(2.625, abs=0.2)
