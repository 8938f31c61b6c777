"""What the trunk is told of each mixed cell, and which cells lie next to which at every level of detail."""

from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from unvoxel.core.grids import CORNERS, SIDES, near
from unvoxel.core.kernels import compiled, inline, real
from unvoxel.field.lattice import STYLES, Lattice
from unvoxel.field.on_device import batches

UNIT = 64  # The int8 value of an input of 1.
_WINDOW = np.array(list(product(range(-2, 2), repeat=3)))  # (64, 3), from a cell to the blocks around it
_PAIRS = np.array(list(combinations(range(8), 2)))  # (28, 2), of a cell's corners
_CONTRASTS = 3  # Of each pair: any difference in colour, a strong one, and one in hue.
FEATURES = len(_WINDOW) + _CONTRASTS * len(_PAIRS) + len(STYLES) + 1
_CELLS_AT_ONCE = 1 << 14
_BITS = 16  # Of each coordinate in a cell's key. The longest model needs 13.
_PLACE_VALUES = 1 << _BITS * np.arange(3, -1, -1, dtype=np.int64)
_COLUMNS = np.array(list(product((0,), (-1, 0, 1), (-1, 0, 1), (-1,)))) @ _PLACE_VALUES


@dataclass(frozen=True)
class Level:
    """The cells at one level of detail, as rows from 1. Row 0 stands for every absent cell."""

    neighbours: np.ndarray  # (N + 1, 27) int32
    slots: np.ndarray  # (N + 1,) int32: 8 times each row's parent in the next level, plus its octant there
    children: np.ndarray  # (parents + 1, 8) int32, by octant


def cell_features(lattice: Lattice) -> np.ndarray:
    """(N, FEATURES) int8: the 4³ blocks around each mixed cell, their colour borders, and their style."""
    cells, strides = lattice.mixed_cells, np.array(lattice.states.strides)
    middles, corners = cells @ strides, (CORNERS - 1) @ strides
    features = np.zeros((len(cells), FEATURES), np.int8)
    blocks, contrasts, styles = np.split(features, [len(_WINDOW), -len(STYLES) - 1], 1)
    for run in batches(len(cells), _CELLS_AT_ONCE):
        blocks[run] = 127 * near(lattice.states, cells[run], _WINDOW)
    if lattice.colours is not None:
        _contrasts(lattice.labels.ravel(), lattice.colours, middles, corners, SIDES @ strides, contrasts)
    if lattice.fit == "inside":
        styles[:, -1] = UNIT
    elif lattice.styles is None:
        styles[:, 0] = UNIT
    else:
        labels = lattice.labels.take(middles[:, None] + corners)
        shares = np.einsum("nc,ncs->ns", labels > 0, lattice.styles[labels])
        styles[:, :-1] = np.rint(UNIT * shares / np.count_nonzero(labels, 1)[:, None])
    return features


def levels(places: np.ndarray, depth: int) -> list[Level]:
    """For sorted (N, 4) places: an object's number, and a cell of it. Each level is twice as coarse."""
    found, keys = [], places @ _PLACE_VALUES
    ones = _PLACE_VALUES[1:].sum()  # The lowest bit of every coordinate
    for _ in range(depth):
        octants = (keys >> 2 * _BITS & 1) * 4 + (keys >> _BITS & 1) * 2 + (keys & 1)
        own = keys % _PLACE_VALUES[0]
        parents, numbers = np.unique(keys - own + ((own & ~ones) >> 1) + ones, return_inverse=True)
        slots = np.append(0, 8 * (numbers + 1) + octants).astype(np.int32)
        children = np.zeros((len(parents) + 1, 8), np.int32)
        children.put(slots, np.arange(len(slots)))
        found.append(Level(_neighbours(keys, _COLUMNS), slots, children))
        keys = parents
    return found


@compiled
def _neighbours(keys: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """(N + 1, 27) rows. The keys rise, so each of the nine columns around a cell is found in one sweep."""
    rows, reached = np.zeros((len(keys) + 1, 27), np.int32), np.zeros(9, np.int64)
    for cell, column in np.ndindex(len(keys), 9):
        lowest = keys[cell] + columns[column]
        while reached[column] < len(keys) and keys[reached[column]] < lowest:
            reached[column] += 1
        for other in range(reached[column], min(reached[column] + 3, len(keys))):
            if keys[other] < lowest + 3:
                rows[cell + 1, 3 * column + keys[other] - lowest] = other + 1
    return rows


@compiled
def _contrasts(
    labels: np.ndarray,
    colours: np.ndarray,
    middles: np.ndarray,
    corners: np.ndarray,
    sides: np.ndarray,
    out: np.ndarray,
) -> None:
    """How each pair of a cell's blocks differs in colour. A hidden block's colour means nothing."""
    shown = np.zeros(8, np.int64)
    for cell in range(len(middles)):
        for corner in range(8):
            block, shown[corner] = middles[cell] + corners[corner], 0
            for side in sides if labels[block] else sides[:0]:
                if not labels[block + side]:
                    shown[corner] = labels[block]
        for pair in range(len(_PAIRS)):
            a, b = shown[_PAIRS[pair, 0]], shown[_PAIRS[pair, 1]]
            if a and b and a != b:
                gap, hue = _differences(colours[a], colours[b])
                for contrast, steep in enumerate((25 * gap, 3 * gap, 10 * hue)):
                    out[cell, contrast * len(_PAIRS) + pair] = int(127 * np.tanh(steep))


@inline
def _differences(a: np.ndarray, b: np.ndarray) -> tuple[float, float]:
    """The distance between two uint8 colours, and between their hues, on a scale of 1."""
    lift = 20.4  # Keeps the hue of a very dark colour from counting.
    a_total, b_total = (3 * lift + a[0] + a[1] + a[2]), (3 * lift + b[0] + b[1] + b[2])
    gap = hue = 0.0
    for channel in range(3):
        gap += (real(a[channel]) - real(b[channel])) ** 2
        hue += ((a[channel] + lift) / a_total - (b[channel] + lift) / b_total) ** 2
    return np.sqrt(gap) / 255, np.sqrt(hue)
