"""Ties the queues of tasks to Blender: their timers, file loading and the panels' messages."""

import math
import textwrap
import time
from collections.abc import Callable
from dataclasses import dataclass

import bpy

from .preferences import preferences
from .process.runner import Runner, Task


@dataclass(frozen=True)
class Message:
    level: str  # INFO, WARNING or ERROR, as in Operator.report
    text: str
    feature: str  # Whose panel shows it.


def feature_of(instance: object) -> str:
    """The folder of an operator or a panel."""
    return type(instance).__module__.removeprefix(f"{__package__}.").partition(".")[0]


class Queue:
    """Tasks that share one child process, and what they have told the artist."""

    def __init__(self, limits: Callable[[], tuple[float, float]], redraw_every: float) -> None:
        self.runner = Runner()
        self.messages: list[Message] = []
        self.limits, self.redraw_every, self.drawn = limits, redraw_every, 0.0
        self.timer = self.poll  # Blender knows a timer by its identity, and each `self.poll` is a new object.

    @property
    def working_for(self) -> str:
        """The feature whose task is next, of those that the artist started."""
        return next((task.feature for task in self.runner.tasks if not task.quiet), "")

    def messages_for(self, feature: str) -> list[Message]:
        return [message for message in self.messages if message.feature == feature]

    def say(self, level: str, text: str, feature: str = "") -> None:
        if (message := Message(level, text, feature or self.working_for)) not in self.messages:
            self.messages.append(message)

    def submit(self, task: Task) -> None:
        if not task.quiet and not self.runner.busy:
            self.messages.clear()
        if not self.runner.tasks:
            # A timer and not a modal operator, which would hold back autosave.
            restart_timer(self.timer)
        self.runner.tasks.append(task)

    def poll(self) -> float | None:
        """One step of work. Returns the seconds until the next, as a timer does."""
        runner, before = self.runner, self._outline()
        for task in runner.poll(*self.limits()):
            if task.error and not task.quiet:
                self.say("ERROR", task.error, task.feature)
                _alert(task.error)
        if before != self._outline() or (runner.busy and time.monotonic() > self.drawn + self.redraw_every):
            self.drawn = time.monotonic()
            redraw()
        if runner.tasks:
            return runner.pause
        return 0.25 if runner.child else None

    def wait(self) -> None:
        """Blocks until every task has ended. For scripts, where timers do not run."""
        while self.runner.tasks:
            self.poll()
            time.sleep(self.runner.pause)

    def cancel(self, reason: str) -> None:
        if self.runner.busy:
            self.say("INFO", reason)
        self.runner.cancel()

    def _outline(self) -> tuple:
        runner = self.runner
        return len(runner.tasks), runner.child is None, runner.job and runner.job.title


jobs = Queue(lambda: (preferences().patience, 60 * preferences().idle_minutes), redraw_every=0.1)
# Training yields to all other work, so its silence is no sign of a hang. It frees its memory at once.
training = Queue(lambda: (math.inf, 0), redraw_every=0.5)
models = Queue(lambda: (preferences().patience, 0), redraw_every=0.5)  # Imports, exports and removes them.
quads = Queue(lambda: (preferences().patience, 0), redraw_every=0.25)  # Its own, so the backend stays warm.
training.runner.log = models.runner.log = quads.runner.log = jobs.runner.log
QUEUES = (jobs, training, models, quads)

runner, messages = jobs.runner, jobs.messages
say, submit, poll, wait, cancel = jobs.say, jobs.submit, jobs.poll, jobs.wait, jobs.cancel


def restart_timer(function: Callable[[], float | None], delay: float = 0.0) -> None:
    """Not from within `function` itself."""
    stop_timer(function)
    bpy.app.timers.register(function, first_interval=delay, persistent=True)


def stop_timer(function: Callable[[], float | None]) -> None:
    if bpy.app.timers.is_registered(function):
        bpy.app.timers.unregister(function)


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


def _leave_file(*_: object) -> None:
    for queue in (jobs, quads):
        queue.messages.clear()
        if any(task.needs_file for task in queue.runner.tasks):
            queue.cancel("The job was cancelled, because another file was opened.")


HANDLERS = [(bpy.app.handlers.load_pre, _leave_file)]


def unregister() -> None:
    for queue in QUEUES:
        stop_timer(queue.timer)
        queue.runner.cancel()
        queue.runner.stop_child()
