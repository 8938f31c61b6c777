"""A signed field stored near the surface only: positive inside, about a distance in blocks."""

from dataclasses import dataclass

import numba
import numpy as np

from unvoxel.shape.lattice import Lattice, corner_blocks

REACH = 1.0  # The field is cut off at this distance.
FIRST_BRICK = 2  # Bricks 0 and 1 stand for all blocks far outside and deep inside.


@dataclass(frozen=True)
class Bricks:
    """Samples at the centres of the fine voxels of every block that is a corner of a mixed cell."""

    index: np.ndarray  # (X, Y, Z) int32, each block's brick
    values: np.ndarray  # (B, f, f, f) float32

    @classmethod
    def near_surface(cls, lattice: Lattice, factor: int) -> "Bricks":
        """Bricks for a lattice, with values yet to be filled in."""
        near = np.zeros_like(lattice.filled)
        near[corner_blocks(lattice.mixed_cells)] = True
        count = FIRST_BRICK + np.count_nonzero(near)
        index = lattice.filled.astype(np.int32)
        index[near] = np.arange(FIRST_BRICK, count)
        values = np.zeros((count, factor, factor, factor), np.float32)
        values[0], values[1] = -REACH, REACH
        return cls(index, values)

    @property
    def factor(self) -> int:
        return self.values.shape[1]

    def patches(self, cells: np.ndarray) -> np.ndarray:
        """(N, 2f, 2f, 2f) the samples of the eight blocks around each of (N, 3) cells."""
        return _gather(self.values, self.index[corner_blocks(cells)])

    def pooled(self, factor: int) -> "Bricks":
        """The same field, averaged down to `factor` samples along a block."""
        size = self.factor // factor
        line = np.eye(factor, dtype=np.float32).repeat(size, 0) / size  # (f, factor)
        pooled = self.values.reshape(len(self.values), -1) @ np.kron(line, np.kron(line, line))
        return Bricks(self.index, pooled.reshape(-1, factor, factor, factor))


class PatchBlend:
    """Blends overlapping patches into bricks, each fading out from its middle so that no seam shows."""

    def __init__(self, index: np.ndarray, count: int, factor: int) -> None:
        self._index = index
        self._totals, self._weights = np.zeros((2, count, factor, factor, factor), np.float32)
        self._fade = fade(2 * factor, 3)

    def add(self, cells: np.ndarray, patches: np.ndarray) -> None:
        """Add (N, 2f, 2f, 2f) patches centred on (N, 3) cells."""
        _scatter(patches, self._fade, self._index[corner_blocks(cells)], self._totals, self._weights)

    def result(self) -> Bricks:
        values = self._totals
        values[FIRST_BRICK:] /= self._weights[FIRST_BRICK:]
        values[0], values[1] = -REACH, REACH
        return Bricks(self._index, values)


def fade(side: int, dimensions: int) -> np.ndarray:
    """Weights over a patch, float32. Those of patches half a side apart sum to 1."""
    line = np.sin((np.arange(side) + 0.5) * np.pi / side) ** 2
    return np.prod(np.meshgrid(*[line] * dimensions), 0).astype(np.float32)


@numba.njit(cache=True, nogil=True)
def _gather(values: np.ndarray, bricks: np.ndarray) -> np.ndarray:
    f = values.shape[1]
    patches = np.empty((len(bricks), 2 * f, 2 * f, 2 * f), np.float32)
    for cell, corner in np.ndindex(bricks.shape):
        brick, x, y, z = bricks[cell, corner], (corner >> 2) * f, (corner >> 1 & 1) * f, (corner & 1) * f
        for i in range(f):
            for j in range(f):
                for k in range(f):
                    patches[cell, x + i, y + j, z + k] = values[brick, i, j, k]
    return patches


@numba.njit(cache=True, nogil=True)
def _scatter(
    patches: np.ndarray, fade: np.ndarray, bricks: np.ndarray, totals: np.ndarray, weights: np.ndarray
) -> None:
    f = totals.shape[1]
    for cell, corner in np.ndindex(bricks.shape):
        brick, x, y, z = bricks[cell, corner], (corner >> 2) * f, (corner >> 1 & 1) * f, (corner & 1) * f
        for i in range(f):
            for j in range(f):
                for k in range(f):
                    weight = fade[x + i, y + j, z + k]
                    totals[brick, i, j, k] += weight * patches[cell, x + i, y + j, z + k]
                    weights[brick, i, j, k] += weight
