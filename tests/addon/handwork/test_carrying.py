"""A rigger's and a texture artist's work reaches the next mesh, or stays on an earlier result."""

import bmesh
import bpy
import numpy as np
import pytest
from scenes import (
    BLUE,
    CELLS,
    RED,
    add_block,
    assert_overlays,
    bounds,
    census,
    earlier,
    face_colours,
    link,
    local_points,
    reopen,
    sculpt,
    select,
    shifts,
    stairs,
    update,
    upscale,
    weights,
)

TOP = (0, 1, 4)


@pytest.fixture
def pair():
    return stairs(), upscale(scale="4")


@pytest.mark.parametrize("baked", [False, True])
def test_an_untouched_result_leaves_nothing_behind(tmp_path, baked):
    stairs()
    result = upscale(scale="2", texture=baked)
    before = census()
    for mode in ("EDIT", "SCULPT", "WEIGHT_PAINT", "OBJECT"):
        bpy.ops.object.mode_set(mode=mode)
    for height in (4, 5):
        found = reopen(tmp_path / "work.blend")
        result = found["Stairs Smooth"]
        add_block(found["Stairs"], (0, 1, height))
        update(result)
        assert census() == before and bounds(result)[1, 2] > height + 0.5
    assert result.data.name == "Stairs Smooth"


def test_a_rig_with_shape_keys_goes_on_working_and_does_not_fade(pair, tmp_path):
    source, result = pair
    bpy.ops.object.armature_add()
    rig, group = bpy.context.object, result.vertex_groups.new(name="Bone")
    for vertex in result.data.vertices:
        group.add([vertex.index], (vertex.co.x + 1) / 6, "REPLACE")
    group.lock_weight = True
    result.modifiers.new("Armature", "ARMATURE").object = rig
    rig.pose.bones[0].location.x = 3
    result.shape_key_add(name="Rest")
    for name in ("Lean", "Driven"):
        for point in result.shape_key_add(name=name, from_mix=False).data:
            point.co.y += 0.25 * point.co.x
    keys = result.data.shape_keys
    keys.key_blocks["Lean"].slider_max = 2
    keys.key_blocks["Lean"].keyframe_insert("value")
    keys.key_blocks["Driven"].driver_add("value").driver.expression = "0.5"
    follower = rig.driver_add("location", 2).driver.variables.new().targets[0]
    follower.id_type, follower.id = "KEY", keys
    first, counts = weights(result, "Bone"), []
    for scale in ("2", "8", "2", "4"):
        result.unvoxel.settings.scale = scale
        update(result)
        x = local_points(result)[:, 0]
        assert weights(result, "Bone") == pytest.approx((x + 1) / 6, abs=0.04)
        assert shifts(result, "Lean") == pytest.approx(np.outer(x, (0, 0.25, 0)), abs=0.06)
        counts.append(census())
    assert weights(result, "Bone") == pytest.approx(first, abs=2e-4)
    assert counts == counts[:1] * 4 and not earlier(result)
    assert follower.id == result.data.shape_keys == keys and keys.key_blocks.keys() == [
        "Rest",
        "Lean",
        "Driven",
    ]
    assert keys.animation_data.action and len(keys.animation_data.drivers) == 1
    assert keys.key_blocks["Lean"].slider_max == 2 and result.vertex_groups["Bone"].lock_weight
    result = reopen(tmp_path / "work.blend")["Stairs Smooth"]
    result.vertex_groups["Bone"].name = "Spine"
    add_block(bpy.data.objects["Stairs"], TOP)
    update(result)
    assert result.vertex_groups.keys() == ["Spine"] and weights(result, "Spine").min() > 0.1
    assert census() == counts[0]


def test_the_blocks_weights_follow_the_blocks_unless_repainted():
    source = stairs()
    everything = range(len(source.data.vertices))
    for name in ("Left alone", "Repainted", "Dropped"):
        source.vertex_groups.new(name=name).add(everything, 0.25, "REPLACE")
    result = upscale(scale="2")
    result.vertex_groups["Repainted"].add(range(len(result.data.vertices)), 1, "REPLACE")
    source.vertex_groups.remove(source.vertex_groups["Dropped"])
    for value in (0.5, 0.75):
        source.vertex_groups["Left alone"].add(everything, value, "REPLACE")
        update(result)
        assert [set(weights(result, name)) for name in ("Left alone", "Repainted")] == [{value}, {1}]
    assert not weights(result, "Dropped").any()


