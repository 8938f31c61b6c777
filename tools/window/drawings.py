"""The tour's part on From Views: two reference images become a penguin."""

import time
from math import radians

import bpy
import numpy as np
from mathutils import Euler

from tools.window import hands
from tools.window.hands import EXAMPLES, Action
from tools.window.tour import Tour

# Each image's turn about Z, and its place.
REFERENCES = {"front": (0, (0, 1.1, 0.9)), "side": (90, (-1.1, 0, 0.9))}


def from_views(tour: Tour) -> Action:
    yield from tour.clear()
    yield from tour.unfold("From Views")
    yield from _sheet(tour)
    with hands.inside("WINDOW"):
        for view, (turn, place) in REFERENCES.items():
            path, rotation = str(EXAMPLES / f"penguin-{view}.png"), (radians(90), 0, radians(turn))
            bpy.ops.object.empty_image_add(filepath=path, align="WORLD", location=place, rotation=rotation)
            empty = bpy.context.view_layer.objects.active
            empty.name, empty.empty_display_size = f"penguin-{view}", 2.1
        bpy.ops.object.select_all(action="SELECT")
        bpy.ops.ed.undo_push()
    hands.look_at((0, 0.35, 0.85), 5.2)
    hands.viewport().spaces.active.region_3d.view_rotation = Euler(
        (radians(76), 0, radians(38))
    ).to_quaternion()
    yield from tour.shot("views-references")
    yield from hands.click("unvoxel.from_views")
    yield from tour.idle()
    result = bpy.context.view_layer.objects.active
    assert result.type == "MESH", tour.addon.session.messages
    assert np.allclose(result.dimensions, (1.32, 1.1, 1.81), atol=0.03), result.dimensions
    yield from tour.shot("views")
    yield from hands.click("unvoxel.vary_views", from_right=True)
    start = time.perf_counter()
    yield from hands.until(lambda: bpy.context.view_layer.objects.active.unvoxel_views.sheet.seed == 1)
    print(f"Warm click on Vary: {time.perf_counter() - start:.2f} s", flush=True)
    yield from tour.idle()
    for _ in range(2):
        yield from hands.press("Z", ctrl=True)
    assert tour.visible() == ["penguin-front", "penguin-side"]


def _sheet(tour: Tour) -> Action:
    """Finds the views on one sheet, and marks one with the mouse."""
    settings = bpy.context.scene.unvoxel_views
    settings.sheet = str(EXAMPLES / "penguin-sheet.png")
    yield from hands.click("unvoxel.read_views")
    yield from tour.idle()
    yield from hands.click("unvoxel.correct_views")
    view, sidebar = hands.region("WINDOW"), hands.region("UI")
    x, y = view.x + (view.width - sidebar.width) // 2, view.y + view.height // 2
    yield from hands.press("TAB", x, y)
    yield from hands.press("LEFTMOUSE", x + view.width // 10, y)
    yield from tour.idle()
    yield from tour.shot("views-sheet")
    yield from hands.press("RET")
    assert '"side"' in settings.stored_picks, settings.stored_picks
    settings.sheet = ""
