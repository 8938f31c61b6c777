"""What tools/window.py does inside Blender: a new user's first minutes. A new panel adds a function here."""

import sys
import time
from pathlib import Path
from types import ModuleType

import bpy

from tools import window_hands as hands
from tools.scratch_blender import install
from tools.window_hands import Action

EXAMPLES = Path(__file__).parents[1] / "examples"
FOLD = 26  # Pixels from one closed panel's header to the next.


def start() -> None:
    bpy.context.preferences.view.show_splash = bpy.context.preferences.view.use_save_prompt = False
    extension, python, output = sys.argv[-3:]
    hands.perform(Tour(python, Path(output)).run(Path(extension)))


class Tour:
    addon: ModuleType

    def __init__(self, python: str, output: Path) -> None:
        self.python, self.output = python, output
        self.longest_poll = 0.0

    def run(self, extension: Path) -> Action:
        self.addon = install(extension, Path(bpy.utils.resource_path("USER")))
        self.time_polls()
        first_job = (self.set_up, self.photos, self.drop, self.cancel, self.upscale, self.undo)
        for part in (*first_job, self.keep_blocky, self.error, self.preferences):
            yield from part()
            print(f"ok: {part.__name__}", flush=True)
        print(f"Longest stall of the interface: {self.longest_poll:.3f} s", flush=True)

    def time_polls(self) -> None:
        poll = self.addon.session.runner.poll

        def timed(*limits: float) -> object:
            start = time.thread_time()
            ended = poll(*limits)
            self.longest_poll = max(self.longest_poll, time.thread_time() - start)
            return ended

        self.addon.session.runner.poll = timed

    def shot(self, name: str, sidebar_height: int | None = None) -> Action:
        """Of the viewport, or of the top of its sidebar."""
        part = hands.region("UI") if sidebar_height else hands.viewport()
        yield from hands.screenshot(self.python, self.output / f"{name}.png", part, sidebar_height)

    def idle(self) -> Action:
        yield from hands.until(lambda: not self.addon.session.runner.tasks)
        yield 0.3

    def visible(self) -> list[str]:
        return [obj.name for obj in bpy.context.view_layer.objects if obj.visible_get()]

    def set_up(self) -> Action:
        bpy.data.batch_remove(bpy.data.objects)
        yield from hands.press("ESC")  # The splash.
        yield from hands.press("N")
        yield 1
        hands.region("UI").active_panel_category = "Unvoxel"
        hands.region("UI").tag_redraw()
        yield from self.shot("set-up", 220)
        bpy.context.preferences.system.use_online_access = True
        self.addon.session.redraw()
        yield from hands.find("unvoxel.set_up")
        bpy.context.preferences.system.use_online_access = False
        self.addon.preferences.preferences().python = self.python
        self.addon.session.redraw()
        yield from hands.find("unvoxel.import_voxels")

    def drop(self) -> Action:
        with hands.inside("WINDOW"):  # What Blender calls when a file is dropped.
            bpy.ops.wm.drop_import_file(
                "INVOKE_DEFAULT", directory=str(EXAMPLES), files=[{"name": "statue.vox"}]
            )
        yield from self.idle()
        assert self.visible() == ["statue"]
        view = hands.viewport().spaces.active.region_3d
        view.view_location, view.view_distance = (0.35, 0.55, 1.2), 6
        yield from hands.until(lambda: self.addon.tasks.detect.current(bpy.context).colours)
        yield from self.shot("blocks")

    def cancel(self) -> Action:
        bpy.context.scene.unvoxel.scale = "16"  # Slow enough to be caught.
        yield from hands.click("unvoxel.upscale")
        runner = self.addon.session.runner
        button = yield from hands.find("unvoxel.cancel")
        yield from hands.until(lambda: runner.status.fraction > 0 or not runner.busy)
        assert runner.busy, self.addon.session.messages
        yield from self.shot("progress", 275)
        yield from hands.press("LEFTMOUSE", *button)
        assert not runner.busy and self.visible() == ["statue"]
        bpy.context.scene.unvoxel.property_unset("scale")

    def upscale(self) -> Action:
        yield from hands.click("unvoxel.upscale")
        yield from self.idle()
        assert self.visible() == ["statue Smooth"]
        assert hands.viewport().spaces.active.shading.color_type == "VERTEX"  # The photos left it on TEXTURE.
        yield from self.shot("result")

    def undo(self) -> Action:
        yield from hands.press("Z", ctrl=True)
        assert bpy.data.objects.keys() == self.visible() == ["statue"]
        yield from hands.press("Z", ctrl=True, shift=True)
        assert self.visible() == ["statue Smooth"]

    def keep_blocky(self) -> Action:
        self.addon.session.messages.clear()
        x, y = yield from hands.find("unvoxel.swap")
        for fold in (3, 2, 1):
            yield from hands.press("LEFTMOUSE", x + 40, y - 14 - fold * FOLD)
            yield 0.5
        x, y = yield from hands.find("unvoxel.toggle_colour")
        for column in (0, 2):
            yield from hands.press("LEFTMOUSE", x + 47 * column, y)
        assert bpy.context.object.unvoxel.settings.blocky_colours == "#7d8591 #a9b0ba"
        before = bpy.context.object.data.session_uid
        yield from hands.click("unvoxel.update")
        yield from self.idle()
        assert bpy.context.object.data.session_uid != before
        yield from self.shot("options")

    def photos(self) -> Action:
        """With the mouse alone, takes both models out of a photo of them."""
        bpy.context.preferences.system.use_online_access = True
        with hands.inside("WINDOW"):
            bpy.ops.unvoxel.add_photos("INVOKE_DEFAULT", filepath=str(EXAMPLES / "toys.jpg"))
        yield from self.idle()
        assert all(message.level != "ERROR" for message in self.addon.session.messages), (
            self.addon.session.messages
        )
        yield from hands.click("unvoxel.correct_cutout")
        view, sidebar = hands.region("WINDOW"), hands.region("UI")
        x, y = view.x + (view.width - sidebar.width) // 2, view.y + view.height // 2
        yield from hands.press("LEFTMOUSE", x - 150, y - 30)
        yield from self.idle()
        yield from hands.press("A")
        for place, value in (((x + 15, y + 135), "PRESS"), ((x + 260, y - 130), "RELEASE")):
            yield from hands.move(*place)
            hands.window().event_simulate("LEFTMOUSE", value, x=place[0], y=place[1])
            yield 0.1
        yield from self.idle()
        yield from self.shot("cut-out")
        yield from hands.press("RET")
        yield from hands.click("unvoxel.make_objects")
        yield from self.idle()
        yield from self.shot("photos")
        assert self.visible() == ["toys 1", "toys 2"]
        yield from hands.press("Z", ctrl=True)
        assert self.visible() == []
        bpy.ops.unvoxel.remove_photo()
        self.addon.session.runner.stop_child()  # A warm backend would finish before it could be cancelled.

    def error(self) -> Action:
        """With the sidebar closed, a failed drop must still be seen."""
        yield from hands.press("N")
        with hands.inside("WINDOW"):
            bpy.ops.wm.drop_import_file(
                "INVOKE_DEFAULT", directory=str(EXAMPLES), files=[{"name": "none.vox"}]
            )
        yield from self.idle()
        assert [message.level for message in self.addon.session.messages] == ["ERROR"]
        yield from self.shot("error")

    def preferences(self) -> Action:
        yield from hands.press("ESC")
        self.addon.session.messages.clear()
        self.addon.preferences.preferences().python = ""
        area = hands.viewport()
        area.type = "PREFERENCES"
        bpy.context.preferences.active_section = "ADDONS"
        bpy.context.window_manager.addon_search = "Unvoxel"
        bpy.ops.preferences.addon_expand(module=self.addon.__name__)
        yield from hands.screenshot(self.python, self.output / "preferences.png", area)