def test_shape_keys_on_the_blocks_reach_the_result_through_their_modifiers():
    source = stairs()
    source.modifiers.new("Mirror", "MIRROR").use_mirror_merge = False
    source.shape_key_add(name="Basis")
    key = source.shape_key_add(name="Spread")
    for point in key.data:
        point.co.x *= 1.37
    key.value = 0.6
    key.keyframe_insert("value")
    source.active_shape_key_index = 1
    result = upscale(scale="2")
    before = census()
    for cells in (CELLS, CELLS):
        assert_overlays(result, np.eye(4), cells + [(-1 - x, y, z) for x, y, z in cells])
        assert shifts(result, "Spread")[:, 0] == pytest.approx(0.37 * local_points(result)[:, 0], abs=0.25)
        assert result.data.shape_keys.key_blocks["Spread"].value == pytest.approx(0.6)
        assert result.data.shape_keys.animation_data.action == source.data.shape_keys.animation_data.action
        result.unvoxel.settings.scale = "4"
        update(result)
    assert (source.active_shape_key_index, source.show_only_shape_key) == (1, False) and census() == before


def stretch(obj):
    """(F,) how much longer each face's longest side is in UV than in space."""
    uvs = np.reshape([each.vector for each in obj.data.uv_layers["Unwrap"].uv], (-1, 3, 2))
    corners = local_points(obj)[[face.vertices[:] for face in obj.data.polygons]]
    in_uv, in_space = (np.linalg.norm(each - np.roll(each, 1, 1), axis=2).max(1) for each in (uvs, corners))
    return in_uv / in_space


def test_no_face_is_smeared_across_a_uv_seam(pair):
    source, result = pair
    result.data.uv_layers.new(name="Unwrap")
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.uv.smart_project(island_margin=0.02)
    bpy.ops.object.mode_set(mode="OBJECT")
    usual = np.median(stretch(result))
    result.unvoxel.settings.softness = 1
    update(result)
    assert stretch(result).max() < 2.5 * usual and np.median(stretch(result)) == pytest.approx(usual, rel=0.1)
    assert [each["unvoxel_earlier"] for each in earlier(result)] == ["UVs"]


def test_paint_stays_where_it_was_painted_and_the_rest_follows_the_blocks():
    source, result = (
        stairs(),
        upscale(scale="4", auto_faces=False, faces=0),
    )  # A flat wall needs faces to paint.
    mesh = result.data
    dirt = mesh.color_attributes.new("Dirt", "FLOAT_COLOR", "POINT")
    dirt.data.foreach_set("color", np.repeat(local_points(result)[:, 1] / 5, 4))
    for face in mesh.polygons:
        for corner in face.loop_indices if face.center.y > 3.3 else ():
            mesh.color_attributes["Color"].data[corner].color = (0, 1, 0, 1)
    mesh.color_attributes.active_color_name = "Dirt"
    source.data.color_attributes[0].data.foreach_set("color", np.ones(4 * len(source.data.loops)))
    source.data.update()
    for scale in ("8", "2"):
        result.unvoxel.settings.scale = scale
        update(result)
        y = np.array([face.center.y for face in result.data.polygons])
        assert (face_colours(result)[y > 4.2] == (0, 255, 0)).all()
        assert (face_colours(result)[y < 2] == 255).all()
        shades = [each.color[0] for each in result.data.color_attributes["Dirt"].data]
        assert shades == pytest.approx(local_points(result)[:, 1] / 5, abs=0.05)
        assert result.data.color_attributes.active_color_name == "Dirt" and len(earlier(result)) == 1


def test_properties_attributes_and_children_stay(pair):
    source, result = pair
    result["health"], result.data["level"] = 3, 7
    result.data.attributes.new("wind", "INT", "POINT").data.foreach_set(
        "value", [5] * len(result.data.vertices)
    )
    result.data.shade_flat()
    hat, flag = link("Hat", None), link("Flag", None)
    hat.parent = flag.parent = result
    flag.parent_type, flag.parent_vertices[0] = "VERTEX", int(local_points(result)[:, 1].argmax())
    bpy.context.view_layer.update()
    place, hook = flag.matrix_world.translation.copy(), result.modifiers.new("Hook", "HOOK")
    hook.vertex_indices_set(flag.parent_vertices[:1])
    add_block(source, TOP)
    update(result)
    assert (result["health"], result.data["level"]) == (3, 7) and set(result.children) >= {hat, flag}
    assert {each.value for each in result.data.attributes["wind"].data} == {5}
    assert not any(face.use_smooth for face in result.data.polygons)
    bpy.context.view_layer.update()
    assert (flag.matrix_world.translation - place).length < 0.3
    assert hook.vertex_indices[:] == flag.parent_vertices[:1]


def mark_seams(obj):
    for edge in obj.data.edges[:9]:
        edge.use_seam = True


