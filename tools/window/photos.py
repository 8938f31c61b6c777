"""The tour's part on Photos."""

import bpy

from tools.window import hands
from tools.window.hands import Action
from tools.window.tour import Tour


def photos(tour: Tour) -> Action:
    """With the mouse alone, takes both models out of a photo of them."""
    bpy.context.preferences.system.use_online_access = True
    yield from hands.move(300, 400)
    yield from tour.drop_file("toys.jpg")  # Blender takes images too, so it asks who gets this one.
    yield from tour.shot("drop-photo", at_rest=False)
    yield from hands.press("P", 300, 400)  # Add Photos.
    yield from hands.until(lambda: bpy.context.scene.unvoxel_photos.photos.keys() == ["toys"], 10)
    yield from tour.idle()
    assert all(message.level != "ERROR" for message in tour.addon.session.messages), (
        tour.addon.session.messages
    )
    yield from hands.click("unvoxel.correct_cutout")
    view, sidebar = hands.region("WINDOW"), hands.region("UI")
    x, y = view.x + (view.width - sidebar.width) // 2, view.y + view.height // 2
    yield from hands.press("LEFTMOUSE", x - 150, y - 30)
    yield from tour.idle()
    yield from hands.press("A")
    for place, value in (((x + 15, y + 135), "PRESS"), ((x + 260, y - 130), "RELEASE")):
        yield from hands.move(*place)
        hands.window().event_simulate("LEFTMOUSE", value, x=place[0], y=place[1])
        yield 0.1
    yield from tour.idle()
    yield from tour.shot("cut-out")
    yield from hands.press("RET")
    yield from hands.click("unvoxel.make_objects")
    yield from tour.idle()
    hands.look_at((0.5, 0.3, 0.45), 4.5)
    yield 1
    yield from tour.shot("photos")
    assert tour.visible() == ["toys 1", "toys 2"]
    yield from hands.press("Z", ctrl=True)
    assert tour.visible() == []
    bpy.ops.unvoxel.remove_photo()
    tour.addon.session.runner.stop_child()  # A warm backend would finish before it could be cancelled.
