"""A .blend file from release 0.1.0 and Blender 4.2. "Worked" has weights, a sculpted toe and a material."""

from pathlib import Path

import bpy
import numpy as np
import pytest
from scenes import (
    CELLS,
    add_block,
    assert_baked_like_stairs,
    assert_overlays,
    bounds,
    census,
    earlier,
    select,
    shader_of,
    update,
    weights,
)

TOP = (0, 1, 4)


@pytest.fixture(autouse=True)
def found(addon):
    bpy.ops.wm.open_mainfile(
        filepath=str(Path(__file__).parents[1] / "stored/version-1.blend"), load_ui=False
    )
    return bpy.data.objects


def assert_holds(settings, **values):
    assert {name: getattr(settings, name) for name in values} == pytest.approx(values)


def test_every_panels_settings_open(found):
    scene = bpy.context.scene
    assert_holds(scene.unvoxel, as_one=True, blocky_selection=True, fit="inside", scale="16", softness=0.5)
    assert_holds(scene.unvoxel, auto_faces=False, faces=1234, blocky_colours="#1e50dc", flat_base=False)
    assert_holds(scene.unvoxel, tileable="xy", texture=True, auto_block_size=False, block_size=0.25)
    assert_holds(scene.unvoxel, auto_resolution=False, resolution=48, model="chairs")
    assert_holds(scene.unvoxel_photos, auto_faces=False, faces=300, photo_model="toys", model="chairs")
    (photo,) = scene.unvoxel_photos.photos
    assert_holds(photo, name="ball", height=0.5, mirror="front", stored_marks='[{"point": [160.0, 120.0]}]')
    assert photo.preview.size[:] == photo.packed.size[:] == (320, 240)
    assert_holds(scene.unvoxel_views, auto_faces=False, faces=300, seed=3, holes="never", height=0.4)
    assert_holds(scene.unvoxel_views, front="//front.png", back="//back.png", views_model="teapots")
    assert_holds(
        scene.unvoxel_train, source="collection", folder="//stools", model_name="Stools", kind="photo"
    )
    assert_holds(scene.unvoxel_train, minutes=3, scratch=True, up="y", upscaler_architecture="paper")
    assert scene.unvoxel_train.collection.objects.keys() == ["ball"]
    assert_holds(found["Plain Smooth"].unvoxel.settings, scale="4", softness=0.25, faces=400, flat_base=False)
    assert_holds(found["Baked Smooth"].unvoxel.settings, style="auto", auto_softness=False, softness=0)
    assert_baked_like_stairs(found["Baked Smooth"])


@pytest.mark.parametrize("name", ["Plain", "Baked", "Body"])
def test_update_works_and_keeps_the_old_mesh_once(found, name):
    source, result, counts = found[name], found[f"{name} Smooth"], []
    faces = len(result.data.polygons)
    for height in (4, 5):
        add_block(source, (0, 1, height))
        update(result)
        counts.append(census())
    assert_overlays(result, source.matrix_world, [*CELLS, TOP, (0, 1, 5)], colours=None)
    assert counts[0] == counts[1] and [len(each.data.polygons) for each in earlier(result)] == [faces]
    if name == "Baked":
        assert_baked_like_stairs(result)
        assert_baked_like_stairs(earlier(result)[0])
        assert len(result.data.uv_layers) == 1


def test_hand_work_and_an_applied_transform_are_safe(found):
    result = select(found["Worked Smooth"])
    bpy.ops.object.transform_apply()
    update(result)
    assert_overlays(result, found["Worked"].matrix_world)
    assert weights(result, "Foot").max() == 1 and bounds(earlier(result)[0])[1, 0] > 35
    assert (
        result.active_material.name,
        shader_of(result.active_material).inputs["Roughness"].default_value,
    ) == (
        "Wood",
        0.875,
    )


def test_live_goes_on(found, settle):
    add_block(found["Following"], TOP)
    settle()
    assert bounds(found["Following Smooth"])[1, 2] > 4.5


def test_from_views_updates(found):
    result = select(found["From Views"])
    before = bounds(result)
    bpy.ops.unvoxel.vary_views()
    np.testing.assert_allclose(bounds(result), before, atol=0.1)
    assert result.unvoxel_views.sheet.seed == 4 and len(earlier(result)) == 1
