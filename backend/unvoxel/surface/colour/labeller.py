"""The colour at any point near the blocks' surface."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from unvoxel.blocks.grid import Blocks
from unvoxel.core.grids import flat_strides
from unvoxel.core.kernels import inline, kernel, whole
from unvoxel.core.threads import over_range
from unvoxel.core.vectors import Vector, add, dot, row, scaled, squared, sub, unit
from unvoxel.surface.colour.borders import MARGIN, Borders, exposed_labels, skin_of, trace_borders
from unvoxel.surface.colour.curves import Curves, fit_curves

Labeller = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""From points (N, 3) float32 of a surface, and its normals there (N, 3) float32, to labels (N,) uint16."""

# In blocks. An `inside` surface lies deep enough to be nearest the far side of a wall, so it looks outwards.
LIFT = {"keep": 0.0, "inside": 0.5}
_BEVEL = 0.08  # How far from a locked block its own surface can be.
_THREAD_POINTS = 3000  # The fewest that are worth a thread.


class Colouring(NamedTuple):
    number: np.ndarray  # (X, Y, Z) int32 with MARGIN all round: 1 to B for exposed blocks, else 0
    block_labels: np.ndarray  # (B + 1,) uint16
    starts: np.ndarray  # (B + 2,), where each block's part of `touching` begins
    touching: np.ndarray  # (N,), the border edges that touch each block, grouped by label
    edge_labels: np.ndarray  # (E,) uint16
    curves: Curves
    lift: float


def labeller_for(blocks: Blocks) -> tuple[np.ndarray, Labeller]:
    """The labels of the exposed blocks, in order, and the function that says where each shows."""
    exposed = exposed_labels(blocks.labels)
    shown = np.unique(exposed[exposed > 0])
    if len(shown) == 1:
        return plain_labeller(shown[0])
    if blocks.locked is None or not blocks.locked.any():
        return shown, partial(_labels_of, _colouring_of(blocks, exposed))
    smooth = blocks.labels * ~blocks.locked
    rest_shown, rest = labeller_for(
        replace(blocks, labels=smooth if smooth.any() else blocks.labels, locked=None)
    )
    return np.union1d(shown, rest_shown), partial(
        _locked_first, np.pad(blocks.labels * blocks.locked, 2), rest
    )


def plain_labeller(label: int) -> tuple[np.ndarray, Labeller]:
    """As `labeller_for`, with one label all over."""
    return np.array([label], np.uint16), lambda points, normals: np.full(len(points), label, np.uint16)


