"""The smooth outline of one layer of blocks, by rules that look only a few blocks along it.

Stairs of single blocks become slopes and curves. Everything else stays on the blocks' sides, with rounded
outer corners, so that a pebble or a kerb does not disturb the floor beside it.

A *run* is a straight stretch of the blocks' outline. A *step* is a run of one block with opposite turns at
its ends, and a *tread* is such a run of any length between two steps.
"""

from collections.abc import Iterator

import numpy as np

from unvoxel.core.grids import enlarge, widened
from unvoxel.field.bricks import REACH

_AHEAD = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])  # By heading, with the blocks on the left
_OUTWARD = np.roll(_AHEAD, 1, 0)
_LONGEST_TREAD = 12
_EASING = 30  # Rounds. More would shrink small circles.
_SHARES = np.linspace(0, 1, 17)[:, None]  # Of the way from the middle of one side to the next


def section_of(filled: np.ndarray, radius: float, factor: int) -> np.ndarray:
    """(A f, B f) float32: the field of an (A, B) bool grid with an empty margin. `radius` is at most 0.5."""
    from scipy.spatial import KDTree  # Slow to import, and only tiles need it.

    field = np.where(enlarge(filled, factor, (0, 1)), REACH, -REACH).astype(np.float32)
    if not filled.any():
        return field
    links = np.concatenate([_links(*loop, radius) for loop in _loops(filled)])
    middles, along = (links[:, 1:] + links[:, :-1]).reshape(-1, 2) / 2, np.diff(links, axis=1).reshape(-1, 2)
    inward = along[:, ::-1] * (-1, 1) / np.linalg.norm(along, axis=1, keepdims=True)
    near = enlarge(widened(filled, 2) & widened(~filled, 2), factor, (0, 1))
    points = (np.argwhere(near) + 0.5) / factor
    nearest = KDTree(middles).query(points)[1]
    field[near] = ((points - middles[nearest]) * inward[nearest]).sum(1).clip(-REACH, REACH)
    return field


def _loops(filled: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each outline's sides, from a corner on: (E, 2) their middles and (E,) their headings.

    Blocks that meet at a corner share an outline.
    """
    sides = np.argwhere(np.stack([filled & ~np.roll(filled, -out, (0, 1)) for out in _OUTWARD], 2))
    blocks, headings = sides[:, :2], sides[:, 2]
    ahead = blocks + _AHEAD[headings]
    across = ahead + _OUTWARD[headings]
    turns = np.where(filled[tuple(across.T)], -1, 1 - filled[tuple(ahead.T)])
    onward = np.c_[np.choose(turns[:, None] + 1, [across, ahead, blocks]), (headings + turns) % 4]
    strides = (4 * filled.shape[1], 4, 1)
    following = np.searchsorted(sides @ strides, onward @ strides)
    seen = np.zeros(len(sides), bool)
    for side in following[turns != 0].tolist():
        loop = []
        while not seen[side]:
            loop.append(side)
            seen[side], side = True, following[side]
        if loop:
            yield blocks[loop] + 0.5 + _OUTWARD[headings[loop]] / 2, headings[loop]


def _links(middles: np.ndarray, headings: np.ndarray, radius: float) -> np.ndarray:
    """(E, S, 2) points along the smooth outline, from each side to the next."""
    turns = (_at(headings, 1) - headings + 1) % 4 - 1  # 1 at an outer corner, -1 at an inner one
    shifts, is_free, is_corner = _stairs(turns)
    points = middles + shifts[:, None] * _OUTWARD[headings]
    for _ in range(_EASING if is_free.any() else 0):
        points -= is_free[:, None] * _bends(_bends(points)) / 16
    bulges = (_bends(points) + _at(_bends(points), 1)) * (is_free & _at(is_free, 1))[:, None]
    curves = points[:, None] + _SHARES * (_at(points, 1) - points)[:, None]
    curves -= _SHARES * (1 - _SHARES) / 4 * bulges[:, None]
    # A corner's two arms, drawn in to an arc.
    radii = np.where(turns > 0, radius, 1e-3)[:, None, None]
    arms = np.hstack([0.5 - _SHARES, _SHARES - 0.5]).clip(0)
    cores = np.maximum(arms, radii)
    arms = cores + radii * (arms - cores) / np.linalg.norm(arms - cores, axis=2, keepdims=True)
    frames = np.stack([-_AHEAD[headings], _AHEAD[_at(headings, 1)]], 1)  # (E, 2, 2)
    corners = (middles + _AHEAD[headings] / 2)[:, None] + arms @ frames
    return np.where(is_corner[:, None, None], corners, curves)


def _stairs(turns: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each of (E,) sides: how far out it lies on a slope, whether it may move on to make a curve, and
    whether it ends in a corner that stays.
    """
    ends = np.flatnonzero(turns)
    lengths, last = np.diff(ends, prepend=-1), turns[ends]  # By run
    first = _at(last, -1)
    sloped, tread, crown = _runs(lengths, first != last)
    curved = (tread | crown) & (lengths > 1)
    free = curved | sloped & np.any([_at(curved, away) for away in range(-3, 4)], 0)
    run = np.arange(len(ends)).repeat(lengths)
    to_end, shifts = ends[run] - np.arange(len(turns)) + 0.5, np.zeros(len(turns))
    for way, turn, gaps in ((-1, first, lengths[run] - to_end), (1, last, to_end)):
        reach = np.where(tread, lengths, np.minimum(lengths, _at(lengths, 2 * way))) / 2
        shifts -= (turn * _at(sloped, way))[run] * (1 - gaps / reach[run]).clip(0) / 2
    return shifts, free[run] | (shifts != 0), (turns != 0) & ~(sloped | _at(sloped, 1))[run]


def _runs(lengths: np.ndarray, climbs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which runs are steps of a slope, which are its treads, and which are crowns between two slopes.

    A run `climbs` if it turns opposite ways at its ends.
    """
    step, double = climbs & (lengths == 1), climbs & (lengths == 2)
    knee = double & (
        _at(step, -1) & _at(double, 1) & _at(step, 2) | _at(step, 1) & _at(double, -1) & _at(step, -2)
    )
    between = climbs & _at(step, -1) & _at(step, 1) & (lengths <= _LONGEST_TREAD)
    short = ~climbs & (lengths > 1) & (lengths <= 2 * np.maximum(_at(lengths, -2), _at(lengths, 2)) + 3)
    tread = knee | between & step
    for way in (-2, 2):  # Two steps on their own are two ledges.
        tread |= between & (_at(step | between, way) | _at(short, way) & _at(between, 2 * way))
    sloped = knee | step & (_at(step | tread, -1) | _at(step | tread, 1))
    tip = ~climbs & (lengths == 1)
    for way in (-1, 1):  # Nor does a pebble make a slope with the one step beside it.
        pebble = step & _at(tip, way) & _at(step, -way) & ~_at(step | tread | tip, -2 * way)
        sloped &= ~(pebble | _at(pebble, way))
    return sloped, tread, short & _at(sloped, -1) & _at(sloped, 1)


def _at(values: np.ndarray, ahead: int) -> np.ndarray:
    """What lies so far ahead of each entry of a loop."""
    return np.roll(values, -ahead, 0)


def _bends(points: np.ndarray) -> np.ndarray:
    return _at(points, -1) + _at(points, 1) - 2 * points
