"""What tools/window.py does inside Blender: a new user's first minutes. A new panel adds a function here."""

import sys
from pathlib import Path
from types import ModuleType

import bpy

from tools import window_hands as hands
from tools import window_live, window_training, window_views
from tools.scratch_blender import install
from tools.window_hands import EXAMPLES, Action
from tools.window_stalls import Stalls

FOLD = 26  # Pixels from one closed panel's header to the next.
TOP_FOLD = 28  # The same, for panels that are not inside another.


def start() -> None:
    bpy.context.preferences.view.show_splash = bpy.context.preferences.view.use_save_prompt = False
    extension, python, output, *only = sys.argv[sys.argv.index("--") + 1 :]
    hands.perform(Tour(python, Path(output)).run(Path(extension), only))


class Tour:
    addon: ModuleType
    stalls: Stalls

    def __init__(self, python: str, output: Path) -> None:
        self.python, self.output = python, output

    def run(self, extension: Path, only: list[str]) -> Action:
        self.addon = install(extension, Path(bpy.utils.resource_path("USER")))
        self.stalls = Stalls(self.addon)
        yield from self.set_up()
        for part in PARTS:
            if not only or part.__name__ in only:
                self.stalls.take()
                yield from part(self)
                print(f"ok: {part.__name__}, longest stall {self.stalls.take():.3f} s", flush=True)

    def shot(self, name: str, sidebar_height: int | None = None, at_rest: bool = True) -> Action:
        """Of the viewport, or of the top of its sidebar. A pop-up may close unless the mouse stays on it."""
        if at_rest:
            yield from hands.move(300, 200)
        part = hands.region("UI") if sidebar_height else hands.viewport()
        yield from hands.screenshot(self.python, self.output / f"{name}.png", part, sidebar_height)

    def unfold(self, *labels: str) -> Action:
        """Leaves just these panels open. A header's place is known only while all above it are folded."""
        sidebar = hands.region("UI")
        ours = [each for each in self.addon.CLASSES if issubclass(each, self.addon.ui.status.Sidebar)]
        panels = [each for each in ours if not hasattr(each, "bl_parent_id")]
        panels.sort(key=lambda panel: getattr(panel, "bl_order", 0))
        self.stalls.drawn.clear()
        sidebar.tag_redraw()
        yield 0.3
        closing = [row for row, panel in enumerate(panels) if panel in self.stalls.drawn]
        opening = [row for row, panel in enumerate(panels) if panel.bl_label in labels]
        for row in closing + opening[::-1]:
            yield from hands.press(
                "LEFTMOUSE", sidebar.x + 120, sidebar.y + sidebar.height - 16 - row * TOP_FOLD
            )
            yield 0.6

    def clear(self) -> Action:
        bpy.data.batch_remove(bpy.data.objects)
        self.addon.session.messages.clear()
        yield from self.unfold("Upscale")

    def drop_file(self, name: str) -> Action:
        with hands.inside("WINDOW"):  # What Blender calls when a file is dropped.
            bpy.ops.wm.drop_import_file("INVOKE_DEFAULT", directory=str(EXAMPLES), files=[{"name": name}])
        yield from self.idle()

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
        yield from self.shot("start")

    def drop(self) -> Action:
        yield from self.drop_file("statue.vox")
        assert self.visible() == ["statue"]
        hands.look_at((0.35, 0.55, 1.2), 6)
        yield from hands.until(lambda: self.addon.tasks.detect.current(bpy.context).colours)
        yield from self.shot("blocks")

    def cancel(self) -> Action:
        bpy.context.scene.unvoxel.scale = "16"  # Slow enough to be caught.
        yield from hands.click("unvoxel.upscale")
        runner = self.addon.session.runner
        button = yield from hands.find("unvoxel.cancel")
        yield from hands.until(lambda: runner.status.fraction > 0 or not runner.busy)
        assert runner.busy, self.addon.session.messages
        self.addon.session.stop_timer(self.addon.session.jobs.timer)  # The job must outlast the screenshot.
        yield from self.shot("progress", 230)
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

    def toggle_options(self, folds: tuple[int, ...]) -> Action:
        """The panels within Upscale, counted from 1. All above each must be closed."""
        self.addon.session.messages.clear()
        self.addon.session.redraw()
        x, y = yield from hands.find("unvoxel.swap")
        for fold in folds:
            yield from hands.press("LEFTMOUSE", x + 40, y - 14 - fold * FOLD)
            yield 0.5

    def keep_blocky(self) -> Action:
        yield from self.toggle_options((3, 2, 1))
        x, y = yield from hands.find("unvoxel.toggle_colour")
        for column in (0, 2):
            yield from hands.press("LEFTMOUSE", x + 47 * column, y)
        assert bpy.context.object.unvoxel.settings.blocky_colours == "#7d8591 #a9b0ba"
        before = bpy.context.object.data.session_uid
        yield from hands.click("unvoxel.update")
        yield from self.idle()
        assert bpy.context.object.data.session_uid != before
        yield from self.shot("options")
        yield from self.toggle_options((1, 2, 3))  # Or they would push the other panels off the screen.

    def photos(self) -> Action:
        """With the mouse alone, takes both models out of a photo of them."""
        bpy.context.preferences.system.use_online_access = True
        yield from hands.move(300, 400)
        yield from self.drop_file("toys.jpg")  # Blender takes images too, so it asks who gets this one.
        yield from self.shot("drop-photo", at_rest=False)
        yield from hands.press("P", 300, 400)  # Add Photos.
        yield from hands.until(lambda: bpy.context.scene.unvoxel_photos.photos.keys() == ["toys"], 10)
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
        hands.look_at((0.5, 0.3, 0.45), 4.5)
        yield 1
        yield from self.shot("photos")
        assert self.visible() == ["toys 1", "toys 2"]
        yield from hands.press("Z", ctrl=True)
        assert self.visible() == []
        bpy.ops.unvoxel.remove_photo()
        self.addon.session.runner.stop_child()  # A warm backend would finish before it could be cancelled.

    def error(self) -> Action:
        """With the sidebar closed, a failed drop must still be seen."""
        yield from hands.press("N")
        yield from self.drop_file("none.vox")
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


PARTS = (
    *(Tour.photos, Tour.drop, Tour.cancel, Tour.upscale, Tour.undo, Tour.keep_blocky),
    *(window_live.warm_click, window_live.live, window_training.train, window_training.models),
    *(window_views.from_views, Tour.error, Tour.preferences),
)
