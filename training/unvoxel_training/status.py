"""How far a run has come, for whoever follows it."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path


@dataclass(frozen=True)
class Status:
    stage: str = "Starting"
    fraction: float = 0.0  # Of the whole run.
    seconds_left: float | None = None
    score: float | None = None  # IoU in percent on some validation meshes, as last measured.
    general_score: float | None = None  # The shipped model's, on the same meshes.
    loss: float | None = None  # On the validation rows, of the network that is learning.


Listener = Callable[[Status], None]


class Tracker:
    """Tells a listener of each phase's progress, and collects the files that were skipped."""

    def __init__(self, listener: Listener | None = None) -> None:
        self.status, self.skipped = Status(), dict[Path, str]()
        self._listener = listener
        self._span, self._later = (0.0, 1.0), 0.0
        self._first: tuple[float, float] | None = None  # When the phase first advanced, and how far.

    def begin(self, stage: str, start: float = 0, end: float = 1, later: float = 0, own: float = 0) -> None:
        """Start a phase that fills the bar from `start` to `end`.

        It takes `own` seconds, if that is known, and `later` seconds of work come after it.
        """
        self._span, self._later, self._first = (start, end), later, None
        self.tell(stage=stage, fraction=start, seconds_left=own + later or None, loss=None)

    def advance(self, done: float, seconds_left: float | None = None) -> None:
        """The phase is `done` from 0 to 1. Unless its time left is given, its pace so far tells it."""
        since, first = self._first = self._first or (time.perf_counter(), done)
        if seconds_left is None:
            seconds_left = (time.perf_counter() - since) * (1 - done) / (done - first) if done > first else 0
        start, end = self._span
        self.tell(fraction=start + (end - start) * done, seconds_left=seconds_left + self._later)

    def tell(self, **news: str | float | None) -> None:
        self.status = replace(self.status, **news)  # type: ignore[arg-type]
        if self._listener:
            self._listener(self.status)

    def skip(self, path: Path, reason: Exception | str) -> str:
        """Note why a file is left out. Returns the reason, which then no longer starts with the path."""
        return self.skipped.setdefault(path, str(reason).removeprefix(f"{path}: "))

    def aside(self) -> "Tracker":
        """For a chore inside a phase: it shows no progress of its own, but what it skips is noted."""
        quiet = Tracker()
        quiet.skipped = self.skipped
        return quiet
