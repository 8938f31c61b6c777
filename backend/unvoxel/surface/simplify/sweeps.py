"""Sweeps of edge collapses on all cores.

The vertices are shared out in ranges that depend on the mesh alone, so the number of cores does not change
the result. Marching cubes numbers them slab by slab, which keeps the seams between ranges short.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from unvoxel.core.threads import in_parallel
from unvoxel.surface.simplify.collapse import WAITING, Rules, collapse_within
from unvoxel.surface.simplify.editable import Editable

TWO_RANGES = 4000  # The fewest vertices that are worth two threads. Eight times as many get twice the ranges.
MOST_RANGES = 16


def sweep(mesh: Editable, rules: Rules, most: int) -> int:
    """Remove up to `most` vertices: the ranges side by side, then their seams. Returns how many went."""
    count = len(mesh.points)
    states, ranges = np.full(count, WAITING, np.uint8), _ranges(count)

    def within(span: tuple[int, int]) -> int:
        return collapse_within(mesh, rules, states, *span, most * (span[1] - span[0]) // count)

    removed = sum(in_parallel(within, ranges)) if len(ranges) > 1 else 0
    return removed + collapse_within(mesh, rules, states, 0, count, most - removed)


def sweep_ranges(
    mesh: Editable, series: Sequence[Rules], most: int, progress: Callable[[float], None]
) -> None:
    """A series of sweeps that leaves the seams alone, so that each range stays in the processor's cache."""
    count = len(mesh.points)
    states, ranges = np.empty(count, np.uint8), _ranges(count)

    def within(span: tuple[int, int]) -> None:
        left = most * (span[1] - span[0]) // count
        for rules in series:
            states[slice(*span)] = WAITING
            left -= collapse_within(mesh, rules, states, *span, left)

    for done, _ in enumerate(in_parallel(within, ranges), 1):
        progress(done / len(ranges))


def _ranges(count: int) -> list[tuple[int, int]]:
    ranges = 1
    while ranges < MOST_RANGES and count >= TWO_RANGES * ranges**3:
        ranges *= 2
    return list(pairwise(count * part // ranges for part in range(ranges + 1)))
