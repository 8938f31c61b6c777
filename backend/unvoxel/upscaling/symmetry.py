"""Turning windows to one standard pose, so that a plain network respects the grid's symmetries exactly.

A window is a row of int8 values, each at a fixed offset from a lattice corner. Of its mirrored and turned
copies (8 in a map, 48 in a grid) the network only ever sees one. That makes symmetric models give symmetric
results at the cost of one evaluation, and spares training from learning each pose anew.

The standard pose leans furthest along (1, 2, 3), so that similar windows get the same one. Of poses that lean
equally, it is the one whose window sorts last. A patch is averaged over all poses that give that window.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import permutations, product

import numpy as np
import torch
from torch import Tensor

from unvoxel.field.on_device import Table, batches, device_batches, download, upload
from unvoxel.upscaling import symmetry_kernels as kernels

Network = Callable[[Tensor], Tensor]  # From (N, F) int8 windows to (N, P) float32 patches.
_WINDOWS_AT_ONCE = 1 << 13


def centred_offsets(side: int, dimensions: int) -> np.ndarray:
    """(side ** dimensions, dimensions) int: the cells around a corner in C order, in half cells."""
    return np.array(list(product(range(1 - side, side, 2), repeat=dimensions)))


class Symmetry:
    """How a window and the patch predicted from it change under each symmetry."""

    def __init__(
        self, inputs: Sequence[np.ndarray], outputs: Sequence[np.ndarray], listed: np.ndarray
    ) -> None:
        """Each channel is its (n, D) offsets. The first input channel decides how a window leans.

        `listed` holds the places in a patch, in the order and shape that `predict` is to give them in.
        """
        dimensions = inputs[0].shape[1]
        poses = np.array(
            [
                np.eye(dimensions, dtype=int)[list(order)] * signs
                for order in permutations(range(dimensions))
                for signs in product((1, -1), repeat=dimensions)
            ]
        )  # (G, D, D)
        self._input_order, self._output_order = _orders(inputs, poses), _orders(outputs, poses)
        self._restoring = np.argsort(self._output_order, 1).take(listed.ravel(), 1).astype(np.uint16)
        self._shape = listed.shape
        nearness = np.round(1000 * np.exp(-(inputs[0] ** 2).sum(1) / 18))
        moments = np.ascontiguousarray(inputs[0].T * nearness, np.int16)  # (D, n)
        leanings = poses @ np.arange(1, dimensions + 1)  # (G, D)
        self._posing = self._input_order, moments, leanings
        # Leanings are whole numbers below 2 ** 24, so float32 sums them exactly.
        self._tables = [
            Table((leanings @ moments).T.astype(np.float32)),
            *(Table(order.astype(np.int64)) for order in (self._input_order, self._restoring)),
            Table(np.arange(self._input_order.shape[1], 0, -1, dtype=np.int16)),
        ]

    def standardise(self, windows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(N, F) int8 windows in their standard pose, and (N,) the pose that gave each."""
        standard = windows.copy()
        return standard, kernels.standardise(standard, *self._posing)

    def pose_patches(self, patches: np.ndarray, poses: np.ndarray) -> np.ndarray:
        """(N, P) patches turned as their windows were."""
        return np.take_along_axis(patches, self._output_order[poses], 1)

    def predict(
        self, network: Network, windows_of: Callable[[slice], Tensor], count: int
    ) -> Iterator[tuple[slice, Tensor]]:
        """For `count` windows, which are made and used up in batches: runs of them, and their patches."""
        for batch in batches(count, _WINDOWS_AT_ONCE):
            windows, start = windows_of(batch), batch.start
            twin = self._by_kernels if windows.is_cpu else self._by_torch
            for patches in twin(network, windows):
                yield slice(start, start + len(patches)), patches.view(-1, *self._shape)
                start += len(patches)

    def _by_kernels(self, network: Network, windows: Tensor) -> Iterator[Tensor]:
        """Evaluates windows that are alike once. On a CPU, a field takes twice as long by the twin below."""
        rows, device = windows.numpy(), windows.device
        # Flat walls repeat their windows, and are the slowest to pose, as many poses tie.
        count, copies = kernels.distinct(rows)
        poses = kernels.standardise(rows[:count], *self._posing)[copies]
        count, which = kernels.distinct(rows[:count])
        which = which[copies]
        patches = np.empty((count, self._output_order.shape[1]), np.float32)
        for run in device_batches(count, device):
            patches[run] = network(windows[run]).numpy()
            kernels.symmetrise(patches[run], rows[run], self._output_order, *self._posing)
        for run in device_batches(len(rows), device):
            yield torch.from_numpy(kernels.restore(patches, which[run], poses[run], self._restoring))

    def _by_torch(self, network: Network, windows: Tensor) -> Iterator[Tensor]:
        """The same patches, with one read from the device."""
        leanings, posing, restoring, countdown = (table.on(windows.device) for table in self._tables)
        leaning = windows[:, : len(leanings)].float() @ leanings
        rounds = _rounds(download(leaning == leaning.amax(1, keepdim=True)), windows.device)
        posed = [windows[rows].gather(1, posing[poses]) for rows, poses in rounds]
        standard = posed[0].clone()
        for (rows, _), rival in zip(rounds[1:], posed[1:], strict=True):
            best = standard[rows]
            # Counting down, the first entry that differs outweighs all others.
            sorts_later = ((rival > best) * countdown).amax(1) > ((rival < best) * countdown).amax(1)
            standard[rows] = torch.where(sorts_later[:, None], rival, best)
        patches = network(standard)
        totals, counts = torch.zeros_like(patches), patches.new_zeros(len(patches), 1)
        for (rows, poses), rival in zip(rounds, posed, strict=True):
            same = (rival == standard[rows]).all(1, keepdim=True).float()
            totals.index_add_(0, rows, patches[rows].gather(1, restoring[poses]) * same)
            counts.index_add_(0, rows, same)
        yield totals / counts


def _rounds(leading: np.ndarray, device: torch.device) -> tuple[Tensor, ...]:
    """From (N, G) bool leading poses, (2, n) rows and poses: every window's first, then all seconds, ..."""
    rows, poses = np.nonzero(leading)
    ranks = np.arange(len(rows)) - np.searchsorted(rows, rows)
    pairs = np.stack([rows, poses])[:, np.argsort(ranks, kind="stable")]
    return upload(pairs, device).split(np.bincount(ranks).tolist(), 1)


def _orders(channels: Sequence[np.ndarray], poses: np.ndarray) -> np.ndarray:
    """(G, F) uint16: entry i of a row in pose g is entry [g, i] of the original."""
    digits = 64 ** np.arange(poses.shape[1])[::-1]  # Offsets in C order have rising codes.
    orders, start = [], 0
    for offsets in channels:
        orders.append(start + np.searchsorted(offsets @ digits, offsets @ poses.transpose(0, 2, 1) @ digits))
        start += len(offsets)
    return np.concatenate(orders, 1).astype(np.uint16)
