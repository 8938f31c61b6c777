"""Shares work among the cores. Kernels release Python's lock, so threads are enough."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import current_thread
from typing import TypeVar

import numba

Item = TypeVar("Item")
Done = TypeVar("Done")
_NAME = "unvoxel"


def thread_count() -> int:
    """The cores that this process may use, or NUMBA_NUM_THREADS."""
    return numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]


def in_parallel(work: Callable[[Item], Done], items: Sequence[Item]) -> Iterator[Done]:
    """`work` on each item, with the results in order."""
    threads = min(thread_count(), len(items))
    if threads < 2 or current_thread().name.startswith(_NAME):  # Within such work, the cores are taken.
        yield from map(work, items)
        return
    with ThreadPoolExecutor(threads, _NAME) as pool:
        yield from pool.map(work, items)


def together(*jobs: Callable[[], object]) -> None:
    list(in_parallel(lambda job: job(), jobs))


def over_range(work: Callable[[int, int], object], count: int, least: int) -> None:
    """`work(first, last)` on parts of `range(count)` that are at least `least` long, a part to a thread."""
    parts = max(min(thread_count(), count // least), 1)
    together(*(partial(work, count * part // parts, count * (part + 1) // parts) for part in range(parts)))
