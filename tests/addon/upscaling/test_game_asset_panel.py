"""LODs, one atlas and maps, through Update and through Blender's exporters."""

import json

import bpy
import numpy as np
import pytest
from mathutils.interpolate import poly_3d_calc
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
    assert [each.name for each in worn()] == ["Stairs Smooth"]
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


def test_with_blenders_tangents_the_normal_map_gives_the_full_shapes_normals():
    source, full = stairs(), upscale(scale="4", style="organic")
    source.hide_set(False)
    select(source)
    mesh = upscale(auto_faces=False, faces=60, normal_map=True).data
    mesh.calc_tangents()
    (image,) = (each for each in bpy.data.images if each.colorspace_settings.is_data)
    pixels, errors = np.reshape(image.pixels[:], (*image.size, 4))[..., :3] * 2 - 1, []
    for face in mesh.polygons:
        loops = [mesh.loops[index] for index in face.loop_indices]
        tangent, normal = np.mean([(loop.tangent, loop.normal) for loop in loops], 0)
        u, v = np.mean([mesh.uv_layers[0].uv[loop.index].vector for loop in loops], 0) * image.size[0]
        mapped = pixels[int(v), int(u)] @ [
            tangent,
            loops[0].bitangent_sign * np.cross(normal, tangent),
            normal,
        ]
        _, spot, _, nearest = full.closest_point_on_mesh(face.center)
        near = full.data.polygons[nearest]
        shares = poly_3d_calc([full.data.vertices[index].co for index in near.vertices], spot)
        wanted = shares @ np.array([full.data.corner_normals[index].vector for index in near.loop_indices])
        errors.append(
            [face.area * np.linalg.norm(each / np.linalg.norm(each) - wanted) for each in (mapped, normal)]
        )
    with_map, without = np.sum(errors, 0)
    assert with_map < 0.4 * without
