"""Grids that share a lattice: where they meet, and all of them as one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from unvoxel.blocks.grid import Blocks
from unvoxel.core.joining import shared_palette
from unvoxel.core.limits import MAX_CELLS, check_count, check_grid
from unvoxel.core.transforms import affine

_SLACK = 0.02  # Of a block: how far off a lattice a grid's far corner may lie.
_MOST_MEETING = 5000  # Grids. More are not searched for contacts, as that takes quadratic time.


class Contact(NamedTuple):
    """Two grids whose boxes abut, and whose blocks touch there."""

    grids: tuple[int, int]
    sides: tuple[tuple[int, int], ...]  # Of each, in its own axes: 0 for the low side or 1, and the axis.
    match: float  # The share of the larger end that the other covers.


def merged(grids: Sequence[Blocks]) -> Blocks:
    """On the lattice that they share, in the first one's axes. Where they overlap, the later one shows."""
    first = grids[0]
    if len(grids) == 1:
        return first
    frames = np.rint(np.linalg.inv(first.transform) @ [each.transform for each in grids]).astype(np.int64)
    boxes = _boxes(grids, frames)
    low, shape = boxes.min((0, 1)), np.ptp(boxes, axis=(0, 1))
    check_grid(shape, "Hide some objects, or move them closer together.")
    check_count(sum(each.labels.size for each in grids), 4 * MAX_CELLS, "cells in its parts")
    palette, labels_of = shared_palette([each.palette for each in grids])
    labels, styles = np.zeros(shape, np.uint16), {}
    for grid, frame, corners, rows in zip(grids, frames, boxes - low, labels_of, strict=True):
        box, own = tuple(map(slice, *corners)), _turned(grid.labels, frame)
        np.copyto(labels[box], own if grid.palette is palette else rows[own], where=own > 0)
        for style, marked in (grid.styles | ({} if grid.locked is None else {"blocks": grid.locked})).items():
            if style not in styles:
                styles[style] = np.zeros(shape, bool)
            styles[style][box] |= _turned(marked, frame)
    return Blocks(labels, palette, first.transform @ affine(np.eye(3), low), first.fit, styles=styles)


def upright(blocks: Blocks) -> Blocks:
    """Plain blocks that were turned by quarters or mirrored, indexed along the axes of their space."""
    axes = blocks.transform[:3, :3]
    frame = np.rint(affine(axes / abs(axes).max(), 0)).astype(np.int64)
    to_old = np.linalg.inv(frame) @ affine(np.eye(3), _boxes([blocks], frame[None])[0, 0])
    labels = np.ascontiguousarray(_turned(blocks.labels, frame))
    return replace(blocks, labels=labels, transform=blocks.transform @ to_old)


def contacts(grids: Sequence[Blocks]) -> Iterator[Contact]:
    """Among cropped grids in one space."""
    left = np.arange(len(grids) if len(grids) <= _MOST_MEETING else 0)
    transforms = np.array([each.transform for each in grids])
    lengths = np.array([max(each.labels.shape) for each in grids])
    while len(left) > 1:
        frames = np.linalg.inv(transforms[left[0]]) @ transforms[left]
        misses, whole = abs(frames - np.rint(frames)), np.rint(frames).astype(np.int64)
        is_on = (misses[:, :3, :3].max((1, 2)) * lengths[left] < _SLACK) & (misses.max((1, 2)) < _SLACK)
        is_on &= (abs(whole[:, :3, :3]).sum(1) == 1).all(1)
        is_on[0] = True
        for contact in _contacts_on_lattice([grids[each] for each in left[is_on]], whole[is_on]):
            yield contact._replace(grids=tuple(left[is_on][list(contact.grids)].tolist()))
        left = left[~is_on]


def linked_sets(count: int, links: Sequence[tuple[int, int]]) -> list[list[int]]:
    """The numbers below `count`, in the sets that `links` join."""
    sets = {number: [number] for number in range(count)}
    for one, other in links:
        small, large = sorted((sets[one], sets[other]), key=len)
        if small is not large:
            large += small
            sets |= dict.fromkeys(small, large)
    return [sorted(each) for each in {id(each): each for each in sets.values()}.values()]


def _contacts_on_lattice(grids: Sequence[Blocks], frames: np.ndarray) -> Iterator[Contact]:
    lows, highs = _boxes(grids, frames).swapaxes(0, 1)
    for one, grid in enumerate(grids):
        starts, ends = np.maximum(lows, lows[one]), np.minimum(highs, highs[one])
        abut = (lows == highs[one]) & ((starts < ends).sum(1) == 2)[:, None]
        for other, axis in np.argwhere(abut).tolist():
            layers, facing, sides = [], [], []
            for index, blocks, end in ((one, grid, -1), (other, grids[other], 0)):
                layers.append(np.moveaxis(_turned(blocks.labels, frames[index]), axis, 0)[end] > 0)
                window = np.delete([starts[other], ends[other]] - lows[index], axis, 1)
                facing.append(layers[-1][tuple(map(slice, *window))])
                own = int(abs(frames[index, axis, :3]).argmax())
                sides.append((int((frames[index, axis, own] > 0) == (end < 0)), own))
            if shared := np.count_nonzero(facing[0] & facing[1]):
                yield Contact((one, other), tuple(sides), shared / max(map(np.count_nonzero, layers)))


def _boxes(grids: Sequence[Blocks], frames: np.ndarray) -> np.ndarray:
    """(N, 2, 3) the lows and highs of grids that whole-numbered `frames` (N, 4, 4) place."""
    far = np.einsum("nij,nj->ni", frames[:, :3, :3], [each.labels.shape for each in grids])
    return np.sort(np.stack([0 * far, far], 1), 1) + frames[:, None, :3, 3]


def _turned(grid: np.ndarray, frame: np.ndarray) -> np.ndarray:
    axes = frame[:3, :3]
    return np.flip(grid.transpose(abs(axes).argmax(1)), tuple(np.flatnonzero(axes.sum(1) < 0)))
