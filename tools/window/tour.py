"""What the parts of the tour share."""

from pathlib import Path
from types import ModuleType

import bpy

from tools.window import hands
from tools.window.hands import EXAMPLES, Action
from tools.window.stalls import Stalls

TOP_FOLD = 28  # Pixels from one closed panel's header to the next.


class Tour:
    def __init__(self, addon: ModuleType, python: str, output: Path) -> None:
        self.addon, self.python, self.output, self.stalls = addon, python, output, Stalls(addon)

    def shot(self, name: str, sidebar_height: int | None = None, at_rest: bool = True) -> Action:
        """Of the viewport, or of the top of its sidebar. A pop-up may close unless the mouse stays on it."""
        if at_rest:
            yield from hands.move(300, 200)
        part = hands.region("UI") if sidebar_height else hands.viewport()
        yield from hands.screenshot(self.python, self.output / f"{name}.png", part, sidebar_height)

    def unfold(self, *labels: str) -> Action:
        """Leaves just these panels open. A header's place is known only while all above it are folded."""
        sidebar = hands.region("UI")
        ours = [each for each in self.addon.CLASSES if issubclass(each, self.addon.sidebar.panels.Sidebar)]
        panels = [each for each in ours if not hasattr(each, "bl_parent_id") and each.poll(bpy.context)]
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
