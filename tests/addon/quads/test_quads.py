"""Make Quads, through the real QuadriFlow in a second process."""

import bpy
import numpy as np
import pytest
from scenes import (
    assert_baked_like_stairs,
    assert_closed_and_outward,
    assert_overlays,
    earlier,
    local_points,
    sculpt,
    shifts,
    stairs,
    update,
    upscale,
    weights,
)

CELLS = [(x, y, z) for x in range(-2, 2) for y in range(4) for z in range(4) if z < 2 or y > 1]


def make_quads(count, **arguments):
    settings = bpy.context.scene.unvoxel_quads
    settings.auto_count, settings.count = False, count
    return bpy.ops.unvoxel.make_quads(**arguments)


def test_quads_keep_colours_weights_keys_edges_and_symmetry_and_update_carries_them_back():
    stairs(cells=CELLS)
    result = upscale(scale="4", style="blocks", softness=0)
    for vertex in result.data.vertices:
        (result.vertex_groups or [result.vertex_groups.new(name="Up")])[0].add(
            [vertex.index], vertex.co.z / 4, "ADD"
        )
    result.shape_key_add()
    result.shape_key_add(name="Tall").data.foreach_set("co", (local_points(result) * (1, 1, 2)).ravel())

    def assert_rigged(blocks):
        assert weights(result, "Up") == pytest.approx(local_points(result)[:, 2] / 4, abs=blocks / 4)
        assert shifts(result, "Tall")[:, 2] == pytest.approx(local_points(result)[:, 2], abs=blocks)

    assert make_quads(500) == {"FINISHED"}
    mesh, points = result.data, local_points(result)
    assert {face.loop_total for face in mesh.polygons} == {4} and 350 < len(mesh.polygons) < 700
    assert_overlays(result, np.eye(4), CELLS)
    assert_rigged(0.08)
    assert np.linalg.norm(points[:, None] - points * (-1, 1, 1), axis=2).min(0).max() < 1e-5
    sharp = points[[edge.vertices[:] for edge in mesh.edges if edge.use_edge_sharp]]
    assert np.linalg.norm(sharp[:, 0] - sharp[:, 1], axis=1).sum() == pytest.approx(56, rel=0.3)

    update(result)
    assert {face.loop_total for face in result.data.polygons} == {3} and not earlier(result)
    assert_overlays(result, np.eye(4), CELLS)
    assert_rigged(0.4)  # One quad


def test_a_texture_still_fits_and_sculpting_is_kept():
    stairs()
    result = upscale(scale="4", texture=True)
    result.data.vertices[0].co.x += 0.02
    make_quads(800)
    assert {face.loop_total for face in result.data.polygons} == {4}
    assert_closed_and_outward(result)
    assert_baked_like_stairs(result)
    assert [each["unvoxel_earlier"] for each in earlier(result)] == ["sculpting"]


def test_a_failure_keeps_the_triangles_and_says_why():
    stairs(cells=[(x, y, 0) for x in range(0, 24, 2) for y in range(0, 12, 2)])
    result = upscale(scale="2", faces=600, auto_faces=False)
    before = local_points(result)
    with pytest.raises(RuntimeError, match="stays as it was. QuadriFlow .* Try another count"):
        make_quads(100)
    assert np.array_equal(local_points(result), before)


def test_a_click_returns_at_once_and_an_edit_meanwhile_is_not_overwritten(addon):
    stairs(cells=CELLS)
    result = upscale(scale="4")
    make_quads(300, wait=False)
    addon.session.quads.poll()
    assert addon.session.quads.runner.job
    sculpt(result)
    addon.session.quads.wait()
    assert local_points(result)[:, 0].max() == 6
    assert "was changed" in addon.session.quads.messages[-1].text
