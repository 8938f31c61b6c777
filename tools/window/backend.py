"""The tour's first and last parts: Set Up, an error with the sidebar closed, and the preferences."""

import bpy

from tools.window import hands
from tools.window.hands import Action
from tools.window.tour import Tour


def set_up(tour: Tour) -> Action:
    bpy.data.batch_remove(bpy.data.objects)
    yield from hands.press("ESC")  # The splash.
    yield from hands.press("N")
    yield 1
    hands.region("UI").active_panel_category = "Unvoxel"
    hands.region("UI").tag_redraw()
    yield from tour.shot("set-up", 220)
    bpy.context.preferences.system.use_online_access = True
    tour.addon.session.redraw()
    yield from hands.find("unvoxel.set_up")
    bpy.context.preferences.system.use_online_access = False
    tour.addon.preferences.preferences().python = tour.python
    tour.addon.session.redraw()
    yield from hands.find("unvoxel.import_voxels")
    yield from tour.shot("start")


def error(tour: Tour) -> Action:
    """With the sidebar closed, a failed drop must still be seen."""
    yield from hands.press("N")
    yield from tour.drop_file("none.vox")
    assert [message.level for message in tour.addon.session.messages] == ["ERROR"]
    yield from tour.shot("error")


def preferences(tour: Tour) -> Action:
    yield from hands.press("ESC")
    tour.addon.session.messages.clear()
    tour.addon.preferences.preferences().python = ""
    area = hands.viewport()
    area.type = "PREFERENCES"
    bpy.context.preferences.active_section = "ADDONS"
    bpy.context.window_manager.addon_search = "Unvoxel"
    bpy.ops.preferences.addon_expand(module=tour.addon.__name__)
    yield from hands.screenshot(tour.python, tour.output / "preferences.png", area)
