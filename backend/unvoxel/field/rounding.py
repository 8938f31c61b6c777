"""Rounding the field's outer edges, as a ball that rolls about inside the shape would.

Across an outer edge the field has a ridge. Each sample is lowered until the field bends no faster than the
ball's in any direction. Walls, creases and gentle curves already do, so they stay exactly as they are.
"""

from functools import cache, partial
from typing import NamedTuple

import numpy as np
import torch

from unvoxel.core.grids import AROUND, flat_strides
from unvoxel.core.kernels import compiled
from unvoxel.core.threads import over_range
from unvoxel.field.bricks import FIRST_BRICK, Bricks
from unvoxel.field.on_device import download

# In blocks, as softness goes from 0 to 1. The samples blunt every edge about as much as the first radius, and
# one over the second would pass the centre of a corner block.
_RADII = (0.2, 1.0)
# How far a sample may sink, for each unit that its highest neighbour is higher. So the middle of a part that
# is thinner than the ball stays, and the part becomes round instead of vanishing.
_SINKING = np.float32(1.3)
_PASSES = 0.6  # For each square of the radius in samples: rounding spreads from an edge as heat does.
_OWN, _HALF = len(AROUND) // 2, np.float32(0.5)
_DIRECTIONS = AROUND[_OWN + 1 :]  # (13, 3), one of each opposite pair
_FAR = 9.0  # Stands for the samples that are not stored, which ask for no rounding.
_LANES = 32  # Bricks that are worked on side by side, so that every step is a vector operation.
_THREAD_BRICKS = 2000  # The fewest that are worth a thread.


def edge_radius(softness: float) -> float:
    return float(np.interp(softness, (0, 1), _RADII))


def round_edges(bricks: Bricks, softness: float) -> Bricks:
    """Use up the bricks. If anything is to be rounded, the new ones are on the host."""
    if not softness:
        return bricks
    layout, f, radius = bricks.layout, bricks.factor, edge_radius(softness)
    values, around = download(bricks.values), layout.bricks_near(layout.blocks, AROUND)
    values[:FIRST_BRICK] = _FAR
    samples, rows = values.reshape(len(values), -1), np.arange(FIRST_BRICK, len(values))
    floors = np.full_like(samples, -_FAR)
    bends = ((_DIRECTIONS**2).sum(1) / (2 * radius * f**2)).astype(np.float32)
    for _ in range(int(np.ceil(_PASSES * (radius * f) ** 2))):
        lowered, moved = np.empty((len(rows), f**3), np.float32), np.zeros(len(values), bool)
        lower = partial(
            _lower, samples, floors, around[rows - FIRST_BRICK], _window(f), bends, lowered, moved
        )
        over_range(lower, len(rows), _THREAD_BRICKS)
        samples[rows] = lowered
        rows = FIRST_BRICK + np.flatnonzero(moved[around].any(1))
    return Bricks(layout, torch.from_numpy(values)).reset_far()


class Window(NamedTuple):
    """A brick's samples, and one more layer all round."""

    sources: np.ndarray  # (W, 2) for each, a row of AROUND and a sample of that brick
    own: np.ndarray  # (f ** 3,) the places of the brick's own
    steps: np.ndarray  # (13,) between the places of neighbours in each of the directions


@cache
def _window(f: int) -> Window:
    places = np.indices((f + 2,) * 3).reshape(3, -1).T - 1
    sources = np.stack([(places // f + 1) @ (9, 3, 1), places % f @ (f * f, f, 1)], 1).astype(np.uint64)
    own = np.flatnonzero(sources[:, 0] == _OWN)
    return Window(sources, own, _DIRECTIONS @ flat_strides((f + 2,) * 3))


# No fastmath: sums must not depend on which way round a model stands.
@compiled
def _lower(
    samples: np.ndarray,
    floors: np.ndarray,
    around: np.ndarray,
    window: Window,
    bends: np.ndarray,
    lowered: np.ndarray,
    moved: np.ndarray,
    first: int,
    last: int,
) -> None:
    """One pass over the bricks amid (N, 27) `around`, into `lowered`. The first sets their `floors`."""
    near = np.zeros((len(window.sources), _LANES), np.float32)
    lows, highs = np.empty((2, len(window.own), _LANES), np.float32)
    for start in range(first, last, _LANES):
        lanes = min(_LANES, last - start)
        for lane in range(lanes):
            bricks = around[start + lane]
            for place in range(len(near)):
                near[place, lane] = samples[
                    np.uint64(bricks[window.sources[place, 0]]), window.sources[place, 1]
                ]
        for i, place in enumerate(window.own):
            for lane in range(_LANES):
                lows[i, lane] = highs[i, lane] = near[place, lane]
            for direction, step in enumerate(window.steps):
                one, other, low, high = near[place - step], near[place + step], lows[i], highs[i]
                for lane in range(len(low)):
                    low[lane] = min(low[lane], (one[lane] + other[lane]) * _HALF + bends[direction])
                    high[lane] = max(high[lane], max(one[lane], other[lane]))
        for lane in range(lanes):
            brick, most = around[start + lane, _OWN], np.float32(0)
            own, floor, out = samples[brick], floors[brick], lowered[start + lane]
            for i in range(len(own)):
                if floor[i] == -_FAR:
                    floor[i] = own[i] - _SINKING * (highs[i, lane] - own[i])
                out[i] = max(lows[i, lane], floor[i])
                most = max(most, own[i] - out[i])
            moved[brick] = most > 0
