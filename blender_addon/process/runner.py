"""The queue of tasks. A task is a generator that yields a Job and gets its Reply, or its error raised."""

import tempfile
import time
import traceback
from collections import deque
from collections.abc import Generator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..errors import UnvoxelError
from .child import Child, Program

SILENCE_TO_WARN = 5.0  # Seconds. A working child sends a heartbeat every second.
IMAGE_PREFIX = "png"  # Of the arrays that are baked images: "png" for the colour, and "png.ROLE" for a map.


@dataclass(frozen=True)
class Job:
    title: str
    program: Program
    request: dict[str, Any]
    arrays: dict[str, np.ndarray] = field(default_factory=dict)


@dataclass(frozen=True)
class Reply:
    values: dict[str, Any]
    arrays: dict[str, np.ndarray]

    def member(self, name: str, values: dict[str, Any]) -> "Reply":
        """A mesh within it, whose arrays are named "NAME.ARRAY". With UVs but no image, it gets ours."""
        own = {key.partition(".")[2]: each for key, each in self.arrays.items() if key.startswith(f"{name}.")}
        if "uvs" in own and IMAGE_PREFIX not in own:
            own |= {key: each for key, each in self.arrays.items() if key.startswith(IMAGE_PREFIX)}
        return Reply(values, own)


# Steps that cannot go on yet yield the reason, as text, and are resumed at the next poll.
Steps = Generator[Job | str, Any, Any]


@dataclass(eq=False)
class Task:
    steps: Steps
    feature: str = ""  # Whose panel shows its progress and its messages.
    quiet: bool = False  # Started by the panel, not the artist, so shown nowhere.
    needs_file: bool = True  # False if it may go on after another .blend file is opened.
    error: str = ""


@dataclass
class Status:
    """What the panel shows of the running job."""

    title: str = ""
    stage: str = "Starting"
    fraction: float = 0.0
    device: str = ""
    forecast: float | None = None  # Training's own seconds left, and its scores in percent.
    score: float | None = None
    general_score: float | None = None
    silence: float = 0.0
    started: float = field(default_factory=time.monotonic)

    @property
    def seconds_left(self) -> float | None:
        """None until there is enough to go on."""
        elapsed = time.monotonic() - self.started
        return elapsed * (1 - self.fraction) / self.fraction if elapsed > 2 and self.fraction > 0.1 else None


class Runner:
    def __init__(self) -> None:
        self.tasks: deque[Task] = deque()
        self.child: Child | None = None
        self.job: Job | None = None
        self.sent = self.waiting = False
        self.status = Status()
        self.log: deque[str] = deque(maxlen=200)
        self.last_poll = self.last_work = time.monotonic()

    @property
    def busy(self) -> bool:
        return any(not task.quiet for task in self.tasks)

    @property
    def pause(self) -> float:
        """Seconds until the next poll is worth it: so few that they add little to a job of any length."""
        if self.job is None:
            return 0.05 if self.waiting else 0.0
        return min(0.002 + (time.monotonic() - self.status.started) / 100, 0.1) if self.sent else 0.0

    def poll(self, patience: float, idle_limit: float) -> list[Task]:
        """Moves things on without waiting, and returns the tasks that ended. The limits are in seconds."""
        now = time.monotonic()
        # A gap between polls means that Blender was busy or the computer asleep, not that the child hung.
        self.status.silence += min(now - self.last_poll, 1.0)
        self.last_poll = now
        if not self.tasks:
            if self.child and (now - self.last_work > idle_limit or not self.child.alive):
                self.stop_child()
            return []
        self.last_work = now
        task = self.tasks[0]
        self.waiting = False
        try:
            self._advance(task.steps, patience)
            return []
        except StopIteration:
            pass
        except UnvoxelError as error:
            task.error = str(error)
        except Exception as error:  # A fault of ours must reach the panel, and must not jam the queue.
            self.log.extend(traceback.format_exc().splitlines())
            task.error = (
                f"Unvoxel met an error of its own: {error!r}. Please report it, with Copy Diagnostics."
            )
            self.stop_child()
        return [self.tasks.popleft()]

    def cancel(self) -> None:
        """Drops every task. A running job ends with its process, which is instant whatever it was doing."""
        if self.job:
            self.stop_child()
        while self.tasks:
            self.tasks.popleft().steps.close()

    def drop(self, task: Task) -> None:
        """Makes a task's running job fail soon. Unlike `cancel`, it leaves the backend warm."""
        if self.child and self.job and self.sent and self.tasks[0] is task:
            self.child.drop()

    def stop_child(self) -> None:
        if self.child:
            self.child.stop()
        self.child = self.job = None

    def _advance(self, steps: Steps, patience: float) -> None:
        try:
            reply = self._work(self.job, patience) if self.job else None
        except UnvoxelError as error:
            self.job = None
            step = steps.throw(error)
        else:
            if self.job and reply is None:
                return
            self.job = None
            step = steps.send(reply)
        if isinstance(step, str):
            self.waiting = True
            self.status = Status(self.status.title, step, 1.0, self.status.device)
        else:
            self.job, self.sent, self.status = step, False, Status(step.title)

    def _work(self, job: Job, patience: float) -> Reply | None:
        if not self.sent:
            self._send(job)
        assert self.child
        alive = self.child.alive  # Asked first, so that a dead child's last words are among the events.
        for event in self.child.events():
            self.status.silence = 0.0
            match event.pop("event"):
                case "progress":
                    self._show(event)
                case "done":
                    return Reply(event, self.child.take_arrays())
                case "error":
                    raise UnvoxelError(event["message"])
                case "exit":
                    raise self._lost(event["code"])
        if not alive:  # The leash itself was ended, and could not tell.
            raise self._lost(self.child.process.returncode)
        if self.status.silence > patience:
            self.stop_child()
            raise UnvoxelError(
                f"The backend did not answer for {patience:g} seconds and was stopped. Try again. "
                "On a very slow computer, raise Patience in the add-on's preferences."
            )
        return None

    def _send(self, job: Job) -> None:
        if self.child and (self.child.program != job.program or not self.child.alive):
            self.child.stop()
            self.child = None
        try:
            self.child = self.child or Child(job.program, self.log)
            self.child.send(job.request, job.arrays)
        except OSError as error:
            self.stop_child()
            raise UnvoxelError(
                f"Could not hand the job to the backend: {error.strerror}. "
                f"Check that there is free space in {tempfile.tempdir or 'the temporary folder'}."
            ) from error
        self.sent = True

    def _show(self, progress: dict[str, Any]) -> None:
        if self.status.fraction == 0:
            self.status.started = time.monotonic()  # Starting up says nothing about the time left.
        for name, value in progress.items():
            setattr(self.status, name, value)

    def _lost(self, code: int) -> UnvoxelError:
        self.stop_child()
        if code == -9:
            return UnvoxelError(
                "The backend was killed, most likely because memory ran out. "
                "Close other programs, lower Detail if upscaling, and try again."
            )
        last_words = f" Its last words: {self.log[-1]}" if self.log else ""
        shown = hex(code) if code > 255 else code  # As Windows' codes are looked up.
        return UnvoxelError(
            f"The backend stopped unexpectedly (code {shown}). Try again, or press Repair.{last_words}"
        )
