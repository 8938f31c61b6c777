"""The final field: bricks, interpolated smoothly and bounded cell by cell."""

from dataclasses import dataclass

import numba
import numpy as np
from scipy import ndimage

from unvoxel.shape import bounds
from unvoxel.shape.bricks import FIRST_BRICK, Bricks
from unvoxel.shape.joints import DIAGONALS, joints
from unvoxel.shape.lattice import Lattice, batches, cell_cases
from unvoxel.shape.odm import enlarge

_JUST_OUTSIDE = -1e-12  # Draws the surface right up to a sample that lies past a cut.
_SAMPLES_AT_ONCE = 1 << 18  # Few enough to stay in the processor's cache.


@dataclass(frozen=True)
class Field:
    """A shape that can be sampled at any resolution. Its surface lies within `cells`."""

    lattice: Lattice
    bricks: Bricks
    cells: np.ndarray  # (N, 3)
    cases: np.ndarray  # (N, 4) uint8: blocks the shape may enter, must fill; centres that are inside, outside
    joints: np.ndarray  # (N, 16) bool, the diagonals that are inside
    box: np.ndarray  # (2, 3) the shape is cut flat at these lows and highs; infinite where it is not

    @classmethod
    def bounded(cls, lattice: Lattice, bricks: Bricks, locked: np.ndarray | None, box: np.ndarray) -> "Field":
        """Bind bricks to the promises of the lattice's fit. `locked` (X, Y, Z) blocks stay blocky."""
        filled = lattice.filled
        if lattice.fit == "keep":
            cells, inside, allowed, joined = lattice.mixed_cells, lattice.cases, None, joints(lattice)
        else:
            deep = filled & (bricks.index < FIRST_BRICK) & ndimage.minimum_filter(filled, 3)
            inside, allowed = cell_cases(deep), lattice.cases
            cells = np.argwhere((allowed != 0) & (inside != 255))
            joined = np.zeros((len(cells), len(DIAGONALS)), bool)
        at = tuple(cells.T)
        cases = np.zeros((len(cells), 4), np.uint8)
        cases[:, 0] = 255 if allowed is None else allowed[at]
        cases[:, 2], cases[:, 3] = inside[at], ~lattice.cases[at]
        if locked is not None:
            # The air around locked blocks stays clear, except where a smooth block needs it.
            clear = ndimage.maximum_filter(locked, 3) & ~ndimage.maximum_filter(filled & ~locked, 3) & ~filled
            cases[:, 0] &= ~cell_cases(clear)[at]
            cases[:, 1] = cell_cases(locked)[at]
        return cls(lattice, bricks, cells, cases, joined, box)

    def batches(self, samples: int) -> list[slice]:
        """Runs of cells to sample together, at `samples` along each side."""
        return batches(len(self.cells), _SAMPLES_AT_ONCE // samples**3)

    def sample(self, batch: slice, positions: tuple[float, ...]) -> np.ndarray:
        """(N, n, n, n) float32 at n `positions` along each side of a cell, whose corners are 0 and 1.

        Two cells give exactly the same values on the face that they share.
        """
        cells, count = self.cells[batch], len(positions)
        values = _interpolate(self.bricks.patches(cells), *_cubic_taps(positions, self.bricks.factor))
        tables = bounds.block_distances(positions), bounds.floors(positions), bounds.ceilings(positions)
        rows = values.reshape(len(cells), count**3)
        _bound(rows, self.cases[batch], *tables)
        for diagonal in np.flatnonzero(self.joints[batch].any(0)):
            jointed = self.joints[batch, diagonal]
            rows[jointed] = np.maximum(rows[jointed], bounds.joint_floors(positions)[diagonal])
        for axis in np.flatnonzero(np.isfinite(self.box).any(0)):
            places = cells[:, axis, None] + (np.array(positions) - 0.5)
            past = (places < self.box[0, axis]) | (places > self.box[1, axis])
            np.moveaxis(values, axis + 1, 1)[past] = _JUST_OUTSIDE
        return values

    def voxels(self, scale: int, start: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        """A boolean grid, `scale` times finer, over `shape` blocks from the lattice's block `start`."""
        solid = np.zeros(np.add(shape, 1), bool)  # By cell, so it overhangs by half a block.
        solid[tuple((np.argwhere(self.lattice.cases == 255) - start).T)] = True
        voxels = enlarge(solid, scale, (2, 1, 0))
        by_cell = voxels.reshape(solid.shape[0], scale, solid.shape[1], scale, solid.shape[2], scale)
        positions = tuple((np.arange(scale) + 0.5) / scale)
        for batch in self.batches(scale):
            x, y, z = (self.cells[batch] - start).T
            by_cell[x, :, y, :, z] = self.sample(batch, positions) > 0
        return np.ascontiguousarray(voxels[(slice(scale // 2, -scale // 2),) * 3])


def _cubic_taps(positions: tuple[float, ...], factor: int) -> tuple[np.ndarray, np.ndarray]:
    """For each position, the first of four patch samples (n,) and their Catmull-Rom weights (n, 4)."""
    before, t = np.divmod((np.array(positions) + 0.5) * factor - 0.5, 1)
    basis = np.array([[0, 2, 0, 0], [-1, 0, 1, 0], [2, -5, 4, -1], [-1, 3, -3, 1]]) / 2
    return before.astype(np.int64) - 1, (t[:, None] ** np.arange(4) @ basis).astype(np.float32)


# No fastmath: it could round differently in two cells that share a face, and tear the mesh.
@numba.njit(cache=True, nogil=True)
def _interpolate(patches: np.ndarray, first: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Resample (N, p, p, p) patches to (N, n, n, n), one axis at a time."""
    p, n = patches.shape[1], len(first)
    values = np.empty((len(patches), n, n, n), np.float32)
    one, two = np.empty(p * p * n, np.float32), np.empty(p * n * n, np.float32)
    for cell in range(len(patches)):
        _resample(patches[cell].reshape(-1), first, weights, one)
        _resample(one, first, weights, two)
        _resample(two, first, weights, values[cell].reshape(-1))
    return values


@numba.njit(cache=True, inline="always")
def _resample(source: np.ndarray, first: np.ndarray, weights: np.ndarray, target: np.ndarray) -> None:
    """Resample the first axis of a flat (p, m) array and make it the last, giving (m, n)."""
    n = np.uint64(len(first))
    m = np.uint64(len(target)) // n
    for i in range(n):
        a, b, c, d = weights[i, 0], weights[i, 1], weights[i, 2], weights[i, 3]
        at = np.uint64(first[i]) * m
        for j in range(m):
            target[j * n + i] = (a * source[at + j] + d * source[at + j + m + m + m]) + (
                b * source[at + j + m] + c * source[at + j + m + m]
            )


@numba.njit(cache=True, nogil=True, fastmath=True)
def _bound(
    values: np.ndarray, cases: np.ndarray, blocks: np.ndarray, floors: np.ndarray, ceilings: np.ndarray
) -> None:
    for cell in range(len(values)):
        allowed, locked = blocks[cases[cell, 0]], blocks[cases[cell, 1]]
        floor, ceiling, row = floors[cases[cell, 2]], ceilings[cases[cell, 3]], values[cell]
        for i in range(len(row)):
            row[i] = min(max(max(min(row[i], allowed[i]), locked[i]), floor[i]), ceiling[i])
