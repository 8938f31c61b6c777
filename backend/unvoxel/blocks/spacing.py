"""The step that a set of positions on a line share."""

from dataclasses import dataclass

import numpy as np

from unvoxel.core.limits import MAX_SIDE

# The smallest gap between positions may be this many steps.
MOST_STEPS_IN_GAP = 32
# Tolerances as shares of the model's size: rounded floats first, then sloppy modelling.
_TOLERANCES = (3e-5, 5e-4, 4e-3)


@dataclass(frozen=True)
class Spacing:
    """Positions `start + step * (0 to count)`. With one position, `count` and `step` are 0."""

    start: float
    step: float
    count: int


def find_spacing(positions: np.ndarray, size: float, noise: float) -> Spacing | None:
    """The longest step that fits `positions` (N,), in a model of `size` whose vertices stray by `noise`."""
    positions = np.sort(positions)
    for share in _TOLERANCES:
        tolerance = max(share * size, 2 * noise)
        group = np.cumsum(np.diff(positions, prepend=positions[0]) > tolerance)
        marks = np.bincount(group, positions) / np.bincount(group)
        if np.abs(positions - marks[group]).max() > 2 * tolerance:
            break  # They run into each other, as on a curved surface.
        if len(marks) == 1:
            return Spacing(float(marks[0]), 0.0, 0)
        if spacing := _fit(marks, tolerance):
            return spacing
    return None


def _fit(marks: np.ndarray, tolerance: float) -> Spacing | None:
    gaps = np.diff(marks)
    for parts in range(1, MOST_STEPS_IN_GAP + 1):
        step = gaps.min() / parts
        if step < 5 * tolerance or gaps.sum() > 1e3 * MAX_SIDE * step:
            break
        # Short gaps sharpen the step before it is trusted across long ones.
        for reach in (1.4, 4, 16, np.inf):
            short = gaps[gaps <= reach * gaps.min()]
            step = short.sum() / np.rint(short / step).sum()
        numbers = np.append(0, np.cumsum(np.rint(gaps / step)))
        step, start = np.polyfit(numbers, marks, 1)
        if np.abs(start + step * numbers - marks).max() <= tolerance:
            return Spacing(float(start), float(step), int(numbers[-1]))
    return None