def crease(obj):
    obj.data.attributes.new("crease_edge", "FLOAT", "EDGE").data[0].value = 1


def cut_a_hole(obj):
    mesh = bmesh.new()
    mesh.from_mesh(obj.data)
    bmesh.ops.delete(mesh, geom=list(mesh.faces)[:1], context="FACES_ONLY")
    mesh.to_mesh(obj.data)


def turn_normals(obj):
    obj.data.normals_split_custom_set_from_vertices([(0, 0, 1)] * len(obj.data.vertices))


def subdivide(obj):
    bpy.ops.object.multires_subdivide(modifier=obj.modifiers.new("Multires", "MULTIRES").name)


def look_of(obj):
    mesh = obj.data
    return (
        local_points(obj).tolist(),
        len(mesh.polygons),
        sum(edge.use_seam for edge in mesh.edges),
        "crease_edge" in mesh.attributes,
        mesh.corner_normals[0].vector[:],
        [modifier.total_levels for modifier in obj.modifiers],
    )


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (sculpt, "sculpting"),
        (mark_seams, "seams"),
        (crease, "creases"),
        (cut_a_hole, "edited faces"),
        (turn_normals, "normals"),
        (subdivide, "multires"),
    ],
)
def test_what_cannot_be_carried_is_kept_once_and_comes_back(pair, tmp_path, edit, words):
    source, result = pair
    edit(result)
    look, before = look_of(result), census()
    for height in (4, 5):
        add_block(source, (0, 1, height))
        update(result)
    assert_overlays(result, np.eye(4), [*CELLS, TOP, (0, 1, 5)], colours=None)
    result = reopen(tmp_path / "work.blend")["Stairs Smooth"]
    (kept,) = earlier(result)
    assert words in kept["unvoxel_earlier"] and look_of(kept) == look
    assert kept.hide_render and not kept.visible_get()
    bpy.ops.unvoxel.bring_back(name=kept.name)
    assert look_of(result) == look and census() == before


def test_an_update_that_changes_nothing_keeps_even_the_seams(pair):
    result = pair[1]
    mark_seams(result)
    look = look_of(result)
    update(result)
    assert look_of(result) == look and not earlier(result)


def test_bringing_back_keeps_the_later_work_too(pair):
    source, result = pair
    sculpt(result)
    update(result)
    mark_seams(result)
    bpy.ops.unvoxel.bring_back(name=earlier(result)[0].name)
    (kept,) = earlier(result)
    assert bounds(result)[1, 0] == 6 and look_of(kept)[2] == 9


def test_bringing_back_keeps_later_work_that_was_carried(pair):
    source, result = pair
    sculpt(result)
    update(result)
    result.vertex_groups.new(name="Later").add([0], 1, "ADD")
    add_block(source, TOP)
    update(result)
    bpy.ops.unvoxel.bring_back(name=earlier(result)[0].name)
    assert [each.vertex_groups.keys() for each in earlier(result)] == [["Later"]]


def test_weights_on_a_part_that_goes_are_kept():
    near, far = stairs("Near"), stairs("Far")
    far.location.x = 10
    select(near, far)
    result = upscale(scale="2", as_one=True)
    result.vertex_groups.new(name="Far").add(
        np.flatnonzero(local_points(result)[:, 0] > 7).tolist(), 1, "ADD"
    )
    bpy.data.objects.remove(far)
    update(result)
    assert not weights(result, "Far").any() and weights(earlier(result)[0], "Far").any()


def test_linked_duplicates_keep_their_work_updated_together_or_not():
    first = stairs()
    second = link("Copy", first.data)
    select(first, second)
    result = upscale(scale="2")
    twin = bpy.data.objects["Copy Smooth"]
    result.vertex_groups.new(name="All").add(range(len(result.data.vertices)), 1, "ADD")
    add_block(first, TOP)
    select(result, twin)
    bpy.ops.unvoxel.update()
    assert result.data == twin.data and weights(twin, "All").all() and bounds(twin)[1, 2] > 4.5
    add_block(first, (0, 1, 5))
    update(result)
    assert bounds(result)[1, 2] > 5.5 > bounds(twin)[1, 2]
    assert weights(twin, "All").all() and weights(result, "All").all()


def test_one_undo_takes_an_update_back(addon, pair):
    source, result = pair
    sculpt(result)
    add_block(source, TOP)
    bpy.ops.ed.undo_push()
    before = census()
    bpy.ops.unvoxel.update(wait=False)
    addon.session.wait()
    bpy.ops.ed.undo()
    result = bpy.data.objects["Stairs Smooth"]
    assert bounds(result)[1, 0] == 6 and census() == before
    assert {RED, BLUE} == set(map(tuple, face_colours(result).tolist()))