def _locked_first(locked: np.ndarray, rest: Labeller, points: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """A locked block shows on its own faces and nowhere else, so its colour ends in the crease beside it."""
    beneath = points + 2 - _BEVEL * normals / (np.abs(normals).max(1, keepdims=True) + 1e-30)
    labels = locked[tuple(beneath.astype(int).T)]
    for corner in np.ndindex(2, 2, 2):  # Marching cubes bevels an inner edge, which lifts it off the blocks.
        bare = np.flatnonzero(labels == 0)
        labels[bare] = locked[tuple((points[bare] + 2 + _BEVEL * (2 * np.array(corner) - 1)).astype(int).T)]
    labels[labels == 0] = rest(points[labels == 0], normals[labels == 0])
    return labels


def _colouring_of(blocks: Blocks, exposed: np.ndarray) -> Colouring:
    borders = trace_borders(skin_of(blocks.labels, exposed))
    cells = np.flatnonzero(exposed)
    number = np.zeros(exposed.shape, np.int32)
    number.ravel()[cells] = np.arange(1, len(cells) + 1)
    by_label = np.argsort(borders.labels, kind="stable")
    around = _blocks_around(borders, number)[by_label]  # (E, 12)
    edge, block = by_label[np.nonzero(around)[0]], around[around > 0]
    return Colouring(
        number=number,
        block_labels=np.insert(exposed.ravel()[cells], 0, 0),
        starts=np.insert(np.bincount(block, minlength=len(cells) + 1).cumsum(), 0, 0),
        touching=edge[np.argsort(block, kind="stable")],
        edge_labels=borders.labels,
        curves=fit_curves(borders),
        lift=LIFT[blocks.fit],
    )


def _blocks_around(borders: Borders, number: np.ndarray) -> np.ndarray:
    """(E, 12) the numbers of the cells that share a corner with each edge."""
    strides = flat_strides(number.shape)
    frame = np.stack([borders.up, borders.side, np.cross(borders.up, borders.side)], 1) @ strides  # (E, 3)
    steps = np.argwhere(np.ones((2, 2, 3))) - [0, 0, 1]  # (12, 3)
    return number.ravel()[(borders.inner @ strides)[:, None] + frame @ steps.T]


def _labels_of(colouring: Colouring, points: np.ndarray, normals: np.ndarray) -> np.ndarray:
    labels = np.empty(len(points), np.uint16)

    def label(first: int, last: int) -> None:
        _label_all(colouring, points[first:last], normals[first:last], labels[first:last])

    over_range(label, len(points), _THREAD_POINTS)
    return labels


@kernel
def _label_all(colouring: Colouring, points: np.ndarray, normals: np.ndarray, labels: np.ndarray) -> None:
    for index in range(len(points)):
        labels[index] = _label_at(colouring, row(points, index), row(normals, index))


@inline
def _label_at(colouring: Colouring, point: Vector, normal: Vector) -> int:
    """Among the colours whose borders pass the nearest block, the one that the point lies deepest in."""
    point = add(point, (float(MARGIN), float(MARGIN), float(MARGIN)))
    block = _nearest_block(
        colouring.number, add(point, scaled(unit(normal), colouring.lift)) if colouring.lift else point
    )
    best, deepest, own_is_bordered = colouring.block_labels[block], -np.inf, False
    at, end = colouring.starts[block], colouring.starts[block + 1]
    while at < end:
        label, nearest, share, least = colouring.edge_labels[colouring.touching[at]], 0, 0.0, np.inf
        while at < end and colouring.edge_labels[colouring.touching[at]] == label:
            distance, along = _approach(colouring.curves, colouring.touching[at], point)
            if distance < least:
                nearest, share, least = colouring.touching[at], along, distance
            at += 1
        depth = _depth(colouring.curves, nearest, whole(share > 0.5), point)
        own_is_bordered |= label == colouring.block_labels[block]
        if depth > deepest:
            best, deepest = label, depth
    return best if own_is_bordered else colouring.block_labels[block]


@inline
def _approach(curves: Curves, edge: int, point: Vector) -> tuple[float, float]:
    """The point's squared distance from a segment, and how far along it, from 0 to 1, it comes nearest."""
    along, offset = (
        sub(row(curves.ends, edge), row(curves.starts, edge)),
        sub(point, row(curves.starts, edge)),
    )
    share = min(max(dot(offset, along) / (squared(along) + 1e-12), 0.0), 1.0)
    return squared(sub(offset, scaled(along, share))), share


@inline
def _depth(curves: Curves, edge: int, end: int, point: Vector) -> float:
    """How far the point lies within the wedge that a segment's wall makes with the next at one `end`."""
    other = curves.neighbours[edge, end]
    own = dot(point, row(curves.normals, edge)) - curves.offsets[edge]
    beside = dot(point, row(curves.normals, other)) - curves.offsets[other]
    return min(own, beside) if curves.is_convex[edge, end] else max(own, beside)


@inline
def _nearest_block(number: np.ndarray, point: Vector) -> int:
    """Search ever wider boxes of cells, until nothing outside the box could be nearer."""
    x, y, z = _corner(number, point, 0), _corner(number, point, 1), _corner(number, point, 2)
    off_corner = max(abs(point[0] - x), abs(point[1] - y), abs(point[2] - z))
    nearest, least, reach = 0, np.inf, 1
    for corner in range(8):  # The first box nearly always settles it, so it is spelt out for speed.
        i, j, k = x - 1 + (corner >> 2), y - 1 + (corner >> 1 & 1), z - 1 + (corner & 1)
        distance = squared(sub((i + 0.5, j + 0.5, k + 0.5), point))
        block = whole(number[np.uint64(i), np.uint64(j), np.uint64(k)])
        nearer = (block != 0) & (distance < least)
        nearest, least = block if nearer else nearest, distance if nearer else least
    while least > (reach + 0.5 - off_corner) ** 2:
        reach += 1
        for i in range(max(x - reach, 0), min(x + reach, number.shape[0])):
            for j in range(max(y - reach, 0), min(y + reach, number.shape[1])):
                for k in range(max(z - reach, 0), min(z + reach, number.shape[2])):
                    distance = squared(sub((i + 0.5, j + 0.5, k + 0.5), point))
                    if number[i, j, k] and distance < least:
                        nearest, least = number[i, j, k], distance
    return nearest


@inline
def _corner(number: np.ndarray, point: Vector, axis: int) -> int:
    """The nearest lattice plane that has cells on both sides."""
    return min(max(int(point[axis] + 0.5), 1), number.shape[axis] - 1)
