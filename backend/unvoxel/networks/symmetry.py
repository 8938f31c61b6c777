"""Turning windows to one standard pose, so that a plain network respects the grid's symmetries exactly.

A window is a row of int8 values, each at a fixed offset from a lattice corner. Of its mirrored and turned
copies (8 in a map, 48 in a grid) the network only ever sees one. That makes symmetric models give symmetric
results at the cost of one evaluation, and spares training from learning each pose anew.
"""

from collections.abc import Callable, Sequence
from itertools import permutations, product

import numba
import numpy as np


def centred_offsets(side: int, dimensions: int) -> np.ndarray:
    """(side ** dimensions, dimensions) int: the cells around a corner in C order, in half cells."""
    return np.array(list(product(range(1 - side, side, 2), repeat=dimensions)))


class Symmetry:
    """How a window and the patch predicted from it change under each symmetry."""

    def __init__(self, inputs: Sequence[np.ndarray], outputs: Sequence[np.ndarray]) -> None:
        """Each channel is its (n, D) offsets. The first input channel decides the pose where it can."""
        dimensions = inputs[0].shape[1]
        poses = np.array(
            [
                np.eye(dimensions, dtype=int)[list(order)] * signs
                for order in permutations(range(dimensions))
                for signs in product((1, -1), repeat=dimensions)
            ]
        )  # (G, D, D)
        self._input_order = _orders(inputs, poses)
        self._output_order = _orders(outputs, poses)
        # The pose that leans furthest along (1, 2, 3) wins, so similar windows get the same pose.
        nearness = np.round(1000 * np.exp(-(inputs[0] ** 2).sum(1) / 18)).astype(np.int32)
        self._moments = np.ascontiguousarray(inputs[0].T * nearness, np.int32)  # (D, n)
        self._leanings = poses @ np.arange(1, dimensions + 1)  # (G, D)

    def standardise(self, windows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(N, F) int8 windows in their standard pose, and (N,) the pose that gave each."""
        return _standardise(windows, self._input_order, self._moments, self._leanings)

    def pose_patches(self, patches: np.ndarray, poses: np.ndarray) -> np.ndarray:
        """(N, P) patches turned as their windows were."""
        return np.take_along_axis(patches, self._output_order[poses], 1)

    def predict(self, network: Callable[[np.ndarray], np.ndarray], windows: np.ndarray) -> np.ndarray:
        """(N, P) float32 patches for (N, F) windows. Windows that are alike are evaluated once."""
        standard, poses = self.standardise(windows)
        distinct, which = _distinct(standard)
        patches = network(distinct)
        _symmetrise(patches, distinct, self._input_order, self._output_order)
        return _restore(patches, which, poses, self._output_order)


def _orders(channels: Sequence[np.ndarray], poses: np.ndarray) -> np.ndarray:
    """(G, F) uint16: entry i of a row in pose g is entry [g, i] of the original."""
    digits = 64 ** np.arange(poses.shape[1])[::-1]  # Offsets in C order have rising codes.
    orders, start = [], 0
    for offsets in channels:
        orders.append(start + np.searchsorted(offsets @ digits, offsets @ poses.transpose(0, 2, 1) @ digits))
        start += len(offsets)
    return np.concatenate(orders, 1).astype(np.uint16)


@numba.njit(cache=True, nogil=True)
def _standardise(
    windows: np.ndarray, order: np.ndarray, moments: np.ndarray, leanings: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    standard, poses = np.empty_like(windows), np.empty(len(windows), np.int64)
    leaning = np.empty(len(order), np.int64)
    for row in range(len(windows)):
        window = windows[row]
        leaning[:] = 0
        for axis in range(len(moments)):
            moment = 0
            for i in range(moments.shape[1]):
                moment += moments[axis, i] * window[i]
            for pose in range(len(order)):
                leaning[pose] += leanings[pose, axis] * moment
        best = int(leaning.argmax())
        for pose in range(best + 1, len(order)):
            if leaning[pose] == leaning[best] and _compare(window, order[pose], order[best]) > 0:
                best = pose
        poses[row] = best
        for i in range(len(window)):
            standard[row, i] = window[order[best, i]]
    return standard, poses


@numba.njit(cache=True, nogil=True)
def _distinct(windows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Move the distinct rows to the front. Returns them, and (N,) which of them each row was."""
    weights = (np.arange(1, windows.shape[1] + 1) ** 3 * 2654435761 >> 16).astype(np.int16)
    table, which = np.full(2 * len(windows) + 1, -1), np.empty(len(windows), np.int64)
    count = 0
    for row in range(len(windows)):
        code = 0
        for i in range(len(weights)):
            code += weights[i] * windows[row, i]
        slot = code % len(table)
        while table[slot] >= 0 and not np.array_equal(windows[table[slot]], windows[row]):
            slot = (slot + 1) % len(table)
        if table[slot] < 0:
            table[slot] = count
            for i in range(len(weights)):
                windows[count, i] = windows[row, i]
            count += 1
        which[row] = table[slot]
    return windows[:count], which


@numba.njit(cache=True, inline="always")
def _compare(window: np.ndarray, one: np.ndarray, other: np.ndarray) -> int:
    """Which of two poses of a window sorts later: positive for `one`, 0 if they are equal."""
    difference = 0
    for i in range(len(window)):
        difference = window[one[i]] - window[other[i]]
        if difference:
            break
    return difference


@numba.njit(cache=True, nogil=True)
def _symmetrise(
    patches: np.ndarray, windows: np.ndarray, input_order: np.ndarray, output_order: np.ndarray
) -> None:
    """Average each patch over the poses that leave its window as it is."""
    original = np.empty(patches.shape[1], np.float32)
    for row in range(len(windows)):
        count = 1
        for pose in range(1, len(input_order)):
            if _compare(windows[row], input_order[pose], input_order[0]) == 0:
                for i in range(len(original) if count == 1 else 0):
                    original[i] = patches[row, i]
                for i in range(len(original)):
                    patches[row, i] += original[output_order[pose, i]]
                count += 1
        for i in range(len(original) if count > 1 else 0):
            patches[row, i] /= count


@numba.njit(cache=True, nogil=True)
def _restore(patches: np.ndarray, which: np.ndarray, poses: np.ndarray, order: np.ndarray) -> np.ndarray:
    restored = np.empty((len(which), patches.shape[1]), np.float32)
    for row in range(len(which)):
        patch, target, places = patches[which[row]], restored[row], order[poses[row]]
        for i in range(len(patch)):
            target[places[i]] = patch[i]
    return restored
