"""Tells the stair steps of a border, which stand for a slope or a curve, from its true corners."""

from typing import NamedTuple

import numpy as np

from unvoxel.surface.colour.borders import Borders

COURSE_EDGES = 4  # How many edges show where a border is heading.
STEADY_COSINE = 0.6  # A border whose heading changes less has no corner.


class Runs(NamedTuple):
    """For each edge, the straight run that it is part of."""

    first: np.ndarray  # (E,)
    last: np.ndarray  # (E,)
    length: np.ndarray  # (E,), in blocks


def dots(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """(N,) from two of (N, 3)."""
    return np.einsum("ij,ij->i", a, b)


def inward_steps(borders: Borders) -> np.ndarray:
    """(E, 3) from the outer block to the inner one.

    In a groove that is a diagonal, which halves the groove. But where a level stripe only dips into a
    groove, as it does all round a ball, it stays level.
    """
    inward = borders.inner - borders.outer
    along_axis = np.abs(inward).sum(1) == 1
    found = []
    for step in (borders.preceding, borders.following):
        edge = step
        for _ in range(COURSE_EDGES - 1):
            edge = np.where(along_axis[edge], edge, step[edge])
        found.append(inward[edge] * along_axis[edge, None])
    level = ~along_axis & (dots(found[0], found[1]) == 1) & (dots(found[0], inward) == 1)
    return np.where(level[:, None], found[0], inward)


def smooth_bends(borders: Borders, inward: np.ndarray) -> np.ndarray:
    """(E,) whether the border runs on smoothly after each edge: straight on, or by way of a stair step."""
    preceding, following = borders.preceding, borders.following
    turns = (inward != inward[following]).any(1)
    steadiness = _steadiness(borders, inward)
    stops = turns & _stops_at_junction(borders, steadiness)
    runs = _runs(borders, turns)
    is_end = _turns_back(borders, runs)
    is_step = _steps(borders, inward, runs) & ~is_end & ~stops[runs.last] & ~stops[preceding[runs.first]]
    is_tip = ~is_step & (runs.length <= 1) & _all_along(is_step, preceding) & _all_along(is_step, following)
    gentle = (dots(inward, inward[following]) > 0) & (np.minimum(runs.length, runs.length[following]) <= 2)
    gentle |= on_rough_ground(borders) & (steadiness > STEADY_COSINE)
    stops |= turns & at_node(borders, turns & (is_end | is_end[following]) & ~(is_step | is_step[following]))
    return ~turns | (is_step | is_step[following] | gentle) & ~(stops | is_tip | is_tip[following])


def _runs(borders: Borders, turns: np.ndarray) -> Runs:
    own = np.arange(len(turns))
    first = np.where(turns[borders.preceding], own, borders.preceding)
    last = np.where(turns, own, borders.following)
    for _ in range(10):  # Each round doubles the reach.
        first, last = first[first], last[last]
    pair = np.concatenate([borders.inner, borders.outer], 1)
    is_new = (pair != pair[borders.preceding]).any(1)  # Rounding an edge, it passes the same blocks twice.
    return Runs(first, last, np.bincount(last, is_new, len(own))[last])


def _steps(borders: Borders, inward: np.ndarray, runs: Runs) -> np.ndarray:
    """(E,) whether each edge's run is a short jog, after which the border goes on as before."""
    behind, ahead = borders.preceding[runs.first], borders.following[runs.last]
    agreement = dots(inward[behind], inward[ahead])
    # Over uneven ground even a straight border takes steps of two, and in all three directions.
    longest = np.where((borders.up[behind] != borders.up[ahead]).any(1), 2, 1)
    leaves_plane = dots(np.cross(inward[behind], inward[ahead]), inward) != 0
    return (runs.length <= longest) & (agreement > 0) | (runs.length <= 1) & leaves_plane & (agreement == 0)


def _turns_back(borders: Borders, runs: Runs) -> np.ndarray:
    """(E,) whether each edge's run ends a flat strip. In a recess, its sides seem to head the same way."""
    behind, ahead = borders.preceding[runs.first], borders.following[runs.last]
    is_flat = (dots(borders.up[behind], borders.up) > 0) & (dots(borders.up[ahead], borders.up) > 0)
    return is_flat & (dots(borders.side[behind], borders.side[ahead]) < 0)


def at_node(borders: Borders, marked: np.ndarray) -> np.ndarray:
    """(E,) whether each edge ends where a `marked` one does."""
    return np.bincount(borders.node, marked)[borders.node] > 0


def _course(step: np.ndarray, start: np.ndarray) -> np.ndarray:
    """(COURSE_EDGES, E) the edges met from `start` on."""
    met = [start]
    while len(met) < COURSE_EDGES:
        met.append(step[met[-1]])
    return np.stack(met)


def _all_along(flags: np.ndarray, step: np.ndarray) -> np.ndarray:
    return flags[_course(step, step)].all(0)


def _steadiness(borders: Borders, inward: np.ndarray) -> np.ndarray:
    """(E,) the cosine between the border's headings up to each edge and after it."""
    behind = inward[_course(borders.preceding, np.arange(len(inward)))].sum(0)
    ahead = inward[_course(borders.following, borders.following)].sum(0)
    return dots(behind, ahead) / np.sqrt(dots(behind, behind) * dots(ahead, ahead) + 1e-9)


def on_rough_ground(borders: Borders) -> np.ndarray:
    """(E,) whether the border is crossing terraces, which shake it about, around the end of each edge."""
    folds = (borders.up != borders.up[borders.following]).any(1)
    near = [_course(step, step) for step in (borders.preceding, borders.following)]
    return folds + folds[np.concatenate(near)].sum(0) >= 3


def _stops_at_junction(borders: Borders, steadiness: np.ndarray) -> np.ndarray:
    """(E,) whether borders meet after each edge, and this is not the one that runs straight through."""
    outer = borders.labels[borders.twin]
    # With the same colour on either hand, two colours cross here, as on a chessboard.
    steadiness = np.where(outer == outer[borders.following], -1, steadiness)
    steadiest = np.full(len(outer), STEADY_COSINE)
    np.maximum.at(steadiest, borders.node, steadiness)
    return (np.bincount(borders.node)[borders.node] > 2) & (steadiness < steadiest[borders.node])
