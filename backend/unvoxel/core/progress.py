"""How a job tells of its progress."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Takes the stage's name and a fraction from 0 to 1. It may raise to cancel the job."""


def unwatched(stage: str, done: float) -> None:
    """Progress that nobody follows."""


def part(progress: Progress, start: float, end: float) -> Progress:
    """Progress of a step that fills the job's bar from `start` to `end`."""
    return lambda stage, done: progress(stage, start + (end - start) * done)
