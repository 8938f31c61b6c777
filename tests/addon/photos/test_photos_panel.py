import bpy
import numpy as np
import pytest
from scenes import assert_closed_and_outward, select, upscale, world_points

COLOURS = {"red": (0.9, 0.15, 0.1), "yellow": (0.9, 0.8, 0.1), "blue": (0.1, 0.25, 0.9)}


def photo_of_balls(path, colour, *balls, clear=False):
    """Shaded balls at (x, y, radius), counted from the top left, on a speckled floor or on nothing."""
    y, x = np.indices((240, 320))
    pixels = np.ones((240, 320, 4), np.float32)
    pixels[..., :3] = np.random.default_rng(0).uniform(0.35, 0.45, (240, 320, 1))
    pixels[..., 3] = not clear
    for column, row, radius in balls:
        squared = ((x - column) ** 2 + (y - row) ** 2) / radius**2
        light = 0.5 + 0.35 * np.sqrt((1 - squared).clip(0)) + 0.15 * (row - y) / radius
        pixels[squared < 1] = np.insert(light[squared < 1, None] * colour, 3, 1, axis=1)
    image = bpy.data.images.new("Photo", 320, 240, alpha=True)
    image.pixels.foreach_set(pixels[::-1].ravel())
    image.save(filepath=str(path))
    bpy.data.images.remove(image)
    return path


def main_colour(obj):
    (node,) = (node for node in obj.active_material.node_tree.nodes if node.type == "TEX_IMAGE")
    pixels = np.empty(len(node.image.pixels), np.float32)
    node.image.pixels.foreach_get(pixels)
    return np.median(pixels.reshape(-1, 4)[::97, :3], 0)


def made():
    bpy.context.view_layer.update()
    return {obj.name: obj for obj in bpy.data.collections["Photos"].objects}


@pytest.fixture(autouse=True)
def _online():
    """As a user would be, to fetch the pretrained models."""
    bpy.context.preferences.system.use_online_access = True
    yield
    bpy.context.preferences.system.use_online_access = False


@pytest.mark.pretrained
def test_a_folder_of_photos_becomes_a_scene_despite_a_bad_one(tmp_path, said):
    for name, colour in COLOURS.items():
        photo_of_balls(tmp_path / f"{name}.png", colour, (200, 130, 70), clear=name != "red")
    (tmp_path / "broken.jpg").write_text("no photo")
    with pytest.raises(RuntimeError, match="broken: This is not a JPEG"):
        bpy.ops.unvoxel.add_photos(directory=str(tmp_path), height=0.5)
    photos = bpy.context.scene.unvoxel_photos.photos
    assert [photo.name for photo in photos if photo.preview] == ["blue", "red", "yellow"]
    photos["red"].height, bpy.context.scene.cursor.location = 0.2, (1, 2, 3)
    with pytest.raises(RuntimeError, match="broken: "):
        bpy.ops.unvoxel.make_objects()
    objects = made()
    assert "3 objects" in said() and [photo.name for photo in photos if photo.use] == ["broken"]
    assert tuple(objects["blue"].location) == pytest.approx((1, 2, 3))
    reached = -np.inf
    for name in sorted(COLOURS):
        obj, points = objects[name], world_points(objects[name])
        assert_closed_and_outward(obj)
        assert np.allclose(obj.matrix_world.to_3x3(), np.eye(3))
        assert [points[:, 2].min(), points[:, 2].max()] == pytest.approx(
            [3, 3.2 if name == "red" else 3.5], abs=1e-4
        )
        assert reached < points[:, 0].min()
        reached = points[:, 0].max()
        colour = main_colour(obj)
        assert np.allclose(colour / colour.max(), np.divide(COLOURS[name], 0.9), atol=0.1)


@pytest.mark.pretrained
def test_marks_take_two_objects_from_one_photo(tmp_path, said):
    path = photo_of_balls(tmp_path / "pair.png", COLOURS["red"], (80, 160, 50), (240, 110, 30))
    bpy.ops.unvoxel.add_photos(filepath=str(path))
    bpy.ops.unvoxel.mark_photo(kind="point", point=(80, 160))
    bpy.ops.unvoxel.mark_photo(kind="box", point=(205, 75), corner=(275, 145), another=True)
    with pytest.raises(RuntimeError, match="outside the picture"):
        bpy.ops.unvoxel.mark_photo(kind="exclude", point=(999, 0))
    bpy.ops.unvoxel.make_objects()
    near, far = made()["pair 1"], made()["pair 2"]
    assert near.location.x < far.location.x and near.location.y < far.location.y
    assert near.location.z == far.location.z == 0
    bpy.ops.unvoxel.remove_photo()
    assert sorted(image.name for image in bpy.data.images) == ["pair 1", "pair 2"]


@pytest.mark.pretrained
def test_a_packed_image_empty_gives_blocks_to_upscale(tmp_path):
    path = photo_of_balls(tmp_path / "ball.png", COLOURS["blue"], (160, 120, 70), clear=True)
    empty = bpy.data.objects.new("Reference", None)
    empty.empty_display_type, empty.data = "IMAGE", bpy.data.images.load(str(path))
    empty.data.pack()
    path.unlink()
    bpy.context.scene.collection.objects.link(empty)
    select(empty)
    bpy.ops.unvoxel.add_image_empties()
    bpy.ops.unvoxel.make_objects(blocks=True)
    blocks = made()["ball"]
    assert {len(face.vertices) for face in blocks.data.polygons} == {4}
    smooth = upscale(scale="2")
    assert_closed_and_outward(smooth)
    assert np.allclose(smooth.dimensions, blocks.dimensions, atol=0.06)
    bpy.ops.unvoxel.make_objects(blocks=True)
    assert world_points(made()["ball.001"])[:, 0].min() > world_points(blocks)[:, 0].max()


def test_nothing_is_downloaded_while_blender_is_offline(addon, tmp_path, monkeypatch):
    path = photo_of_balls(tmp_path / "ball.png", COLOURS["red"], (160, 120, 70))
    bpy.context.preferences.system.use_online_access = False
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "cache"))
    addon.session.runner.stop_child()
    with pytest.raises(RuntimeError, match="156 MB.*Allow online access"):
        bpy.ops.unvoxel.add_photos(filepath=str(path))
    addon.session.runner.stop_child()
    assert not (tmp_path / "cache").exists()
