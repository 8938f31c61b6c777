"""Turning windows to one standard pose, so that a plain network respects the grid's symmetries exactly.

A window is a row of int8 values, each at a fixed offset from a lattice corner. Of its mirrored and turned
copies (8 in a map, 48 in a grid) the network only ever sees one. That makes symmetric models give symmetric
results at the cost of one evaluation, and spares training from learning each pose anew.

The standard pose leans furthest along (1, 2, 3), so that similar windows get the same one. Of poses that lean
equally, it is the one whose window sorts last. A patch is averaged over all poses that give that window.
"""

from collections.abc import Callable, Sequence
from itertools import permutations, product

import numpy as np
import torch
from torch import Tensor

from unvoxel.core.kernels import compiled, inline
from unvoxel.field.on_device import upload


def centred_offsets(side: int, dimensions: int) -> np.ndarray:
    """(side ** dimensions, dimensions) int: the cells around a corner in C order, in half cells."""
    return np.array(list(product(range(1 - side, side, 2), repeat=dimensions)))


class Symmetry:
    """How a window and the patch predicted from it change under each symmetry."""

    def __init__(self, inputs: Sequence[np.ndarray], outputs: Sequence[np.ndarray]) -> None:
        """Each channel is its (n, D) offsets. The first input channel decides how a window leans."""
        dimensions = inputs[0].shape[1]
        poses = np.array(
            [
                np.eye(dimensions, dtype=int)[list(order)] * signs
                for order in permutations(range(dimensions))
                for signs in product((1, -1), repeat=dimensions)
            ]
        )  # (G, D, D)
        self._input_order, self._output_order = _orders(inputs, poses), _orders(outputs, poses)
        self._restoring = np.argsort(self._output_order, 1)
        nearness = np.round(1000 * np.exp(-(inputs[0] ** 2).sum(1) / 18))
        self._moments = np.ascontiguousarray(inputs[0].T * nearness, np.int16)  # (D, n)
        self._leanings = poses @ np.arange(1, dimensions + 1)  # (G, D)

    def standardise(self, windows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(N, F) int8 windows in their standard pose, and (N, G) bool the poses that give it."""
        return _standardise(windows, self._input_order, self._moments, self._leanings)

    def pose_patches(self, patches: np.ndarray, poses: np.ndarray) -> np.ndarray:
        """(N, P) patches turned as their windows were."""
        return np.take_along_axis(patches, self._output_order[poses.argmax(1)], 1)

    def predict(
        self, network: Callable[[Tensor], Tensor], windows: np.ndarray, device: torch.device
    ) -> Tensor:
        """(N, P) float32 patches for (N, F) int8 windows."""
        standard, poses = self.standardise(windows)
        patches = network(upload(standard, device)) / upload(poses.sum(1, np.float32)[:, None], device)
        totals = torch.zeros_like(patches)
        for restoring, posed in zip(upload(self._restoring, device), poses.T, strict=True):
            rows = upload(np.flatnonzero(posed), device)
            totals.index_add_(
                0, rows, patches.index_select(0, rows).gather(1, restoring.expand(len(rows), -1))
            )
        return totals


@compiled
def _standardise(
    windows: np.ndarray, order: np.ndarray, moments: np.ndarray, leanings: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    standard, poses = np.empty_like(windows), np.zeros((len(windows), len(order)), np.bool_)
    leaning = np.empty(len(order), np.int64)
    for row, window in enumerate(windows):
        leaning[:] = 0
        for axis, weights in enumerate(moments):
            moment = 0
            for i in range(len(weights)):
                moment += weights[i] * window[i]
            for pose in range(len(order)):
                leaning[pose] += leanings[pose, axis] * moment
        best = int(leaning.argmax())
        poses[row, best] = True
        for pose in range(best + 1, len(order)):
            ahead = _compare(window, order[pose], order[best]) if leaning[pose] == leaning[best] else -1
            if ahead > 0:
                best, poses[row] = pose, False
            poses[row, pose] = ahead >= 0
        for i, place in enumerate(order[best]):
            standard[row, i] = window[place]
    return standard, poses


@inline
def _compare(window: np.ndarray, one: np.ndarray, other: np.ndarray) -> int:
    """Which of two poses of a window sorts later: positive for `one`, 0 if they are equal."""
    for i in range(len(window)):
        if window[one[i]] != window[other[i]]:
            return window[one[i]] - window[other[i]]
    return 0


def _orders(channels: Sequence[np.ndarray], poses: np.ndarray) -> np.ndarray:
    """(G, F) uint16: entry i of a row in pose g is entry [g, i] of the original."""
    digits = 64 ** np.arange(poses.shape[1])[::-1]  # Offsets in C order have rising codes.
    orders, start = [], 0
    for offsets in channels:
        orders.append(start + np.searchsorted(offsets @ digits, offsets @ poses.transpose(0, 2, 1) @ digits))
        start += len(offsets)
    return np.concatenate(orders, 1).astype(np.uint16)
