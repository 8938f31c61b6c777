"""A run's progress in a terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from unvoxel_training.status import Listener, Status


@contextmanager
def progress_bar() -> Iterator[Listener]:
    """A bar that a listener moves. A log file gets a line for each stage and validation instead."""
    logged: tuple[object, ...] = ()
    with tqdm(
        total=1, bar_format="{percentage:3.0f}% {bar:20} {desc}", disable=None, leave=False, miniters=0
    ) as bar:

        def show(status: Status) -> None:
            nonlocal logged
            news = (status.stage.partition(":")[0], status.score, status.loss)
            if not bar.disable:
                bar.set_description_str(_line(status), refresh=False)
                bar.update(status.fraction - bar.n)
            elif news != logged:
                print(f"{status.fraction:4.0%} {_line(status)}", file=sys.stderr, flush=True)
                logged = news

        yield show


def _line(status: Status) -> str:
    parts = [status.stage]
    if status.seconds_left:
        parts.append(f"{tqdm.format_interval(status.seconds_left)} left")
    if status.score is not None and status.general_score is not None:
        parts.append(f"IoU {status.score:.1f} (general {status.general_score:.1f})")
    if status.loss is not None:
        parts.append(f"validation loss {status.loss:.5f}")
    return ", ".join(parts)
