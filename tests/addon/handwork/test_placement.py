"""A result stays in its place and in its hierarchy."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix
from scenes import (
    CELLS,
    add_block,
    assert_overlays,
    bounds,
    earlier,
    link,
    sculpt,
    select,
    stairs,
    update,
    upscale,
    weights,
    world_points,
)

TOP = (0, 1, 4)


def apply_all():
    bpy.ops.object.transform_apply()


def centre_origin():
    bpy.ops.object.origin_set(type="ORIGIN_GEOMETRY")


def placed_pair(scale=(0.5, 0.5, 0.5)):
    source = stairs()
    source.location, source.rotation_euler.z, source.scale = (5, 1, 0), np.pi / 2, scale
    result = upscale(scale="2")
    return source, result, source.matrix_world.copy()


@pytest.mark.parametrize("change", [apply_all, centre_origin])
@pytest.mark.parametrize("which", ["result", "blocks", "both", "moved result", "moved blocks"])
def test_a_result_stays_after_its_vertices_are_transformed(which, change):
    source, result, world = placed_pair()
    source.hide_set(False)
    if which == "moved result":
        result.location.y += 3
        world = Matrix.Translation((0, 3, 0)) @ world
    if which == "moved blocks":
        source.location.y += 3
    select(
        *{"result": [result], "both": [source, result], "moved result": [result, source]}.get(which, [source])
    )
    change()
    for scale in ("4", "2"):
        result.unvoxel.settings.scale = scale
        update(result)
        assert_overlays(result, world)
    assert not earlier(result) and len(bpy.data.meshes) == 2


def test_both_scaled_up_and_applied_grow_once():
    source, result = stairs(), upscale(scale="2")
    source.hide_set(False)
    source.scale = result.scale = (2, 2, 2)
    select(source, result)
    apply_all()
    source.data = stairs("Edited", [*CELLS, TOP], size=2).data
    update(result)
    assert_overlays(result, Matrix.Scale(2, 4), [*CELLS, TOP])


def test_blocks_that_are_applied_and_then_edited():
    source, result, world = placed_pair()
    bpy.ops.unvoxel.swap()
    apply_all()
    source.data = stairs("Edited", [TOP, *CELLS]).data
    source.data.transform(world)
    update(source)
    assert_overlays(result, world, [*CELLS, TOP])


def test_stretching_the_blocks_is_an_edit_even_if_they_were_moved_aside():
    source, result = stairs(cells=[(0, 0, 0)]), upscale(scale="2")
    source.location.x = 4
    source.data.transform(Matrix.Diagonal((1, 1, 3, 1)))
    update(result)
    assert bounds(result) == pytest.approx(np.array([(0, 0, 0), (1, 1, 3)]), abs=0.3)


@pytest.mark.parametrize("scale", [(0.5, 0.5, 0.5), (-1, 2, 1)])
def test_work_and_earlier_results_stay_in_place_too(scale):
    source, result, world = placed_pair(scale)
    tip = [vertex.index for vertex in result.data.vertices if vertex.co.y > 3.5]
    result.vertex_groups.new(name="Tip").add(tip, 1, "ADD")
    sculpt(result)
    sculpted = world_points(result)
    centre_origin()
    add_block(source, TOP)
    update(result)
    apply_all()
    result.unvoxel.settings.scale = "4"
    update(result)
    assert_overlays(result, world, [*CELLS, TOP], colours=None)
    normals = np.reshape([each.vector for each in result.data.corner_normals], (-1, 3, 3)).mean(1)
    assert np.mean((normals * [face.normal for face in result.data.polygons]).sum(1)) > 0.9
    y = np.array([(world.inverted() @ result.matrix_world @ vertex.co).y for vertex in result.data.vertices])
    # A flat wall has few vertices, so along its edges the weight rises gradually.
    tip = weights(result, "Tip")
    assert tip[y > 4.5].min() > 0.8 and tip[y < 2].max() < 0.5
    assert np.median(tip[y > 4.5]) > 0.99 and np.median(tip[y < 2]) < 0.01
    bpy.ops.unvoxel.bring_back(name=earlier(result)[0].name)
    assert world_points(result) == pytest.approx(sculpted, abs=1e-4)


def test_parts_that_come_and_go_do_not_move_the_rest(said):
    parts = [stairs(f"Part {number}") for number in range(3)]
    for number, part in enumerate(parts):
        part.location.x = 6 * number + 1
    extras = bpy.data.collections.new("Extras")
    bpy.context.scene.collection.children.link(extras)
    bpy.context.scene.collection.objects.unlink(parts[0])
    extras.objects.link(parts[0])
    select(*parts)
    result, layer = (
        upscale(scale="2", as_one=True),
        bpy.context.view_layer.layer_collection.children["Extras"],
    )

    extras.objects.unlink(result)
    bpy.context.scene.collection.objects.link(result)

    def span():
        update(result)
        return bounds(result)[:, 0].round().tolist()

    layer.exclude = True
    assert span() == [7, 17] and "Part 0" in said()
    layer.exclude = False
    assert span() == [1, 17]
    parts[0].location.x -= 2
    assert span() == [-1, 17]
    layer.exclude = True
    bpy.data.objects.remove(parts[2])
    assert span() == [7, 11]
    layer.exclude = False
    bpy.data.objects.remove(parts[1])
    assert span() == [-1, 3]


@pytest.mark.parametrize("order", ["together", "parent first", "children first"])
def test_results_have_the_hierarchy_of_their_blocks(order):
    body, head, hand, wrist = stairs("Body"), stairs("Head", CELLS[:-1]), stairs("Hand"), link("Wrist", None)
    body.rotation_euler.z, body.scale, head.location.z, wrist.location.x = 1, (2, 2, 2), 5, 6
    head.parent, wrist.parent, hand.parent = body, body, wrist
    head.constraints.new("COPY_LOCATION").target = wrist
    head.constraints[0].use_offset = True
    groups = [[body], [head, hand]]
    for group in {"together": [[head, body, hand]], "parent first": groups, "children first": groups[::-1]}[
        order
    ]:
        select(*group)
        upscale(scale="2")
    found = bpy.data.objects
    assert found["Head Smooth"].parent == found["Hand Smooth"].parent.parent == found["Body Smooth"]
    assert head.parent == body
    assert_overlays(found["Head Smooth"], head.matrix_world, CELLS[:-1])
    assert_overlays(found["Hand Smooth"], body.matrix_world @ Matrix.Translation((6, 0, 0)))
