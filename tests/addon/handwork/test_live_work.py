"""Live carries hand work as Update does, though it makes no undo step."""

import bmesh
import bpy
import pytest
from scenes import (
    add_block,
    assert_baked_like_stairs,
    bounds,
    census,
    earlier,
    go_live,
    local_points,
    sculpt,
    select,
    shader_of,
    shifts,
    stairs,
    weights,
)


def result():
    return bpy.data.objects["Stairs Smooth"]


def raise_blocks(height):
    add_block(bpy.data.objects["Stairs"], (0, 1, height))
    bpy.ops.ed.undo_push()


def assert_rigged():
    assert weights(result(), "All").min() == 1
    assert shifts(result(), "Lean")[:, 1] == pytest.approx(0.25 * local_points(result())[:, 0], abs=0.8)


def test_work_outlasts_edits_and_their_undo_and_redo(settle):
    stairs()
    go_live(settle)
    sculpt(result())
    result().vertex_groups.new(name="All").add(range(len(result().data.vertices)), 1, "ADD")
    result().shape_key_add(name="Basis")
    for point in result().shape_key_add(name="Lean").data:
        point.co.y += 0.25 * min(point.co.x, 4)
    bpy.ops.ed.undo_push()
    assert settle() == 0 and not earlier(result())

    def check(top):
        settle()
        assert_rigged()
        assert bounds(result())[1, 2] == pytest.approx(top, abs=0.4) and result().active_material
        assert sum(bounds(obj)[1, 0] == 6 for obj in (result(), *earlier(result()))) == 1
        assert len(earlier(result())) <= 1

    for height in (4, 5, 6):
        raise_blocks(height)
        check(height + 1)
    before = census()
    result().data.shape_keys.key_blocks["Lean"].slider_max = 3
    raise_blocks(7)
    check(8)
    assert census() == before
    for step, tops in ((bpy.ops.ed.undo, (7, 6, 5, 4)), (bpy.ops.ed.redo, (5, 6, 7, 8))):
        for top in tops:
            step()
            check(top)


def test_an_edited_baked_material_outlasts_undo(settle):
    stairs()
    go_live(settle, texture=True)
    shader_of(result().active_material).inputs["Roughness"].default_value = 0.875
    bpy.ops.ed.undo_push()
    for step in (lambda: raise_blocks(4), lambda: raise_blocks(5), *[bpy.ops.ed.undo] * 2, bpy.ops.ed.redo):
        step()
        settle()
        assert_baked_like_stairs(result())
        assert shader_of(result().active_material).inputs["Roughness"].default_value == 0.875
        assert not earlier(result())


def test_the_blocks_shape_keys_follow_and_outlast_undo(settle):
    source = stairs()
    source.shape_key_add(name="Basis")
    for point in source.shape_key_add(name="Rise").data:
        point.co.z += 0.5
    go_live(settle)
    before = census()

    def lengthen():
        bpy.data.objects["Stairs"].modifiers.new("Array", "ARRAY")
        result().data.shape_keys.key_blocks["Rise"].value += 0.25
        bpy.ops.ed.undo_push()

    for step, length in ((lengthen, 8), (lengthen, 16), (bpy.ops.ed.undo, 8), (bpy.ops.ed.undo, 4)):
        step()
        settle()
        assert bounds(result())[1, 0] == pytest.approx(length, abs=0.6)
        assert shifts(result(), "Rise")[:, 2] == pytest.approx(0.5, abs=1e-4)
        assert census() == before


@pytest.mark.parametrize("in_a_collection", [False, True])
def test_work_outlasts_an_undo_out_of_edit_mode(settle, in_a_collection):
    source = stairs()
    if in_a_collection:
        root, props = bpy.context.scene.collection, bpy.data.collections.new("Props")
        root.children.link(props)
        props.objects.link(source)
        root.objects.unlink(source)
        select(source)
    go_live(settle)
    sculpt(result())
    bpy.ops.ed.undo_push()
    bpy.ops.unvoxel.edit_blocks()
    bpy.ops.ed.undo_push()
    mesh = bmesh.from_edit_mesh(source.data)
    bmesh.ops.delete(mesh, geom=list(mesh.verts)[-8:])
    bmesh.update_edit_mesh(source.data)
    bpy.ops.ed.undo_push()
    for step in (lambda: None, *[bpy.ops.ed.undo] * 2, *[bpy.ops.ed.redo] * 2):
        step()
        settle()
        assert sum(bounds(obj)[1, 0] == 6 for obj in (result(), *earlier(result()))) == 1
        assert all(each.users_collection and not each.visible_get() for each in earlier(result()))
    assert bounds(result())[1, 1] < 4.5
