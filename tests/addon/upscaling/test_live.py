import bmesh
import bpy
import numpy as np
import pytest
from scenes import (
    BLUE,
    CELLS,
    RED,
    assert_overlays,
    cube_mesh,
    go_live,
    link,
    material,
    palette,
    select,
    stairs,
)

GREEN = (40, 200, 60)


def named():
    """The blocks and their result, found afresh after an undo."""
    return bpy.data.objects["Stairs"], bpy.data.objects["Stairs Smooth"]


def painted_stairs():
    mesh = cube_mesh(CELLS)
    mesh.materials.append(material(RED)[0])
    return link("Stairs", mesh)


def paint():
    return bpy.data.materials["Paint"].node_tree.nodes["Principled BSDF"].inputs


def delete_last_block(source):
    mesh = bmesh.from_edit_mesh(source.data)
    bmesh.ops.delete(mesh, geom=list(mesh.verts)[-8:])
    bmesh.update_edit_mesh(source.data)
    bpy.ops.ed.undo_push()


def problem(addon):
    (follower,) = addon.upscaling.live.watching.followers.values()
    return follower.problem


def test_switch_shows_both_and_puts_all_back(addon, settle):
    source = stairs()
    handlers = len(bpy.app.handlers.depsgraph_update_post)
    result = go_live(settle)
    assert bpy.context.selected_objects == [source] and source.visible_get() and result.visible_get()
    assert (source.display_type, source.hide_render, result.hide_render) == ("BOUNDS", True, False)
    bpy.ops.unvoxel.edit_blocks()
    assert source.mode == "EDIT" and result.mode == "OBJECT"
    bpy.ops.unvoxel.live()
    assert bpy.context.selected_objects == [result] and source.hide_get() and source.hide_render
    assert source.display_type == "TEXTURED" and not source.keys()
    assert (
        addon.upscaling.live.watching.tick() is None
        and len(bpy.app.handlers.depsgraph_update_post) == handlers
    )


def test_follows_edit_mode_and_its_undo_and_redo(settle):
    stairs()
    go_live(settle)
    bpy.ops.unvoxel.edit_blocks()
    bpy.ops.ed.undo_push()
    for count in (1, 2):
        delete_last_block(named()[0])
        assert settle() == 1
        assert_overlays(named()[1], np.eye(4), CELLS[:-count])
    for step, count, jobs in ((bpy.ops.ed.undo, 1, 0), (bpy.ops.ed.redo, 2, 0)):
        step()
        assert settle() == jobs and bpy.context.mode == "EDIT_MESH"
        assert_overlays(named()[1], np.eye(4), CELLS[:-count])
    assert named()[1].unvoxel.grid.startswith("4 × 3 × 4")
    for _ in range(4):  # To before the switch, too quickly for Live to follow.
        bpy.ops.ed.undo()
    assert settle() == 0 and named()[0].hide_get()
    assert_overlays(named()[1], np.eye(4))


def test_follows_paint_modifiers_and_options_but_not_moves(settle):
    source = stairs()
    source.vertex_groups.new(name="Bone").add(range(len(source.data.vertices)), 1, "REPLACE")
    result = go_live(settle)
    result.active_material = material(BLUE)[0]
    source.location, source.rotation_euler, result.location = (1, 2, 3), (0, 0, 1), (0, 0, 5)
    result.name = "Renamed"
    assert settle() == 0
    colours = np.tile(np.divide([*GREEN, 255], 255), len(source.data.loops))
    source.data.color_attributes[0].data.foreach_set("color_srgb", colours)
    source.data.update()
    assert settle() == 1 and palette(result) == {GREEN}
    source.modifiers.new("Array", "ARRAY")
    assert settle() == 1 and result.dimensions.x > 7
    result.unvoxel.settings.auto_faces, result.unvoxel.settings.faces = False, 300
    assert settle() == 1 and len(result.data.polygons) <= 300
    assert settle() == 0 and result.active_material.name == "Paint" and len(bpy.data.meshes) == 2
    assert result.vertex_groups.keys() == ["Bone"] and result.vertex_groups[0].weight(0) == 1


