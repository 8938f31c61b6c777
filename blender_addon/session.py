"""Ties the queue of tasks to Blender: its timer, its file loading and the panel's messages."""

import textwrap
import time
from dataclasses import dataclass

import bpy

from .preferences import preferences
from .process.runner import Runner, Task


@dataclass(frozen=True)
class Message:
    level: str  # INFO, WARNING or ERROR, as in Operator.report
    text: str


runner = Runner()
messages: list[Message] = []


def say(level: str, text: str) -> None:
    if Message(level, text) not in messages:
        messages.append(Message(level, text))


def submit(task: Task) -> None:
    if not task.quiet and not runner.busy:
        messages.clear()
    runner.tasks.append(task)
    # A timer and not a modal operator, which would hold back autosave.
    if not bpy.app.timers.is_registered(poll):
        bpy.app.timers.register(poll, persistent=True)


def poll() -> float | None:
    """One step of work. Returns the seconds until the next, as a timer does."""
    before = (bool(runner.tasks), bool(runner.child))
    for task in runner.poll(preferences().patience, 60 * preferences().idle_minutes):
        if task.error and not task.quiet:
            say("ERROR", task.error)
            _alert(task.error)
    if before != (False, bool(runner.child)):
        redraw()
    if runner.tasks:
        return 0.05
    return 0.25 if runner.child else None


def wait() -> None:
    """Blocks until every task has ended. For scripts, where timers do not run."""
    while runner.tasks:
        poll()
        time.sleep(0.005)


def cancel(reason: str) -> None:
    if runner.busy:
        say("INFO", reason)
    runner.cancel()


def redraw() -> None:
    for region in _panel_regions():
        region.tag_redraw()


def _panel_regions() -> list[bpy.types.Region]:
    """The regions that may be showing our messages."""
    return [
        region
        for window in bpy.context.window_manager.windows
        for area in window.screen.areas
        for region in area.regions
        if (area.type, region.type) == ("PREFERENCES", "WINDOW")
        or (region.type == "UI" and region.width > 1 and region.active_panel_category == "Unvoxel")
    ]


def _alert(text: str) -> None:
    """A dropped file can fail while no panel of ours is open."""
    if bpy.app.background or _panel_regions():
        return

    def draw(menu: bpy.types.UIPopupMenu, _: bpy.types.Context) -> None:
        for line in textwrap.wrap(text, 80):
            menu.layout.label(text=line, translate=False)

    manager = bpy.context.window_manager
    with bpy.context.temp_override(window=manager.windows[0]):
        manager.popup_menu(draw, title="Unvoxel", icon="ERROR")


@bpy.app.handlers.persistent
def _leave_file(*_: object) -> None:
    messages.clear()
    if any(task.needs_file for task in runner.tasks):
        cancel("The job was cancelled, because another file was opened.")


def register() -> None:
    bpy.app.handlers.load_pre.append(_leave_file)


def unregister() -> None:
    bpy.app.handlers.load_pre.remove(_leave_file)
    if bpy.app.timers.is_registered(poll):
        bpy.app.timers.unregister(poll)
    runner.cancel()
    runner.stop_child()
