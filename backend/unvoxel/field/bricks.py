"""A signed field stored near the surface only: positive inside, about a distance in blocks."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from torch import Tensor

from unvoxel.core.grids import CORNERS, flat_places
from unvoxel.field.lattice import Lattice
from unvoxel.field.on_device import Table

REACH = 1.0  # The field is cut off at this distance.
FIRST_BRICK = 2  # Bricks 0 and 1 stand for all blocks far outside and deep inside.


class Layout:
    """Where a field is stored: a brick for every block that is a corner of a mixed cell."""

    def __init__(self, lattice: Lattice) -> None:
        self.lattice, shape = lattice, lattice.labels.shape
        corners = flat_places(lattice.mixed_cells, CORNERS - 1, shape)
        # Memory that is never written costs nothing, so the far blocks are left at 0.
        self._index, numbers = np.zeros(shape, np.int32), np.arange(corners.size).reshape(corners.shape)
        self._index.put(corners, numbers)
        places = corners[self._index.take(corners) == numbers]  # Each block once
        self._index.put(places, FIRST_BRICK + np.arange(len(places)))
        self.count = FIRST_BRICK + len(places)
        self.blocks = np.stack(np.unravel_index(places, shape), 1)  # (B - FIRST_BRICK, 3) each brick's block
        self.filled = lattice.filled.take(places)  # (B - FIRST_BRICK,) bool
        self.corners = Table(self._index.take(corners).astype(np.int64))  # (N, 8) each mixed cell's bricks

    def bricks_near(self, blocks: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """(N, K) int64: the bricks at (K, 3) offsets from (N, 3) blocks."""
        places = flat_places(blocks, offsets, self._index.shape)
        return np.maximum(self._index.take(places), self.lattice.filled.take(places), dtype=np.int64)


@dataclass(frozen=True)
class Bricks:
    """Samples at the centres of the fine voxels of the layout's blocks, on any device."""

    layout: Layout
    values: Tensor  # (B, f, f, f) float32

    @property
    def factor(self) -> int:
        return self.values.shape[1]

    @property
    def device(self) -> torch.device:
        return self.values.device

    def reset_far(self) -> "Bricks":
        """Give the two bricks that stand for all far blocks their values."""
        self.values[0].fill_(-REACH)
        self.values[1].fill_(REACH)
        return self

    def pooled(self, factor: int) -> "Bricks":
        """The same field, averaged down to `factor` samples along a block."""
        pooled = self.values.flatten(1) @ _pooling(self.factor, factor).on(self.device)
        return Bricks(self.layout, pooled.view(-1, factor, factor, factor))


@cache
def _pooling(fine: int, coarse: int) -> Table:
    """(fine ** 3, coarse ** 3) float32."""
    line = np.eye(coarse, dtype=np.float32).repeat(fine // coarse, 0) * coarse / fine
    return Table(np.kron(line, np.kron(line, line)))
