"""The tour's part on speed: a warm click on a model of 32 blocks, then Live on its result."""

import time

import bmesh
import bpy

from tools.window import hands
from tools.window.hands import Action
from tools.window.tour import Tour


def warm_click(tour: Tour) -> Action:
    yield from tour.clear()
    yield from tour.drop_file("mug.vox")
    hands.look_at((0.6, 0.7, 1.4), 8)
    yield from hands.click("unvoxel.upscale")
    yield from tour.idle()
    yield from hands.press("Z", ctrl=True)
    yield 1
    yield from tour.idle()
    x, y = yield from hands.find("unvoxel.upscale")
    tour.stalls.take()
    for value in ("PRESS", "RELEASE"):
        hands.window().event_simulate("LEFTMOUSE", value, x=x, y=y)
    start = time.perf_counter()
    yield from hands.until(lambda: tour.visible() == ["mug Smooth"], every=0)
    seconds = time.perf_counter() - start
    print(f"Warm click at 32³: {seconds:.2f} s, longest stall {tour.stalls.longest:.3f} s", flush=True)


def live(tour: Tour) -> Action:
    """Raises the mug's rim twice, the second time while the first job runs."""
    runner, followers = tour.addon.session.runner, tour.addon.upscaling.live.watching.followers

    def settled_height() -> Action:
        yield 0.3
        yield from hands.until(lambda: not any(each.is_behind for each in followers.values()))
        assert not any(each.problem for each in followers.values())
        return round(max(vertex.co.z for vertex in bpy.data.objects["mug Smooth"].data.vertices), 1)

    yield from hands.click("unvoxel.live", from_right=True)
    low = yield from settled_height()
    yield from hands.click("unvoxel.edit_blocks")
    _select_above(low - 0.35)
    yield from settled_height()
    runner.stop_child()  # A warm backend would finish before the second edit.
    for key, text in (("G", "g"), ("Z", "z"), ("ZERO", "0"), ("PERIOD", "."), ("FOUR", "4"), ("RET", "")):
        yield from hands.press(key, text=text)
    yield from hands.until(lambda: runner.child, every=0)
    stale, backend = runner.tasks[0], runner.child
    hands.window().event_simulate("R", "PRESS", x=300, y=200, shift=True)  # Repeat Last.
    hands.window().event_simulate("R", "RELEASE", x=300, y=200, shift=True)
    assert (yield from settled_height()) == round(low + 0.8, 1)
    assert "dropped" in stale.error and runner.child is backend, stale
    yield from tour.shot("live")
    for redo, raised in ((False, 0.4), (False, 0), (True, 0.4), (True, 0.8)):
        yield from hands.press("Z", ctrl=True, shift=redo)
        assert (yield from settled_height()) == round(low + raised, 1)
    yield from hands.press("TAB")
    yield from tour.shot("live-object-mode")
    yield from hands.click("unvoxel.live")
    yield from hands.until(lambda: not followers)
    assert tour.visible() == ["mug Smooth"]


def _select_above(height: float) -> None:
    mesh = bmesh.from_edit_mesh(bpy.data.objects["mug"].data)
    for vertex in mesh.verts:
        vertex.select = vertex.co.z > height
    mesh.select_flush_mode()
    with hands.inside("WINDOW"):
        bpy.ops.ed.undo_push(message="Select")
