"""Correcting a cut-out with the mouse. For as long as that takes, the viewport shows the photo."""

import blf
import bpy
import gpu
from gpu_extras.batch import batch_for_shader
from gpu_extras.presets import draw_texture_2d

from .. import session
from .operators import OnActivePhoto
from .settings import active_photo, marks_of

HELP = "Click or drag a box: choose    Shift+click: add part    Ctrl+click: remove part"
MORE_HELP = "A: another object    Backspace: start again    Enter: done"
MARGIN = 90  # Around the photo, in pixels at an interface scale of 1.
DRAG = 8  # Pixels that make a click a box.
# From 5.0, Blender draws a texture as it is unless told that it holds linear colours.
COLOUR_SPACE = {"is_scene_linear_with_rec709_srgb_target": True} if bpy.app.version >= (5, 0) else {}

Pixel = tuple[float, float]


class UNVOXEL_OT_correct_cutout(OnActivePhoto, bpy.types.Operator):
    """Choose the object with a click or a box, add or remove parts, or take several objects"""

    bl_idname = "unvoxel.correct_cutout"
    bl_label = "Correct Cut-out"

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if not self.photo.preview or context.mode != "OBJECT" or context.area.type != "VIEW_3D":
            self.report({"ERROR"}, "This needs a cut-out, and the 3D Viewport in Object Mode.")
            return {"CANCELLED"}
        self.area = context.area
        self.region = next(region for region in self.area.regions if region.type == "WINDOW")
        self.start: Pixel | None = None
        self.mouse: Pixel = (0, 0)
        self.another = False
        self.drawing = bpy.types.SpaceView3D.draw_handler_add(self.draw_photo, (), "WINDOW", "POST_PIXEL")
        self.timer = context.window_manager.event_timer_add(0.15, window=context.window)
        context.window_manager.modal_handler_add(self)
        context.window.cursor_modal_set("CROSSHAIR")
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        self.region.tag_redraw()
        self.mouse = event.mouse_x - self.region.x, event.mouse_y - self.region.y
        pressed = event.type if event.value == "PRESS" else ""
        if pressed in ("RET", "NUMPAD_ENTER", "ESC", "RIGHTMOUSE") or not (
            active_photo() and self.photo.preview
        ):
            self.cancel(context)
            return {"FINISHED"}
        if session.runner.busy:  # A mark builds on the one before it.
            self.start = None
        elif pressed == "A":
            self.another = not self.another
        elif pressed == "BACK_SPACE":
            bpy.ops.unvoxel.mark_photo("INVOKE_DEFAULT", kind="reset")
        elif pressed == "LEFTMOUSE":
            self.start = self.mouse
        elif (event.type, event.value) == ("LEFTMOUSE", "RELEASE") and self.start:
            self.mark(self.start, event)
            self.start = None
        return {"RUNNING_MODAL"}

    def cancel(self, context: bpy.types.Context) -> None:
        bpy.types.SpaceView3D.draw_handler_remove(self.drawing, "WINDOW")
        context.window_manager.event_timer_remove(self.timer)
        if context.window:
            context.window.cursor_modal_restore()

    def mark(self, start: Pixel, event: bpy.types.Event) -> None:
        point, corner = self.in_photo(start), self.in_photo(self.mouse)
        if max(abs(a - b) for a, b in zip(start, self.mouse, strict=True)) > DRAG:
            kind = "box"
        elif all(0 <= value <= length for value, length in zip(point, self.photo.size, strict=True)):
            kind = "include" if event.shift else "exclude" if event.ctrl or event.oskey else "point"
        else:
            return
        bpy.ops.unvoxel.mark_photo(
            "INVOKE_DEFAULT", kind=kind, point=point, corner=corner, another=self.another
        )
        self.another &= kind in ("include", "exclude")

    def placement(self) -> tuple[float, float, float]:
        """The photo's left and bottom in the region, and its scale. The sidebar may overlap the region."""
        margin = MARGIN * bpy.context.preferences.system.ui_scale
        free = self.region.width - sum(region.width for region in self.area.regions if region.type == "UI")
        width, height = self.photo.size
        scale = max(min((free - 2 * margin) / width, (self.region.height - 2 * margin) / height), 0.01)
        return (free - width * scale) / 2, (self.region.height - height * scale) / 2, scale

    def in_photo(self, pixel: Pixel) -> Pixel:
        left, bottom, scale = self.placement()
        return (pixel[0] - left) / scale, self.photo.size[1] - (pixel[1] - bottom) / scale

    def draw_photo(self) -> None:
        if bpy.context.region != self.region or not (active_photo() and self.photo.preview):
            return
        left, bottom, scale = self.placement()
        width, height = (scale * length for length in self.photo.size)
        _rectangle("TRI_STRIP", (0, 0), (self.region.width, self.region.height), (0.02, 0.02, 0.02, 1))
        draw_texture_2d(
            gpu.texture.from_image(self.photo.preview), (left, bottom), width, height, **COLOUR_SPACE
        )
        if self.start:
            _rectangle("LINE_STRIP", self.start, self.mouse, (1, 1, 1, 1))
        size = 12 * bpy.context.preferences.system.ui_scale
        blf.size(0, size)
        blf.color(0, 1, 1, 1, 1)
        for number, line in enumerate((HELP, MORE_HELP, self.state()), 1):
            blf.position(0, left + (width - blf.dimensions(0, line)[0]) / 2, bottom - 1.8 * size * number, 0)
            blf.draw(0, line)

    def state(self) -> str:
        if session.runner.busy:
            return f"{session.runner.status.stage}…"
        count = max(len(marks_of(self.photo)), 1)
        return f"Now choose object {count + 1}" if self.another else f"Object {count}"


def _rectangle(kind: str, start: Pixel, end: Pixel, colour: tuple[float, ...]) -> None:
    shader = gpu.shader.from_builtin("UNIFORM_COLOR")
    shader.uniform_float("color", colour)
    corners = [start, (end[0], start[1]), end, (start[0], end[1]), start]
    batch_for_shader(shader, kind, {"pos": corners}).draw(shader)
