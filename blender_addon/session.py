"""Ties the queue of tasks to Blender: its timer, its file loading and the panel's messages."""

import textwrap
import time
from collections.abc import Callable
from dataclasses import dataclass

import bpy

from .preferences import preferences
from .process.runner import Runner, Task

REDRAW_EVERY = 0.1  # Seconds, while a job runs. Polls are far more frequent.


@dataclass(frozen=True)
class Message:
    level: str  # INFO, WARNING or ERROR, as in Operator.report
    text: str


class _Panel:
    drawn = 0.0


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
    if len(runner.tasks) == 1:  # An idle timer would take a quarter of a second to notice.
        restart_timer(poll)


def restart_timer(function: Callable[[], float | None], delay: float = 0.0) -> None:
    """Not from within `function` itself."""
    stop_timer(function)
    bpy.app.timers.register(function, first_interval=delay, persistent=True)


def stop_timer(function: Callable[[], float | None]) -> None:
    if bpy.app.timers.is_registered(function):
        bpy.app.timers.unregister(function)


def poll() -> float | None:
    """One step of work. Returns the seconds until the next, as a timer does."""
    before = _shown()
    for task in runner.poll(preferences().patience, 60 * preferences().idle_minutes):
        if task.error and not task.quiet:
            say("ERROR", task.error)
            _alert(task.error)
    if before != _shown() or (runner.busy and time.monotonic() > _Panel.drawn + REDRAW_EVERY):
        redraw()
    if runner.tasks:
        return runner.pause
    return 0.25 if runner.child else None


def _shown() -> tuple:
    return len(runner.tasks), runner.child is None, runner.job and runner.job.title


def wait() -> None:
    """Blocks until every task has ended. For scripts, where timers do not run."""
    while runner.tasks:
        poll()
        time.sleep(runner.pause)


def cancel(reason: str) -> None:
    if runner.busy:
        say("INFO", reason)
    runner.cancel()


def redraw() -> None:
    _Panel.drawn = time.monotonic()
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
    stop_timer(poll)
    runner.cancel()
    runner.stop_child()
