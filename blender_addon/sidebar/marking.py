"""Marking a picture with the mouse, for photos and drawings alike. Meanwhile, the viewport shows it."""

from collections.abc import Sequence
from typing import Any

import blf
import bpy
import gpu
from bpy import props
from gpu_extras.batch import batch_for_shader
from gpu_extras.presets import draw_texture_2d

from .. import session

HELP = "Click or drag a box: choose    Shift+click: add part    Ctrl+click: remove part"
MORE_HELP = "Backspace: start again    Enter: done"
MARGIN = 90  # Around the picture, in pixels at an interface scale of 1.
DRAG = 8  # Pixels that make a click a box.
# From 5.0, Blender draws a texture as it is unless told that it holds linear colours.
COLOUR_SPACE = {"is_scene_linear_with_rec709_srgb_target": True} if bpy.app.version >= (5, 0) else {}
KINDS = [
    ("reset", "Reset", "Forget the marks"),
    ("point", "Point", "Take what is at the point"),
    ("box", "Box", "Take what is in the box from the point to the corner"),
    ("include", "Include", "Add the part at the point"),
    ("exclude", "Exclude", "Remove the part at the point"),
]

Pixel = tuple[float, float]


class WithMark:
    """An operator that gives one mark. It has a `kind` too."""

    point: props.FloatVectorProperty(name="Point", description="In pixels from the top left", size=2)
    corner: props.FloatVectorProperty(name="Corner", description="The box's opposite corner", size=2)

    def applied_to(self: Any, mark: dict[str, Any]) -> dict[str, Any]:
        """Both are keyword arguments of the backend's Mark."""
        if self.kind in ("include", "exclude"):
            return mark | {self.kind: [*mark.get(self.kind, []), [*self.point]]}
        return {"point": {"point": [*self.point]}, "box": {"box": [*self.point, *self.corner]}}.get(
            self.kind, {}
        )


class Marking:
    """A modal operator. A feature says what is shown, and what its marks and its own keys do."""

    keys: str  # Its help for those.

    def shown(self) -> tuple[bpy.types.Image, Sequence[int]] | None:
        """The picture, and the width and height in which marks count."""
        raise NotImplementedError

    def mark(self, kind: str, **place: Pixel) -> None:
        raise NotImplementedError

    def press(self, key: str) -> None:
        raise NotImplementedError

    def state(self) -> str:
        raise NotImplementedError

    def invoke(self: Any, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if (
            not (self.shown() or session.runner.busy)
            or context.mode != "OBJECT"
            or context.area.type != "VIEW_3D"
        ):
            self.report({"ERROR"}, "This needs a picture, and the 3D Viewport in Object Mode.")
            return {"CANCELLED"}
        self.area = context.area
        self.region = next(region for region in self.area.regions if region.type == "WINDOW")
        self.start, self.mouse = None, (0, 0)
        self.drawing = bpy.types.SpaceView3D.draw_handler_add(self.draw_picture, (), "WINDOW", "POST_PIXEL")
        self.timer = context.window_manager.event_timer_add(0.15, window=context.window)
        context.window_manager.modal_handler_add(self)
        context.window.cursor_modal_set("CROSSHAIR")
        return {"RUNNING_MODAL"}

    def modal(self: Any, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        self.region.tag_redraw()
        self.mouse = event.mouse_x - self.region.x, event.mouse_y - self.region.y
        pressed = event.type if event.value == "PRESS" else ""
        if pressed in ("RET", "NUMPAD_ENTER", "ESC", "RIGHTMOUSE") or not (
            self.shown() or session.runner.busy
        ):
            self.cancel(context)
            return {"FINISHED"}
        if session.runner.busy:  # A mark builds on the one before it.
            self.start = None
        elif pressed == "BACK_SPACE":
            self.mark("reset")
        elif pressed == "LEFTMOUSE":
            self.start = self.mouse
        elif (event.type, event.value) == ("LEFTMOUSE", "RELEASE") and self.start:
            self.release(event)
            self.start = None
        elif pressed:
            self.press(pressed)
        return {"RUNNING_MODAL"}

    def cancel(self: Any, context: bpy.types.Context) -> None:
        bpy.types.SpaceView3D.draw_handler_remove(self.drawing, "WINDOW")
        context.window_manager.event_timer_remove(self.timer)
        if context.window:
            context.window.cursor_modal_restore()

    def release(self: Any, event: bpy.types.Event) -> None:
        size = self.shown()[1]
        left, bottom, scale = self.placement(size)
        point, corner = (
            ((x - left) / scale, size[1] - (y - bottom) / scale) for x, y in (self.start, self.mouse)
        )
        if max(abs(a - b) for a, b in zip(self.start, self.mouse, strict=True)) > DRAG:
            self.mark("box", point=point, corner=corner)
        elif all(0 <= value <= length for value, length in zip(point, size, strict=True)):
            kind = "include" if event.shift else "exclude" if event.ctrl or event.oskey else "point"
            self.mark(kind, point=point)

    def placement(self: Any, size: Sequence[int]) -> tuple[float, float, float]:
        """The picture's left and bottom in the region, and its scale. The sidebar may overlap the region."""
        margin = MARGIN * bpy.context.preferences.system.ui_scale
        free = self.region.width - sum(region.width for region in self.area.regions if region.type == "UI")
        width, height = size
        scale = max(min((free - 2 * margin) / width, (self.region.height - 2 * margin) / height), 0.01)
        return (free - width * scale) / 2, (self.region.height - height * scale) / 2, scale

    def draw_picture(self: Any) -> None:
        if bpy.context.region != self.region or not (shown := self.shown()):
            return
        left, bottom, scale = self.placement(shown[1])
        width, height = (scale * length for length in shown[1])
        _rectangle("TRI_STRIP", (0, 0), (self.region.width, self.region.height), (0.02, 0.02, 0.02, 1))
        draw_texture_2d(gpu.texture.from_image(shown[0]), (left, bottom), width, height, **COLOUR_SPACE)
        if self.start:
            _rectangle("LINE_STRIP", self.start, self.mouse, (1, 1, 1, 1))
        size = 12 * bpy.context.preferences.system.ui_scale
        blf.size(0, size)
        blf.color(0, 1, 1, 1, 1)
        state = f"{session.runner.status.stage}…" if session.runner.busy else self.state()
        for number, line in enumerate((HELP, f"{self.keys}    {MORE_HELP}", state), 1):
            blf.position(0, left + (width - blf.dimensions(0, line)[0]) / 2, bottom - 1.8 * size * number, 0)
            blf.draw(0, line)


def _rectangle(kind: str, start: Pixel, end: Pixel, colour: tuple[float, ...]) -> None:
    shader = gpu.shader.from_builtin("UNIFORM_COLOR")
    shader.uniform_float("color", colour)
    corners = [start, (end[0], start[1]), end, (start[0], end[1]), start]
    batch_for_shader(shader, kind, {"pos": corners}).draw(shader)
