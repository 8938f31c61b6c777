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


def two_views(tmp_path):
    """A sheet whose side view, on the right, is the wider and has a nose at its right."""
    sheet = drawing(500, 200, (100, 100), (30, 60))
    for centre, radii in (((330, 100), (60, 60)), ((400, 120), (30, 10))):
        other = drawing(500, 200, centre, radii)
        sheet.pixels.foreach_set(np.minimum(sheet.pixels, other.pixels, dtype=np.float32))
    sheet.save(filepath=str(tmp_path / "sheet.png"))
    return str(tmp_path / "sheet.png")


def test_a_sheet_is_shown_and_corrected_and_the_result_keeps_its_corrections(addon, tmp_path, said):
    settings, shown = addon.drawings.settings, addon.drawings.shown
    bpy.context.scene.unvoxel_views.sheet = two_views(tmp_path)
    bpy.ops.unvoxel.read_views()
    assert [view for view in ("front", "side", "top") if shown.icon_of(view) is not None] == ["front", "side"]
    assert tuple(shown.board_of("top").size) == (1024, 410) and "taken to face left" in said()
    bpy.ops.unvoxel.pick_view(view="side", kind="flip")
    assert shown.views_of(settings.shown_inputs(bpy.context))["side"]["flip"]
    bpy.ops.unvoxel.from_views()
    result = bpy.context.view_layer.objects.active
    nose = min((each.co for each in result.data.vertices), key=lambda each: each.y)
    assert nose.z == pytest.approx(2 / 3, abs=0.05)

    bpy.ops.unvoxel.pick_view(view="front", kind="point", point=(330, 100))
    result.unvoxel_views.sheet.blocks = True
    bpy.ops.unvoxel.update_views()
    assert result.dimensions.x == pytest.approx(4 / 3, abs=0.03)
    assert {(len(face.vertices), face.use_smooth) for face in result.data.polygons} == {(4, False)}
    for view in ("front", "side"):
        bpy.ops.unvoxel.pick_view(view=view, kind="use")
    with pytest.raises(RuntimeError, match="Mark each view"):
        bpy.ops.unvoxel.update_views()
    result.unvoxel_views.sheet.sheet = str(tmp_path / "other.png")
    assert settings.shown_inputs(bpy.context).picks == {}


def test_a_sprite_becomes_blocks_that_upscale(tmp_path):
    drawing(16, 16, (8, 8), (4, 6)).save(filepath=str(tmp_path / "sprite.png"))
    bpy.context.scene.unvoxel_views.front = str(tmp_path / "sprite.png")
    bpy.ops.unvoxel.from_views()
    blocks = bpy.context.view_layer.objects.active
    place = bounds(blocks)
    bpy.ops.unvoxel.upscale()
    result = bpy.context.view_layer.objects.active
    assert result != blocks and not result.is_property_set("unvoxel_views")
    assert_closed_and_outward(result)
    np.testing.assert_allclose(bounds(result), place, atol=0.06)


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
