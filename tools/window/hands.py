"""Mouse, keys and screenshots for a script inside Blender. An action is a generator of pauses."""

import os
import subprocess
import time
import traceback
from collections.abc import Callable, Generator
from pathlib import Path
from typing import Any

import bpy

Action = Generator[float, None, Any]
EXAMPLES = Path(__file__).parents[2] / "examples"
ROW = 12  # Pixels. Less than the height of any button.


def perform(action: Action) -> None:
    """Runs the action from a timer and then quits Blender, with a failure if it raised."""

    def step() -> float | None:
        try:
            return next(action)
        except StopIteration:
            bpy.ops.wm.quit_blender()
        except Exception:
            traceback.print_exc()
            os._exit(1)
        return None

    bpy.app.timers.register(step, first_interval=1, persistent=True)


def window() -> bpy.types.Window:
    return bpy.context.window_manager.windows[0]


def viewport() -> bpy.types.Area:
    return next(area for area in window().screen.areas if area.type == "VIEW_3D")


def region(kind: str) -> bpy.types.Region:
    return next(each for each in viewport().regions if each.type == kind)


def inside(kind: str) -> Any:
    """The context of one region of the viewport."""
    return bpy.context.temp_override(window=window(), area=viewport(), region=region(kind))


def look_at(point: tuple[float, float, float], distance: float) -> None:
    view = viewport().spaces.active.region_3d
    view.view_location, view.view_distance = point, distance


def until(condition: Callable[[], object], seconds: float = 300, every: float = 0.02) -> Action:
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        yield every


def move(x: int, y: int) -> Action:
    window().event_simulate("MOUSEMOVE", "NOTHING", x=x, y=y)
    yield 0.01
    yield 0.01


def press(key: str, x: int = 300, y: int = 200, text: str = "", **modifiers: bool) -> Action:
    yield from move(x + 1, y)
    yield from move(x, y)
    for value, typed in (("PRESS", {"unicode": text} if text else {}), ("RELEASE", {})):
        window().event_simulate(key, value, x=x, y=y, **typed, **modifiers)
        yield 0.05


def find(operator: str, from_right: bool = False) -> Action:
    """The (x, y) of a button. Layouts tell no positions, so this asks what is under the mouse."""
    sidebar = region("UI")
    x = sidebar.x + (sidebar.width - 52 if from_right else 32)
    for y in range(sidebar.y + sidebar.height - ROW, sidebar.y, -ROW):
        yield from move(x, y)
        with inside("UI"):
            if bpy.ops.ui.copy_python_command_button.poll():
                bpy.ops.ui.copy_python_command_button()
                if bpy.context.window_manager.clipboard.startswith(f"bpy.ops.{operator}("):
                    return x, y
    raise AssertionError(f"the sidebar has no button for {operator}")


def click(operator: str, from_right: bool = False) -> Action:
    yield from press("LEFTMOUSE", *(yield from find(operator, from_right)))


def screenshot(python: str, path: Path, part: Any, height: int | None = None) -> Action:
    """Of an area or region. `python` has Pillow, as Blender's own screenshot of a virtual screen is black."""
    yield 0.4
    top = window().height - part.y - part.height
    box = (part.x, top, part.x + part.width, top + (height or part.height))
    grab = f"import sys; from PIL import ImageGrab; ImageGrab.grab({box}).save(sys.argv[1], optimize=True)"
    subprocess.run([python, "-c", grab, path], check=True)