@pytest.mark.parametrize(("drag", "blocks"), [(0.37, 0), (1.618, 2)])
def test_a_face_dragged_by_hand_counts_as_whole_blocks(addon, settle, drag, blocks):
    source = stairs()
    result = go_live(settle)
    for vertex in source.data.vertices[:8][::2]:  # The underside of the first block.
        vertex.co.z -= drag
    settle()
    assert_overlays(result, np.eye(4), CELLS + [(0, 0, -1 - z) for z in range(blocks)], colours=None)
    assert "off the grid" in addon.upscaling.live.watching.followers[result.session_uid].notes[0]
    source.data = cube_mesh(CELLS, size=0.3)
    settle()
    assert result.unvoxel.grid == "4 × 5 × 4 blocks of 30 cm"


def test_parts_of_one_model_count_only_when_they_move_apart(settle):
    body, arm = stairs("Body", CELLS[:-1]), stairs("Arm", CELLS[-1:])
    select(body, arm)
    result = go_live(settle, as_one=True)
    body.location = arm.location = (0.3, 7.1, 0)
    assert settle() == 0
    arm.location.x += 2
    assert settle() == 1
    assert_overlays(result, np.eye(4), [*CELLS[:-1], (2, 4, 3)], colours=None)


@pytest.mark.parametrize("baked", [False, True])
def test_undo_and_redo_outlast_materials_that_live_made(settle, baked):
    painted_stairs()
    go_live(settle, texture=baked)

    def shown():
        settle()
        (slot,) = named()[1].data.materials
        assert slot in bpy.data.materials.values()
        return slot.node_tree.nodes["Principled BSDF"].inputs["Metallic"].default_value

    for value in (0.25, 0.5):
        paint()["Metallic"].default_value = value
        bpy.ops.ed.undo_push()
        assert shown() == value
    for step, value in (("undo", 0.25), ("undo", 0), ("redo", 0.25), ("redo", 0.5)):
        getattr(bpy.ops.ed, step)()
        assert shown() == value
    assert not bpy.ops.ed.redo.poll() and sum(image.users for image in bpy.data.images) == baked


def test_a_stale_job_is_dropped_and_the_backend_stays_warm(addon, settle):
    source, runner = stairs(), addon.session.runner
    result = go_live(settle)
    child = runner.child
    source.modifiers.new("Array", "ARRAY").count = 400
    settle(until=lambda: runner.job and runner.sent)
    stale = runner.tasks[0]
    source.modifiers[0].count = 2
    settle()
    assert "dropped" in stale.error and runner.child is child and not problem(addon)
    assert 7 < result.dimensions.x < 9


def test_outlasts_saving_and_leaving_the_file(addon, settle, tmp_path):
    painted_stairs()
    go_live(settle)
    paint()["Base Color"].default_value = (0, 0, 1, 1)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    settle(until=lambda: addon.session.runner.job)
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "scene.blend"))
    settle()
    assert palette(named()[1]) == {(0, 0, 255)}
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "scene.blend"))
    assert settle() == 0 and addon.upscaling.live.watching.followers


def test_deleting_either_side_during_a_job(addon, settle):
    source = stairs()
    go_live(settle)
    source.modifiers.new("Array", "ARRAY")
    bpy.ops.ed.undo_push()
    settle(until=lambda: addon.session.runner.job)
    bpy.ops.object.delete()
    bpy.ops.ed.undo_push()
    settle()
    assert "were deleted" in problem(addon)
    bpy.ops.ed.undo()
    settle()
    source, result = named()
    assert not problem(addon) and result.dimensions.x > 7
    source.modifiers[0].count = 3
    settle(until=lambda: addon.session.runner.job)
    bpy.data.objects.remove(result)
    settle()
    assert addon.upscaling.live.watching.tick() is None
    assert source.visible_get() and (source.display_type, source.hide_render) == ("TEXTURED", False)


def test_a_failure_is_shown_once_and_the_result_stays(addon, settle):
    stairs()
    result = go_live(settle)
    result.unvoxel.settings.model = "lost"
    assert settle() == 1 and "no model lost" in problem(addon) and settle() == 0
    assert_overlays(result, np.eye(4))
    result.unvoxel.settings.model = "general"
    assert settle() == 0 and not problem(addon)
