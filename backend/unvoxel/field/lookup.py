"""Looking a field up by place, to hand its shape on to another."""

import numpy as np

from unvoxel.core.grids import CORNERS
from unvoxel.field.bounded import Field
from unvoxel.field.lattice import MARGIN

_STEP = 0.4  # Blocks. Slopes are measured over twice this, which evens out the field's ripples.


class FieldLookup:
    """Places are in the grid of the field's blocks."""

    def __init__(self, field: Field) -> None:
        self.values, self._shift = field.values, MARGIN - np.array(field.origin)
        self._filled, self._index = field.lattice.filled, field.lattice.filled.astype(np.int32)
        for number, corner in enumerate(CORNERS - 1):
            self._index[tuple((field.cells + corner).T)] = field.corners[:, number]

    def bricks(self, blocks: np.ndarray) -> np.ndarray:
        """(N,) rows of `values`, for (N, 3) blocks."""
        return self._index.take(self._places(blocks))

    def is_filled(self, blocks: np.ndarray) -> np.ndarray:
        return self._filled.take(self._places(blocks))

    def outward(self, points: np.ndarray) -> np.ndarray:
        """(N, 3) the directions in which the field falls, at `points` (N, 3)."""
        return np.stack([self._at(points - step) - self._at(points + step) for step in _STEP * np.eye(3)], 1)

    def _places(self, blocks: np.ndarray) -> np.ndarray:
        return np.ravel_multi_index(tuple((blocks + self._shift).T), self._index.shape, "clip")

    def _at(self, points: np.ndarray) -> np.ndarray:
        factor, total = self.values.shape[1], np.zeros(len(points))
        first, shares = np.divmod(points * factor - 0.5, 1)
        for corner in CORNERS:
            blocks, samples = np.divmod(first.astype(np.int64) + corner, factor)
            weights = np.where(corner, shares, 1 - shares).prod(1)
            total += weights * self.values[(self.bricks(blocks), *samples.T)]
        return total
