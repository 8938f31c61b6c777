from math import pi

import bpy
import numpy as np
import pytest
from mathutils import Euler, Matrix
from scenes import assert_closed_and_outward, bounds, earlier, link, sculpt, select, weights

FRONT, SIDE = (pi / 2, 0, 0), (pi / 2, 0, pi / 2)


def drawing(width, height, centre, radii):
    """An unsaved image of a red ellipse on white. Pixels count from the bottom left."""
    y, x = np.indices((height, width)) + 0.5
    inside = ((x - centre[0]) / radii[0]) ** 2 + ((y - centre[1]) / radii[1]) ** 2 < 1
    image = bpy.data.images.new("Drawing", width, height)
    image.pixels.foreach_set(np.where(inside[..., None], (0.8, 0.1, 0.1, 1), 1).astype(np.float32).ravel())
    return image


def reference(name, image, rotation, location, size):
    empty = link(name, None)
    empty.empty_display_type, empty.data, empty.empty_display_size = "IMAGE", image, size
    empty.rotation_euler, empty.location = rotation, location
    return empty


def pair():
    """Of an egg that spans 0.5 to 1.5 in X, -1.75 to -0.25 in Y and 1 to 3 in Z."""
    front = reference("Front", drawing(400, 300, (300, 150), (50, 100)), FRONT, (0, 5, 2), 4)
    side = reference("Side", drawing(150, 200, (50, 100), (37.5, 50)), SIDE, (-5, -2, 0), 2)
    side.empty_image_offset, side.scale = (0, 0), (2, 2, 2)
    select(front, side)
    return front, side


def test_two_reference_empties_give_a_mesh_between_them(said):
    front, side = pair()
    bpy.ops.unvoxel.from_views()
    result = bpy.context.view_layer.objects.active
    assert_closed_and_outward(result)
    egg = np.array([(0.5, -1.75, 1), (1.5, -0.25, 3)])
    np.testing.assert_allclose(bounds(result), egg, atol=0.03)
    assert tuple(result.location) == pytest.approx((1, -1, 1), abs=0.03) and "triangles" in said()
    assert result.data.color_attributes["Color"].data[0].color_srgb[:3] == pytest.approx(
        (0.8, 0.1, 0.1), abs=0.02
    )

    front.location.x += 1
    bpy.ops.unvoxel.vary_views()
    assert result.unvoxel_views.sheet.seed == 1 and len(bpy.context.scene.objects) == 3
    np.testing.assert_allclose(bounds(result), egg + (1, 0, 0), atol=0.03)
    bpy.data.objects.remove(side)
    with pytest.raises(RuntimeError, match="reference images was deleted"):
        bpy.ops.unvoxel.update_views()


def test_a_turned_and_flipped_sheet_turns_the_result():
    front, side = pair()
    front.scale.x = -1
    turn = Matrix.Translation((3, 0, 1)) @ Euler((0.1, 0, 2)).to_matrix().to_4x4()
    rig = link("Rig", None)
    rig.matrix_world, front.parent, side.parent = turn, rig, rig
    select(front, side)
    bpy.ops.unvoxel.from_views()
    result = bpy.context.view_layer.objects.active
    result.matrix_world = turn.inverted() @ result.matrix_world
    np.testing.assert_allclose(bounds(result), [(-1.5, -1.75, 1), (-0.5, -0.25, 3)], atol=0.03)


def test_one_sheet_serves_two_empties_and_one_undo_takes_the_result_back(addon):
    sheet, other = drawing(400, 200, (100, 100), (25, 50)), drawing(400, 200, (300, 100), (75, 50))
    sheet.pixels.foreach_set(np.minimum(sheet.pixels, other.pixels, dtype=np.float32))
    select(reference("Front", sheet, FRONT, (1, 3, 0), 4), reference("Side", sheet, SIDE, (-3, -1, 0), 4))
    bpy.ops.ed.undo_push()
    bpy.ops.unvoxel.from_views(wait=False)
    addon.session.wait()
    corner = np.array([0.25, 0.75, 0.5])
    np.testing.assert_allclose(bounds(bpy.context.view_layer.objects.active), [-corner, corner], atol=0.02)
    bpy.ops.ed.undo()
    assert sorted(bpy.data.objects.keys()) == ["Front", "Side"]


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("rotation_euler", FRONT, "Front and Side face the same way"),
        ("rotation_euler", (pi / 2, 0, 1), "at 57° to one another"),
        ("location", (-5, -2, 1), "do not line up: along Z"),
        ("scale", (3, 3, 3), "differ in height"),
    ],
)
def test_empties_that_cannot_belong_together_name_the_cause(name, value, cause):
    setattr(pair()[1], name, value)
    with pytest.raises(RuntimeError, match=cause):
        bpy.ops.unvoxel.from_views()
    assert not bpy.data.meshes


def test_files_give_an_object_at_the_cursor_that_a_saved_file_can_update(tmp_path):
    with pytest.raises(RuntimeError, match="Select reference images"):
        bpy.ops.unvoxel.from_views()
    drawing(200, 200, (90, 100), (40, 80)).save(filepath=str(tmp_path / "front.png"))
    bpy.ops.wm.save_mainfile(filepath=str(tmp_path / "scene.blend"))
    sheet = bpy.context.scene.unvoxel_views
    sheet.front, sheet.height, bpy.context.scene.cursor.location = "//front.png", 0.4, (1, 2, 3)
    bpy.ops.unvoxel.from_views()
    bpy.ops.wm.save_mainfile()
    bpy.ops.wm.revert_mainfile()
    result = bpy.context.view_layer.objects.active
    np.testing.assert_allclose(bounds(result)[:, ::2], [(0.9, 3), (1.1, 3.4)], atol=0.005)
    result.unvoxel_views.sheet.height = 0.8
    bpy.ops.unvoxel.update_views()
    np.testing.assert_allclose(bounds(result)[:, ::2], [(0.8, 3), (1.2, 3.8)], atol=0.01)


def test_work_on_the_result_outlasts_update_and_it_stays_in_place():
    front, _ = pair()
    bpy.ops.unvoxel.from_views()
    result = bpy.context.view_layer.objects.active
    place = bounds(result)
    result.vertex_groups.new(name="All").add(range(len(result.data.vertices)), 1, "ADD")
    sculpt(result)
    bpy.ops.object.transform_apply()
    front.location.x += 1
    bpy.ops.unvoxel.vary_views()
    bpy.ops.unvoxel.vary_views()
    np.testing.assert_allclose(bounds(result), place + (1, 0, 0), atol=0.03)
    assert weights(result, "All").min() == 1 and [each["unvoxel_earlier"] for each in earlier(result)] == [
        "sculpting"
    ]
