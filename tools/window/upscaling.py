"""The tour's part on Upscale: a dropped statue, its options, and hand work on it."""

import bpy

from tools.window import hands
from tools.window.hands import Action
from tools.window.tour import Tour

FOLD = 26  # Pixels from one closed panel's header to the next.


def drop(tour: Tour) -> Action:
    yield from tour.drop_file("statue.vox")
    assert tour.visible() == ["statue"]
    hands.look_at((0.35, 0.55, 1.2), 6)
    yield from hands.until(lambda: tour.addon.upscaling.detect.current(bpy.context).colours)
    yield from tour.shot("blocks")


def cancel(tour: Tour) -> Action:
    bpy.context.scene.unvoxel.scale = "16"  # Slow enough to be caught.
    yield from hands.click("unvoxel.upscale")
    runner = tour.addon.session.runner
    button = yield from hands.find("unvoxel.cancel")
    yield from hands.until(lambda: runner.status.fraction > 0 or not runner.busy)
    assert runner.busy, tour.addon.session.messages
    tour.addon.session.stop_timer(tour.addon.session.jobs.timer)  # The job must outlast the screenshot.
    yield from tour.shot("progress", 230)
    yield from hands.press("LEFTMOUSE", *button)
    assert not runner.busy and tour.visible() == ["statue"]
    bpy.context.scene.unvoxel.property_unset("scale")


def upscale(tour: Tour) -> Action:
    yield from hands.click("unvoxel.upscale")
    yield from tour.idle()
    assert tour.visible() == ["statue Smooth"]
    assert hands.viewport().spaces.active.shading.color_type == "VERTEX"  # The photos left it on TEXTURE.
    yield from tour.shot("result")


def undo(tour: Tour) -> Action:
    yield from hands.press("Z", ctrl=True)
    assert bpy.data.objects.keys() == tour.visible() == ["statue"]
    yield from hands.press("Z", ctrl=True, shift=True)
    assert tour.visible() == ["statue Smooth"]


def _toggle_options(tour: Tour, folds: tuple[int, ...]) -> Action:
    """The panels within Upscale, counted from 1. All above each must be closed."""
    tour.addon.session.messages.clear()
    tour.addon.session.redraw()
    x, y = yield from hands.find("unvoxel.swap")
    for fold in folds:
        yield from hands.press("LEFTMOUSE", x + 40, y - 14 - fold * FOLD)
        yield 0.5


def keep_blocky(tour: Tour) -> Action:
    yield from _toggle_options(tour, (4, 2, 1))
    x, y = yield from hands.find("unvoxel.toggle_colour")
    for column in (0, 2):
        yield from hands.press("LEFTMOUSE", x + 47 * column, y)
    assert bpy.context.object.unvoxel.settings.blocky_colours == "#7d8591 #a9b0ba"
    before = bpy.context.object.data.session_uid
    yield from hands.click("unvoxel.update")
    yield from tour.idle()
    assert bpy.context.object.data.session_uid != before
    yield from tour.shot("options")
    yield from _toggle_options(tour, (1, 2, 4))  # Or they would push the other panels off the screen.


def game_asset(tour: Tour) -> Action:
    settings = bpy.context.object.unvoxel.settings
    settings.lods = settings.normal_map = True
    yield from hands.click("unvoxel.update")
    yield from tour.idle()
    assert len(bpy.context.object.children) == 3 and tour.visible() == ["statue Smooth"]
    yield from _toggle_options(tour, (4,))
    yield from tour.shot("game-asset")
    yield from _toggle_options(tour, (4,))
    settings.lods = settings.normal_map = False
    yield from hands.click("unvoxel.update")
    yield from tour.idle()
    assert not bpy.context.object.children


def quads(tour: Tour) -> Action:
    """The window goes on while a second Blender works, and Ctrl+Z brings the triangles back."""
    yield from _toggle_options(tour, (4,))
    yield from hands.click("unvoxel.make_quads")
    yield from hands.find("unvoxel.cancel_quads")
    yield from hands.until(lambda: not tour.addon.session.quads.runner.busy)
    assert bpy.context.object.data.polygons[0].loop_total == 4, tour.addon.session.quads.messages
    yield from tour.shot("quads")
    yield from hands.press("Z", ctrl=True)
    assert bpy.context.object.data.polygons[0].loop_total == 3
    tour.addon.session.quads.messages.clear()
    yield from _toggle_options(tour, (4,))


def hand_work(tour: Tour) -> Action:
    """A sculpted dent outlasts an Update on an earlier result, which a click brings back."""
    result = bpy.context.object
    result.data.vertices[0].co.x += 0.05
    dented, result.unvoxel.settings.blocky_colours = result.data.vertices[0].co.copy(), ""
    yield from hands.click("unvoxel.update")
    yield from tour.idle()
    yield from tour.shot("earlier")
    yield from hands.click("unvoxel.bring_back")
    yield from hands.until(lambda: not result.children, 10)
    assert result.data.vertices[0].co == dented
