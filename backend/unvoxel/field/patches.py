"""Blending overlapping patches, each fading out from its middle so that no seam shows.

A patch covers the 2 x 2 pixels or 2 x 2 x 2 blocks around a corner. *By corner*, it lists them one by one.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
import torch
from torch import Tensor

from unvoxel.field.bricks import Bricks, Layout
from unvoxel.field.on_device import Table, device_batches, upload


class PatchBlend:
    """Blends the patches of a layout's mixed cells into bricks."""

    def __init__(self, layout: Layout, factor: int, device: torch.device) -> None:
        self._layout, self._corners = layout, layout.corners.on(device)
        self._fade = corner_fade(factor, 3).on(device)
        self._totals = torch.zeros(layout.count, factor, factor, factor, device=device)

    def add(self, cells: slice, patches: Tensor) -> None:
        """Use up the (n, 8, f ** 3) patches, by corner, of some of the cells."""
        add_to_rows(self._totals.flatten(1), self._corners[cells], patches.mul_(self._fade))

    def result(self) -> Bricks:
        """The field, once every cell has been added."""
        covered = self._totals.new_zeros(len(self._totals), 8).scatter_(0, self._corners, 1.0)
        for batch in device_batches(len(covered), covered.device):
            self._totals[batch].flatten(1).div_(covered[batch] @ self._fade)
        return Bricks(self._layout, self._totals).reset_far()


def blended(layout: Layout, predict: Callable[[slice], Tensor], factor: int, device: torch.device) -> Bricks:
    """The field of the (n, (2 f) ** 3) patches that are predicted for each run of the mixed cells."""
    blend, order = PatchBlend(layout, factor, device), upload(by_corner(factor, 3).ravel(), device)
    for run in device_batches(len(layout.lattice.mixed_cells), device):
        patches = predict(run)
        blend.add(run, patches.gather(1, order.expand_as(patches)).view(-1, 8, factor**3))
    return blend.result()


def add_to_rows(totals: Tensor, rows: Tensor, parts: Tensor) -> None:
    """Add (n, K, C) parts to the (n, K) rows of (R, C) totals.

    No column of `rows` may name a row that matters twice. Then a GPU's threads never meet, and sums always
    round the same way.
    """
    for column, part in zip(rows.T.contiguous(), parts.transpose(0, 1).contiguous(), strict=True):
        totals.index_add_(0, column, part)


def by_corner(factor: int, dimensions: int) -> np.ndarray:
    """(2 ** D, f ** D): where in a flattened patch the samples of each of its blocks are."""
    places = np.arange((2 * factor) ** dimensions).reshape((2, factor) * dimensions)
    halves = range(0, 2 * dimensions, 2)
    return places.transpose(*halves, *(axis + 1 for axis in halves)).reshape(2**dimensions, -1)


def fade(side: int, dimensions: int) -> np.ndarray:
    """Weights over a patch, float32. Those of patches half a side apart sum to 1."""
    line = np.sin((np.arange(side) + 0.5) * np.pi / side) ** 2
    return np.prod(np.meshgrid(*[line] * dimensions), 0).astype(np.float32)


@cache
def corner_fade(factor: int, dimensions: int) -> Table:
    """(2 ** D, f ** D) the fade, by corner."""
    return Table(fade(2 * factor, dimensions).take(by_corner(factor, dimensions)))
