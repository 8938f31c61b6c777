"""LODs, one atlas and maps, through Update and through Blender's exporters."""

import json

import bpy
import numpy as np
import pytest
from scenes import (
    CELLS,
    add_block,
    assert_baked_like_stairs,
    census,
    earlier,
    link,
    material,
    sculpt,
    select,
    shader_of,
    stairs,
    update,
    upscale,
    weights,
    world_points,
)


def levels(result):
    return sorted(
        (child for child in result.children if child.name[-5:-1] == "_LOD"), key=lambda each: each.name
    )


def worn():
    return {each for obj in bpy.data.objects if "Smooth" in obj.name for each in obj.data.materials}


def test_a_set_and_its_lods_keep_one_material_when_one_member_is_updated():
    sources = [stairs("A"), stairs("B", [*CELLS, (0, 1, 4)])]
    select(*sources)
    first = upscale(scale="2", atlas=True, lods=True, lod_count=3, normal_map=True)
    assert [each.name for each in levels(first)] == ["A Smooth_LOD1", "A Smooth_LOD2"]
    (shared,), before = worn(), census()
    shader_of(shared).inputs["Roughness"].default_value = 0.875
    add_block(sources[0], (0, 0, 4))
    update(first)
    (shared,) = worn()
    assert (shared.name, shader_of(shared).inputs["Roughness"].default_value) == ("Atlas", 0.875)
    assert census() == before
    for obj in (first, bpy.data.objects["B Smooth"], *levels(first)):
        assert_baked_like_stairs(obj)


def test_lods_take_the_results_weights_and_go_unless_they_hold_work():
    stairs()
    result = upscale(scale="2", lods=True, lod_count=3)
    high = world_points(result)[:, 2] > 2
    result.vertex_groups.new(name="Top").add(np.flatnonzero(high).tolist(), 1, "REPLACE")
    result.modifiers.new("Rig", "ARMATURE").object = rig = link("Rig", bpy.data.armatures.new("Rig"))
    result.location.x = 3
    select(result)
    bpy.ops.object.transform_apply()
    update(result)
    for level in levels(result):
        points, top = world_points(level), weights(level, "Top")
        assert level.modifiers[0].object == rig and points[:, 0].min() > 2.5
        assert (top[points[:, 2] > 3] > 0.8).all() and (top[points[:, 2] < 0.5] < 0.2).all()
    sculpt(levels(result)[1])
    result.unvoxel.settings.lods = False
    update(result)
    assert [each.name for each in result.children] == ["Stairs Smooth_LOD2 (earlier)"] and earlier(result)


def test_an_edited_material_gains_and_loses_maps():
    source = stairs()
    source.data.materials.clear()
    for strength in (0, 3):
        made, shader = material((255, 0, 0))
        shader.inputs["Emission Color"].default_value = (1, 0, 0, 1)
        shader.inputs["Emission Strength"].default_value, shader.inputs["Metallic"].default_value = (
            strength,
            1 - strength / 3,
        )
        source.data.materials.append(made)
    for face in source.data.polygons:
        face.material_index = int(face.center.z > 2)
    result = upscale(scale="2", texture=True, auto_faces=False, faces=80)
    (paint,) = result.data.materials
    paint.name = "Mine"

    def fed():
        inputs = shader_of(result.active_material).inputs
        return {each.name for each in inputs if each.is_linked}, inputs["Emission Strength"].default_value

    result.unvoxel.settings.normal_map = True
    update(result)
    assert fed() == ({"Base Color", "Metallic", "Roughness", "Normal", "Emission Color"}, 3)
    assert sorted(image.colorspace_settings.is_data for image in bpy.data.images) == [0, 0, 1, 1]
    source.data.materials.pop()
    result.unvoxel.settings.normal_map = False
    update(result)
    assert fed() == ({"Base Color", "Emission Color"}, 0) and len(bpy.data.images) == 1
    assert result.active_material.name == "Mine" and len(result.active_material.node_tree.nodes) == 4


@pytest.mark.parametrize("ending", ["glb", "fbx"])
def test_an_export_of_the_selection_groups_the_lods_and_changes_nothing(tmp_path, ending):
    stairs().location = (2, 0, 1)
    result, path = upscale(scale="2", lods=True, lod_count=2), tmp_path / f"model.{ending}"
    result.parent = link("Holder", None)
    result.matrix_parent_inverse[1][3] = 5
    select(result)

    def state():
        bpy.context.view_layer.update()
        return json.dumps(
            [[obj.name, str(obj.parent), np.array(obj.matrix_world).tolist()] for obj in bpy.data.objects]
        )

    before, low = state(), world_points(result).min(0)
    kind = "gltf" if ending == "glb" else "fbx"
    getattr(bpy.ops.export_scene, kind)(filepath=str(path), use_selection=True)
    assert state() == before and (b"LodGroup" in path.read_bytes()) == (ending == "fbx")
    bpy.ops.wm.read_homefile(use_empty=True)
    getattr(bpy.ops.import_scene, kind)(filepath=str(path))
    group = bpy.data.objects["Stairs Smooth"]
    assert group.type == "EMPTY" and [each.name[-5:] for each in levels(group)] == ["_LOD0", "_LOD1"]
    for level in group.children:
        np.testing.assert_allclose(world_points(level).min(0), low, atol=0.3)
