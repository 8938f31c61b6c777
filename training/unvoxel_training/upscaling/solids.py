"""Signed distances to the simple solids that voxel art is put together from, negative inside.

Each fills a box of half sizes (hx, hy, hz) around the origin, with its own axis along z. `a` and `b` are
dials from 0 to 1.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

Points = tuple[np.ndarray, ...]  # x, y and z, which broadcast to a grid
Half = tuple[float, ...]


def box(points: Points, half: Half, radius: float = 0, _: float = 0) -> np.ndarray:
    """Its first dial is the radius of its edges."""
    radius = min(radius, *half)
    x, y, z = (abs(p) - h + radius for p, h in zip(points, half, strict=True))
    return _meet(_meet(x, y), z) - radius


def rounded(points: Points, half: Half, a: float, b: float) -> np.ndarray:
    """Rounded all over, or only about its axis."""
    if b < 0.5:
        return box(points, half, min(half) * (0.35 + 0.65 * a))
    (x, y, z), (hx, hy, hz) = points, half
    radius = min(hx, hy) * (0.35 + 0.65 * a)
    return _meet(_meet(abs(x) - hx + radius, abs(y) - hy + radius) - radius, abs(z) - hz)


def chamfered(points: Points, half: Half, a: float, _: float) -> np.ndarray:
    (x, y, _z), (hx, hy, _hz) = points, half
    cut = round(1 + a * min(hx, hy) * 0.6) + 0.5 if min(hx, hy) >= 2.5 else 0
    return np.maximum(box(points, half), (abs(x) + abs(y) - hx - hy + cut) * 0.5**0.5)


def cylinder(points: Points, half: Half, a: float, _: float) -> np.ndarray:
    return _meet(_oval(points[:2], _drawn(half[:2], a)), abs(points[2]) - half[2])


def ball(points: Points, half: Half, a: float, _: float) -> np.ndarray:
    return _oval(points, _drawn(half, a))


def cone(points: Points, half: Half, a: float, b: float) -> np.ndarray:
    """Round or square, and perhaps cut short."""
    (x, y, z), (hx, hy, hz) = points, half
    taper = 1 - min(max(a * 0.8, 0.5 / min(hx, hy)), 1)
    scale = np.maximum(1 - taper * (z + hz) / (2 * hz), 0.02)
    is_round = b < 0.6 or hz < 2  # A square one of few layers is a plinth.
    flat = (
        _oval((x, y), (hx * scale, hy * scale))
        if is_round
        else np.maximum(abs(x) - hx * scale, abs(y) - hy * scale)
    )
    return _meet(flat / float(np.hypot(1, taper * hx / (2 * hz))), abs(z) - hz)


def wedge(points: Points, half: Half, a: float, b: float) -> np.ndarray:
    return _sloped(points, half, points[0], 2 * half[0], a, b)


def gable(points: Points, half: Half, a: float, b: float) -> np.ndarray:
    return _sloped(points, half, abs(points[0]), half[0], a, b)


def rod(points: Points, half: Half, a: float, b: float) -> np.ndarray:
    """From corner to corner, bent or straight."""
    radius = min(0.6 + a * a * 1.5, max(min(half), 0.6))
    ends = np.maximum(np.array(half) - radius, 0)
    bend = ends * [1, -1, -1] * (0.4 + 1.5 * b) * (b < 0.4)
    along = np.linspace(0, 1, 7 if b < 0.4 else 2)[:, None]
    path = (ends * (2 * along - 1) + 2 * along * (1 - along) * bend).astype(np.float32)
    squared: Any = np.float32(81)
    for start, end in pairwise(path):
        offsets, step = [p - s for p, s in zip(points, start, strict=True)], end - start
        share = np.clip(sum(o * s for o, s in zip(offsets, step, strict=True)) / (step @ step + 1e-6), 0, 1)
        squared = np.minimum(squared, sum((o - share * s) ** 2 for o, s in zip(offsets, step, strict=True)))
    # A slanting rod must be thick enough for its blocks to touch.
    return np.sqrt(squared) - (max(radius, 0.72) if np.count_nonzero(ends) > 1 else radius)


def ring(points: Points, half: Half, a: float, b: float) -> np.ndarray:
    """A tube or a torus."""
    (x, y, z), (hx, hy, hz) = points, half
    if min(hx, hy) < 2.5:
        return box(points, half)
    wall = max(round(a * min(hx, hy) * 0.5), 1) / 2 + 0.05
    across = abs(_oval((x, y), (hx - wall, hy - wall)))
    return _meet(across - wall, abs(z) - hz) if b < 0.6 or hz > wall else np.hypot(across, z) - wall


def hills(points: Points, half: Half, a: float, b: float) -> np.ndarray:
    """A square of rolling land, cut straight at its sides."""
    x, y, z = points
    random = np.random.default_rng(int(b * 2**32))
    waves = random.normal(size=(7, 3)).astype(np.float32) * np.array([0.08 + 0.2 * a] * 2 + [9], np.float32)
    heights = np.sum([np.sin(x * u + y * v + phase) / (0.15 + np.hypot(u, v)) for u, v, phase in waves], 0)
    heights = (heights - heights.min()) / np.ptp(heights) * (2 * half[2] - 1)
    heights = np.maximum(heights * 1.3 - 0.6 * half[2], 0) if random.random() < 0.4 else heights  # A plain
    slopes = np.hypot(*np.gradient(heights, x[1, 0, 0] - x[0, 0, 0], axis=(0, 1)))
    return np.maximum(box(points, half), (z + half[2] - 1 - heights) / np.hypot(1, slopes))


def _sloped(points: Points, half: Half, across: np.ndarray, width: float, a: float, b: float) -> np.ndarray:
    hx, _, hz = half
    run, rise = width * (1 if a < 0.6 else a - 0.3), 2 * hz * (1 if b < 0.6 else b - 0.3)
    if min(hx, hz) < 1.5 or min(run, rise) < 2:
        return box(points, half)
    slope = ((across - hx + run) * rise + (points[2] - hz) * run) / float(np.hypot(run, rise))
    return np.maximum(box(points, half), slope - 0.3)


def _drawn(radii: Half, a: float) -> Half:
    """Artists leave out the corners of a small circle, as if it were a little smaller."""
    return tuple(radius - 0.2 * a * (radius > 1) for radius in radii)


def _meet(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The distance to where two solids overlap, if they lie along different axes."""
    outside = np.sqrt(np.maximum(first, 0) ** 2 + np.maximum(second, 0) ** 2)
    return np.minimum(np.maximum(first, second), 0) + outside


def _oval(points: Points, radii: tuple[Any, ...]) -> np.ndarray:
    ratio = np.sqrt(sum((p / r) ** 2 for p, r in zip(points, radii, strict=True))) + 1e-6
    return (
        ratio
        * (ratio - 1)
        / (np.sqrt(sum((p / r**2) ** 2 for p, r in zip(points, radii, strict=True))) + 1e-6)
    )


Solid = Callable[[Points, Half, float, float], np.ndarray]
