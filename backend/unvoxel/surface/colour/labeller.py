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
from unvoxel.surface.colour.borders import (
    DIRECTIONS,
    MARGIN,
    Borders,
    Skin,
    exposed_labels,
    faces_at_ends,
    skin_of,
    trace_borders,
)
from unvoxel.surface.colour.curves import Curves, fit_curves

Labeller = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""From points (N, 3) float32 of a surface, and its normals there (N, 3) float32, to labels (N,) uint16."""

# In blocks. An `inside` surface lies deep enough to be nearest the far side of a wall, so it looks outwards.
LIFT = {"keep": 0.0, "inside": 0.5}
_BEVEL = 0.08  # How far from a block's face the surface can be where it keeps its shape.
# Added to a block's squared distance if it has no exposed face on the surface's side, as under a thin roof,
# or if it is locked and the surface is not its own.
_HIDDEN, _APART = 1.0, 4.0
_IN_VIEW = 0.25  # The least cosine between the normals of the surface and of a face on its side.
_ALONG = 0.9  # The least for a face that the surface runs along.
_LOCKED = 1 << 6  # Among a block's flags. The lower bits mark its exposed faces, by row of DIRECTIONS.
# Tops reach down slopes of 56 degrees, as grass does. No two sides tie, or a bevel would be speckled.
_FACING = (DIRECTIONS * [1, 1.15, 1] * [[1], [1], [1.5], [1], [1], [0.85]]).astype(np.float32)
_THREAD_POINTS = 3000  # The fewest that are worth a thread.


class Colouring(NamedTuple):
    number: np.ndarray  # (X, Y, Z) int32 with MARGIN all round: 1 to B for exposed blocks, else 0
    block_labels: np.ndarray  # (B + 1,) uint16
    flags: np.ndarray  # (B + 1,) uint8
    starts: np.ndarray  # (B + 2,), where each block's part of `touching` begins
    touching: np.ndarray  # (N,), the border edges that touch each block, grouped by label
    centres: np.ndarray  # (B + 1, 3) float32
    touched: np.ndarray  # (N,) uint8, a bit for each of the block's faces that the edge touches
    edge_labels: np.ndarray  # (E,) uint16
    in_crease: np.ndarray  # (E,) bool
    curves: Curves
    lift: float


def labeller_for(blocks: Blocks) -> tuple[np.ndarray, Labeller]:
    """The labels of the exposed sides, in order, and the function that says where each shows."""
    if blocks.sides is None:
        return _block_labeller(blocks)
    grids = [blocks.labels_from(side) for side in range(6)]
    found = {id(grid): grid for grid in grids}
    made = {key: _block_labeller(replace(blocks, labels=grid)) for key, grid in found.items()}
    shown = np.unique(np.concatenate([labels for labels, _ in made.values()]))
    return shown, partial(_labels_by_side, [made[id(grid)][1] for grid in grids])


def _labels_by_side(labellers: list[Labeller], points: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """The surface shows the side of the blocks that it faces most."""
    sides, labels = (normals @ _FACING.T).argmax(1), np.empty(len(points), np.uint16)
    for side, labeller in enumerate(labellers):
        chosen = np.flatnonzero(sides == side)
        labels[chosen] = labeller(points[chosen], normals[chosen])
    return labels


def _block_labeller(blocks: Blocks) -> tuple[np.ndarray, Labeller]:
    """As `labeller_for`, with one label a block."""
    exposed = exposed_labels(blocks.labels)
    if blocks.locked is not None:  # A smooth part may draw back from a locked block that it covered.
        np.maximum(exposed, exposed_labels(blocks.labels * blocks.locked), out=exposed)
    shown = np.unique(exposed[exposed > 0])
    if len(shown) == 1:
        return plain_labeller(shown[0])
    return shown, partial(_labels_of, _colouring_of(blocks, exposed))


def plain_labeller(label: int) -> tuple[np.ndarray, Labeller]:
    """As `labeller_for`, with one label all over."""
    return np.array([label], np.uint16), lambda points, normals: np.full(len(points), label, np.uint16)


def _colouring_of(blocks: Blocks, exposed: np.ndarray) -> Colouring:
    skin, cells = skin_of(blocks.labels, exposed), np.flatnonzero(exposed)
    number, flags = np.zeros(exposed.shape, np.int32), np.zeros(len(cells) + 1, np.uint8)
    number.ravel()[cells] = np.arange(1, len(cells) + 1)
    owners = number[tuple(skin.cells.T)]  # (Q,), of the faces
    np.bitwise_or.at(flags, owners, (1 << skin.facing).astype(np.uint8))
    if blocks.locked is not None:
        locked = np.pad(blocks.locked, MARGIN)
        bare = ~locked.take(cells[:, None] + DIRECTIONS @ flat_strides(locked.shape))  # (B, 6)
        flags[1:] = np.where(locked.take(cells), bare @ (1 << np.arange(6)) | _LOCKED, flags[1:])
    borders = trace_borders(skin)
    # A locked block shows on its own faces and nowhere else, so its borders are no curves.
    is_curved = (flags[number[tuple(borders.inner.T)]] | flags[number[tuple(borders.outer.T)]]) < _LOCKED
    block, edge, touched = _contacts(skin, borders, owners, np.flatnonzero(is_curved))
    return Colouring(
        number=number,
        block_labels=np.insert(exposed.ravel()[cells], 0, 0),
        flags=flags,
        starts=np.insert(np.bincount(block, minlength=len(cells) + 1).cumsum(), 0, 0),
        touching=edge,
        touched=touched,
        centres=np.stack(np.unravel_index(np.append(0, cells), number.shape), 1) + np.float32(0.5),
        in_crease=abs(borders.inner - borders.outer).sum(1) > 1,
        edge_labels=borders.labels,
        curves=fit_curves(borders, is_curved),
        lift=LIFT[blocks.fit],
    )


def _contacts(skin: Skin, borders: Borders, owners: np.ndarray, edges: np.ndarray) -> tuple[np.ndarray, ...]:
    """(N,) blocks, which of `edges` touch them, and the bits of the faces touched; by block, then by label.

    Faces touch along the skin, so a border on one side of a thin wall touches none on the other.
    """
    edges = edges[np.argsort(borders.labels[edges], kind="stable")]
    faces = faces_at_ends(skin, borders.half_edges[edges])  # (E, 12)
    keys = owners[faces].astype(np.int64) * len(edges) + np.arange(len(edges))[:, None]
    marked = np.sort((keys << 3 | skin.facing[faces]).ravel())
    firsts = np.flatnonzero(np.diff(marked >> 3, prepend=-1))
    block, edge = np.divmod(marked[firsts] >> 3, len(edges))
    return block, edges[edge], np.bitwise_or.reduceat(1 << (marked & 7), firsts).astype(np.uint8)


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
    point, normal = add(point, (float(MARGIN), float(MARGIN), float(MARGIN))), unit(normal)
    view = 0
    for axis in range(3):
        view |= (normal[axis] > _IN_VIEW) << axis | (normal[axis] < -_IN_VIEW) << axis + 3
    block = _nearest_block(colouring, point, add(point, scaled(normal, colouring.lift)), view)
    best, deepest, own_is_bordered = colouring.block_labels[block], -np.inf, False
    if colouring.flags[block] & _LOCKED:
        return best
    # Where a block's face was left as it is, so was the crease beside it, and the colour beyond stays there.
    is_bare = _on_face(sub(point, row(colouring.centres, block)), normal)
    at, end = colouring.starts[block], colouring.starts[block + 1]
    while at < end:
        label, nearest, share, least = colouring.edge_labels[colouring.touching[at]], 0, 0.0, np.inf
        while at < end and colouring.edge_labels[colouring.touching[at]] == label:
            if colouring.touched[at] & view and not (is_bare and colouring.in_crease[colouring.touching[at]]):
                distance, along = _approach(colouring.curves, colouring.touching[at], point)
                if distance < least:
                    nearest, share, least = colouring.touching[at], along, distance
            at += 1
        if least < np.inf:
            depth = _depth(colouring.curves, nearest, whole(share > 0.5), point)
            own_is_bordered |= label == colouring.block_labels[block]
            if depth > deepest:
                best, deepest = label, depth
    return best if own_is_bordered else colouring.block_labels[block]


@inline
def _on_face(offset: Vector, normal: Vector) -> bool:
    """Whether the surface at this offset from a block's centre lies along one of the block's faces."""
    along = False
    for axis in range(3):
        along |= abs(normal[axis]) > _ALONG and abs(offset[axis] * np.sign(normal[axis]) - 0.5) < _BEVEL
    return along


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
def _nearest_block(colouring: Colouring, point: Vector, lifted: Vector, view: int) -> int:
    """Search ever wider boxes of cells, until nothing outside the box could be nearer."""
    number = colouring.number
    x, y, z = _corner(number, lifted, 0), _corner(number, lifted, 1), _corner(number, lifted, 2)
    off_corner = max(abs(lifted[0] - x), abs(lifted[1] - y), abs(lifted[2] - z))
    nearest, least, reach = 0, np.inf, 1
    for corner in range(8):  # The first box nearly always settles it, so it is spelt out for speed.
        i, j, k = x - 1 + (corner >> 2), y - 1 + (corner >> 1 & 1), z - 1 + (corner & 1)
        block = whole(number[np.uint64(i), np.uint64(j), np.uint64(k)])
        distance = _remoteness(colouring.flags[block], (i + 0.5, j + 0.5, k + 0.5), point, lifted, view)
        nearer = (block != 0) & (distance < least)
        nearest, least = block if nearer else nearest, distance if nearer else least
    while least > (reach + 0.5 - off_corner) ** 2:
        reach += 1
        for i in range(max(x - reach, 0), min(x + reach, number.shape[0])):
            for j in range(max(y - reach, 0), min(y + reach, number.shape[1])):
                for k in range(max(z - reach, 0), min(z + reach, number.shape[2])):
                    block = whole(number[i, j, k])
                    if block:
                        centre = (i + 0.5, j + 0.5, k + 0.5)
                        distance = _remoteness(colouring.flags[block], centre, point, lifted, view)
                        if distance < least:
                            nearest, least = block, distance
    return nearest


@inline
def _remoteness(flags: int, centre: Vector, point: Vector, lifted: Vector, view: int) -> float:
    """A block's squared distance, and more if it is unlikely to be what the surface there stands for."""
    hidden = _HIDDEN * (flags & view == 0)
    if flags & _LOCKED:
        x, y, z = sub(centre, point)
        return x * x + y * y + z * z + hidden + _APART * (max(abs(x), abs(y), abs(z)) > 0.5 + _BEVEL)
    return squared(sub(centre, lifted)) + hidden


@inline
def _corner(number: np.ndarray, point: Vector, axis: int) -> int:
    """The nearest lattice plane that has cells on both sides."""
    return min(max(int(point[axis] + 0.5), 1), number.shape[axis] - 1)
