import bpy
import numpy as np
import pytest
from scenes import (
    BLUE,
    CELLS,
    RED,
    assert_baked_like_stairs,
    assert_closed_and_outward,
    assert_overlays,
    cube_mesh,
    face_colours,
    link,
    material,
    palette,
    poll_until,
    results,
    select,
    stairs,
    upscale,
    world_points,
)


def test_result_overlays_its_hidden_and_unchanged_source():
    source = stairs()
    before = (world_points(source), face_colours(source), source.keys())
    result = upscale()
    assert result.name == "Stairs Smooth" and result.select_get()
    assert_overlays(result, np.eye(4))
    assert palette(result) == {RED, BLUE}
    assert source.hide_get() and source.hide_render and not result.hide_render
    assert np.array_equal(world_points(source), before[0]) and np.array_equal(face_colours(source), before[1])
    assert not source.is_property_set("unvoxel")


def test_material_shows_the_colours():
    stairs()
    result = upscale()
    (link,) = result.active_material.node_tree.nodes["Principled BSDF"].inputs["Base Color"].links
    assert link.from_node.layer_name == result.data.color_attributes.active_color_name == "Color"


def test_one_undo_takes_back_every_result(addon):
    select(stairs("A"), stairs("B", CELLS[:-1]))
    bpy.ops.ed.undo_push()
    bpy.ops.unvoxel.upscale(wait=False)
    addon.session.wait()
    assert len(results()) == 2
    bpy.ops.ed.undo()
    assert [(obj.name, obj.visible_get()) for obj in bpy.context.scene.objects] == [("A", True), ("B", True)]


def test_a_click_returns_at_once_and_shows_progress(addon):
    stairs()
    bpy.ops.unvoxel.upscale(wait=False)
    runner, shown = addon.session.runner, set()
    assert runner.busy and not results()
    poll_until(addon, lambda: shown.add((runner.status.stage, runner.status.device)) or not runner.busy)
    assert len(results()) == 1
    assert len(shown) > 2 and any(device for _, device in shown)


def test_backend_stays_warm_until_idle_or_freed(addon, preferences):
    runner = addon.session.runner
    stairs()
    upscale()
    child = runner.child
    bpy.ops.unvoxel.update()
    assert runner.child is child and child.alive
    bpy.ops.unvoxel.free_memory()
    assert not child.alive and not child.scratch.exists()
    stairs()
    bpy.ops.unvoxel.detect()
    assert runner.child.alive
    preferences.idle_minutes = 0
    assert addon.session.poll() is None and runner.child is None


def test_result_waits_for_object_mode(addon):
    stairs()
    bpy.ops.unvoxel.upscale(wait=False)
    bpy.ops.object.mode_set(mode="EDIT")
    poll_until(addon, lambda: addon.session.runner.status.stage == "Waiting for Object Mode")
    assert not results()
    bpy.ops.object.mode_set(mode="OBJECT")
    addon.session.wait()
    assert len(results()) == 1


def test_update_follows_the_blocks_after_saving_and_renaming(tmp_path):
    source = stairs()
    result = upscale(softness=0.5, scale="4")
    source.name, result.location.x, result.active_material = "Renamed", 10, material(RED)[0]
    bpy.context.scene.unvoxel.softness = 0
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "scene.blend"))
    source, result = bpy.data.objects["Renamed"], bpy.data.objects["Stairs Smooth"]
    source.data = cube_mesh(CELLS[:-1])
    meshes = len(bpy.data.meshes)
    bpy.ops.unvoxel.update()
    assert results() == [result] and source.hide_get() and len(bpy.data.meshes) == meshes
    assert (result.unvoxel.settings.softness, result.unvoxel.settings.scale) == (0.5, "4")
    assert (result.location.x, result.active_material.name) == (10, "Paint")
    assert_overlays(result, result.matrix_world, CELLS[:-1], colours=None)


def test_show_blocks_then_update_from_the_blocks():
    source = stairs()
    result = upscale()
    bpy.ops.unvoxel.swap()
    assert bpy.context.object == source and source.visible_get() and not result.visible_get()
    bpy.ops.unvoxel.update()
    assert results() == [bpy.context.object] == [result] and result.visible_get() and not source.visible_get()


def test_update_refuses_without_blocks_or_for_a_newer_record():
    source = stairs()
    result = upscale()
    result.unvoxel.version += 1
    with pytest.raises(RuntimeError, match="newer Unvoxel"):
        bpy.ops.unvoxel.update()
    bpy.context.scene.collection.objects.unlink(source)
    with pytest.raises(RuntimeError, match="blocks of .* were deleted"):
        bpy.ops.unvoxel.update()


def test_stored_choices_keep_their_numbers():
    """A .blend file holds these numbers, so changing one changes what old files mean."""
    items = bpy.context.scene.unvoxel.bl_rna.properties["fit"].enum_items
    assert {item.identifier: item.value for item in items} == {
        "none": 8359936,
        "keep": 13365320,
        "inside": 12254962,
    }


def test_grid_is_shown_before_the_run_and_can_be_overridden(addon):
    stairs(size=0.25).scale = (2, 2, 2)
    bpy.ops.unvoxel.detect()
    finding = addon.upscaling.detect.current(bpy.context)
    assert finding.text == "4 × 5 × 4 blocks of 50 cm"
    assert finding.colours == ["#c8281e", "#1e50dc"]
    assert upscale(auto_block_size=False, block_size=0.25).unvoxel.grid == "8 × 10 × 8 blocks of 25 cm"


def test_shown_grid_goes_stale_when_the_blocks_change(addon):
    source = stairs()
    bpy.ops.unvoxel.detect()
    source.modifiers.new("Array", "ARRAY")
    bpy.context.view_layer.update()
    assert "4 × 5" not in addon.upscaling.detect.current(bpy.context).text
    bpy.ops.unvoxel.detect()
    assert addon.upscaling.detect.current(bpy.context).text == "8 × 5 × 4 blocks of 1 m"


def test_a_mesh_that_is_not_blocky_is_voxelised():
    bpy.ops.mesh.primitive_uv_sphere_add()
    result = upscale(auto_resolution=False, resolution=12)
    assert result.unvoxel.grid.startswith("12 × 12 × 12")
    assert np.linalg.norm(world_points(result), axis=1) == pytest.approx(1, abs=0.17)


def test_trained_models_are_offered_and_reach_the_backend(preferences, tmp_path):
    preferences.home = str(tmp_path)
    (tmp_path / "models").mkdir()
    (tmp_path / "models/chairs.safetensors").write_text("not a model")
    names = preferences.environment.models()
    assert "general" in names and names[-1] == "chairs"
    stairs()
    bpy.ops.unvoxel.choose_model(model="chairs")
    with pytest.raises(RuntimeError, match="chairs.safetensors"):
        upscale()


def test_face_budget():
    stairs()
    result = upscale(auto_faces=False, faces=300)
    assert len(result.data.polygons) <= 300
    result.unvoxel.settings.faces = 0
    bpy.ops.unvoxel.update()
    assert len(result.data.polygons) > 3000


def distance_to(result, point):
    return (result.closest_point_on_mesh(point)[1] - type(result.location)(point)).length


@pytest.mark.parametrize("way", ["colour", "selection"])
@pytest.mark.parametrize(("whole", "part"), [("organic", "blocks"), ("blocks", "organic")])
def test_chosen_blocks_have_a_style_of_their_own(way, whole, part):
    source = stairs()
    step_edge = (3, 1.5, 2)  # Of a red block.
    result = upscale(style=whole, softness=0)
    settings, distances = result.unvoxel.settings, {whole: distance_to(result, step_edge)}
    if way == "colour":
        settings.brush = part
        bpy.ops.unvoxel.toggle_colour(colour="#c8281e")
    else:
        source.data.polygons.foreach_set("select", (face_colours(source) == RED).all(1))
        settings.blocky_selection, settings.selection_style = True, part
    bpy.ops.unvoxel.update()
    distances[part] = distance_to(result, step_edge)
    assert distances["blocks"] < 0.1 < 0.15 < distances["organic"]


def test_a_click_gives_a_colour_the_chosen_style_and_a_second_takes_it_away():
    settings, held = bpy.context.scene.unvoxel, []
    for settings.brush in ("blocks", "crisp", "crisp"):
        bpy.ops.unvoxel.toggle_colour(colour="#c8281e")
        held.append((settings.blocky_colours, settings.colour_styles))
    assert held == [("#c8281e", ""), ("", "#c8281e=crisp"), ("", "")]


def test_softness_is_automatic_until_it_is_set():
    stairs()
    settings = upscale().unvoxel.settings
    assert settings.auto_softness
    settings.softness = 0
    assert not settings.auto_softness
    settings.auto_softness = True
    settings.auto_softness = False
    assert not settings.auto_softness and settings.softness == pytest.approx(0.3)


def test_shading_is_smooth_with_sharp_edges_marked():
    stairs()
    mesh = upscale(blocky_colours="#c8281e").data
    assert all(face.use_smooth for face in mesh.polygons)
    normals = {}
    for face in mesh.polygons:
        for key in face.edge_keys:
            normals.setdefault(key, []).append(face.normal)
    bends = np.array([normals[edge.key][0].angle(normals[edge.key][1], 0) for edge in mesh.edges])
    sharp = np.array([edge.use_edge_sharp for edge in mesh.edges])
    assert 0 < sharp.mean() < 0.5 and np.median(bends[sharp]) > 3 * np.median(bends[~sharp])


def test_baked_texture_has_the_colours_and_survives_saving(tmp_path):
    stairs()
    upscale(texture=True)
    bpy.ops.unvoxel.update()
    assert len(bpy.data.images) == 1
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "scene.blend"))
    (result,) = results()
    assert_closed_and_outward(result)
    assert_baked_like_stairs(result)


@pytest.mark.parametrize("socket", ["Metallic", "Transmission Weight", "Emission Strength"])
def test_metal_glass_and_glow_carry_over(socket):
    mesh = cube_mesh(CELLS)
    special, shader = material(BLUE)
    shader.inputs[socket].default_value = 0.75
    if socket == "Emission Strength":
        shader.inputs["Emission Color"].default_value = shader.inputs["Base Color"].default_value
    mesh.materials.append(material(RED)[0])
    mesh.materials.append(special)
    mesh.polygons.foreach_set(
        "material_index", np.repeat([cell[2] >= 2 for cell in CELLS], 6).astype(np.int32)
    )
    link("Stairs", mesh)
    result = upscale()
    shaders = [each.node_tree.nodes["Principled BSDF"] for each in result.data.materials]
    values = [shaders[face.material_index].inputs[socket].default_value for face in result.data.polygons]
    assert values == pytest.approx(0.75 * (face_colours(result) == BLUE).all(1))
    assert set(values) == {0, 0.75}
