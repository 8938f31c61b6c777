"""The final field: bricks, interpolated smoothly and bounded cell by cell, on the host."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import torch

from unvoxel.core.grids import CORNERS, enlarge, flat_places, flat_strides, widened
from unvoxel.core.kernels import compiled, compiled_loosely
from unvoxel.field import bounds
from unvoxel.field.bricks import Bricks, Layout
from unvoxel.field.joints import ACROSS_FACES
from unvoxel.field.lattice import HAS_CORNER, MARGIN, Lattice, cell_cases
from unvoxel.field.on_device import batches, download
from unvoxel.field.surroundings import Surroundings

_RADII = (0.2, 0.5)  # Of blocks' edges, from a softness just over 0 to 1, where a lone block is a ball.
_JUST_OUTSIDE = -1e-12  # Draws the surface right up to a sample that lies past a cut.
_SAMPLES_AT_ONCE = 1 << 18  # Few enough to stay in the processor's cache.
_LANES = 32  # Cells that are interpolated side by side, so that every step is a vector operation.


@dataclass(frozen=True)
class Field:
    """A shape that can be sampled at any resolution. Its surface lies within `cells`."""

    lattice: Lattice
    values: np.ndarray  # (B, f, f, f) float32, the bricks
    cells: np.ndarray  # (N, 3)
    corners: np.ndarray  # (N, 8) each cell's bricks
    cases: np.ndarray  # (N, 5) uint8, see `_cases`
    joints: np.ndarray  # (N,) uint16, with a bit set for each diagonal that is inside
    box: np.ndarray  # (2, 3) the shape is cut flat at these lows and highs; infinite where it is not
    origin: tuple[int, ...]  # Where in their own grid the lattice's blocks begin.
    radius: float  # Of the outer edges of blocks that keep their shape.

    @classmethod
    def bounded(cls, surroundings: Surroundings, bricks: Bricks, softness: float = 0.0) -> "Field":
        """Bind the bricks of the blocks that were seen to the promises of the lattice's fit."""
        lattice, filled = surroundings.lattice, surroundings.lattice.filled
        overhang = np.subtract(bricks.layout.lattice.labels.shape, filled.shape) // 2
        core = filled if lattice.fit == "keep" else _deep(lattice, bricks.layout.blocks - overhang)
        cells = lattice.mixed_cells if core is filled else lattice.cells_between(core)
        joints = np.zeros(len(cells), np.uint16)
        if lattice.fit == "keep":
            np.bitwise_or.at(
                joints, surroundings.joints.cells, (1 << surroundings.joints.diagonals).astype(np.uint16)
            )
            # With a third block in the cell, blocks at the ends of its body are joined by way of that one.
            joints[HAS_CORNER.sum(1)[lattice.cases] > 2] &= ACROSS_FACES
        corners = bricks.layout.bricks_near(cells + overhang, CORNERS - 1)
        return cls(
            lattice,
            download(bricks.values),
            cells,
            corners,
            _cases(surroundings, core, cells),
            joints,
            surroundings.box,
            surroundings.origin,
            float(np.interp(softness, (0, 1), _RADII)) if softness else 0.0,
        )

    @classmethod
    def blocky(cls, surroundings: Surroundings, softness: float) -> "Field":
        """Where every block has the style Blocks, the bounds alone give the shape."""
        layout = Layout(surroundings.lattice)
        return cls.bounded(surroundings, Bricks(layout, torch.zeros(layout.count, 4, 4, 4)), softness)

    def only(self, chosen: np.ndarray) -> "Field":
        """With only the (N,) bool `chosen` cells."""
        names = ("cells", "corners", "cases", "joints")
        return replace(self, **{name: getattr(self, name)[chosen] for name in names})

    def batches(self, samples: int) -> list[slice]:
        """Runs of cells to sample together, at `samples` along each side."""
        return batches(len(self.cells), max(_SAMPLES_AT_ONCE // samples**3 // _LANES, 1) * _LANES)

    def sample(self, batch: slice, positions: tuple[float, ...]) -> np.ndarray:
        """(N, n, n, n) float32 at n `positions` along each side of a cell, whose corners are 0 and 1.

        Two cells give exactly the same values on the face that they share.
        """
        cells, n = self.cells[batch], len(positions)
        rows = _interpolate(self.values, self.corners[batch], *_cubic_taps(positions, self.values.shape[1]))
        _bound(rows, self.cases[batch], self.joints[batch], *bounds.tables(positions, self.radius))
        values = rows.reshape(-1, n, n, n)
        for axis in np.flatnonzero(np.isfinite(self.box).any(0)):
            places = cells[:, axis, None] + (np.array(positions) - 0.5)
            past = (places < self.box[0, axis]) | (places > self.box[1, axis])
            np.moveaxis(values, axis + 1, 1)[past] = _JUST_OUTSIDE
        return values

    def voxels(self, scale: int, shape: tuple[int, ...]) -> np.ndarray:
        """A boolean grid, `scale` times finer, over the `shape` of the blocks' own grid."""
        origin, blocks = self.origin, self.lattice.filled[(slice(MARGIN, -MARGIN),) * 3]
        # By cell, so it overhangs by half a block. Away from the surface, a cell is like any of its corners.
        solid = np.pad(blocks, np.stack([origin, np.add(shape, 1) - origin - blocks.shape], 1))
        voxels = enlarge(solid, scale, (2, 1, 0))
        by_cell = voxels.reshape(solid.shape[0], scale, solid.shape[1], scale, solid.shape[2], scale)
        positions = tuple((np.arange(scale) + 0.5) / scale)
        for batch in self.batches(scale):
            x, y, z = (self.cells[batch] - MARGIN + origin).T
            by_cell[x, :, y, :, z] = self.sample(batch, positions) > 0
        return np.ascontiguousarray(voxels[(slice(scale // 2, -scale // 2),) * 3])


def _cases(surroundings: Surroundings, core: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """(N, 5) uint8: the blocks that the shape may enter, those that it must fill, and all of them; then the
    centres that are inside, and those that are outside.
    """
    filled, locked = surroundings.lattice.filled, surroundings.locked
    # Blocks count as going on past a flat cut, so that their edges there stay square.
    lows, highs = surroundings.box.clip(0, filled.shape).astype(np.int64)
    x, y, z = ((cells - [[[1]], [[0]]]).clip(lows, highs - 1) * flat_strides(filled.shape)).T  # (N, 2) each
    corners = x[:, :, None, None] + y[:, None, :, None] + z[:, None, None]

    def uncut_cases(marked: np.ndarray) -> np.ndarray:
        return np.packbits(marked.take(corners), bitorder="little")

    blocks = uncut_cases(filled)
    allowed = np.full_like(blocks, 255) if surroundings.lattice.fit == "keep" else blocks
    kept = np.zeros_like(blocks)
    if locked is not None:
        allowed, kept = allowed & ~uncut_cases(_clear_air(filled, locked)), uncut_cases(locked)
    inside = surroundings.lattice.cases if core is filled else cell_cases(core, cells)
    outside = ~(inside if core is filled else cell_cases(filled, cells))
    return np.stack([allowed, kept, blocks, inside, outside], 1)


def _clear_air(filled: np.ndarray, locked: np.ndarray) -> np.ndarray:
    """(X, Y, Z) bool: the air around locked blocks, except what a smooth block touches on their own side."""
    needed = smooth = filled & ~locked
    for _ in range(3):
        needed = widened(needed, corners=False) & ~locked
    return widened(locked) & ~filled & ~(needed & widened(smooth))


def _deep(lattice: Lattice, with_bricks: np.ndarray) -> np.ndarray:
    """(X, Y, Z) bool: the filled blocks that touch no empty one, and are not among (N, 3) `with_bricks`."""
    deep = lattice.filled.copy()
    deep.put(flat_places(lattice.mixed_cells, CORNERS - 1, deep.shape), False)
    deep.put(np.ravel_multi_index(tuple(with_bricks.T), deep.shape, "clip"), False)  # Into the empty margin
    return deep


@cache
def _cubic_taps(positions: tuple[float, ...], factor: int) -> tuple[np.ndarray, np.ndarray]:
    """For each position, the first of four patch samples (n,) and their Catmull-Rom weights (n, 4)."""
    before, t = np.divmod((np.array(positions) + 0.5) * factor - 0.5, 1)
    basis = np.array([[0, 2, 0, 0], [-1, 0, 1, 0], [2, -5, 4, -1], [-1, 3, -3, 1]]) / 2
    return before.astype(np.int64) - 1, (t[:, None] ** np.arange(4) @ basis).astype(np.float32)


# No fastmath: it could round differently in two cells that share a face, and tear the mesh.
@compiled
def _interpolate(
    bricks: np.ndarray, corners: np.ndarray, first: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """(N, n ** 3): the patches of (N, 8) bricks, resampled one axis at a time."""
    f, n = bricks.shape[1], len(first)
    p = 2 * f
    values, patches = np.empty((len(corners), n**3), np.float32), np.zeros((p, p, p, _LANES), np.float32)
    one, two = np.empty((1, n, p * p * _LANES), np.float32), np.empty((n, n, p * _LANES), np.float32)
    three = np.empty((n**3, _LANES), np.float32)
    for start in range(0, len(corners), _LANES):
        lanes = min(_LANES, len(corners) - start)
        for corner, i, j, k in np.ndindex(8, f, f, f):
            samples = patches[(corner >> 2) * f + i, (corner >> 1 & 1) * f + j, (corner & 1) * f + k]
            for lane in range(lanes):
                samples[lane] = bricks[np.uint64(corners[start + lane, corner]), i, j, k]
        _resample(patches.reshape(1, p, -1), first, weights, one)
        _resample(one.reshape(n, p, -1), first, weights, two)
        _resample(two.reshape(n * n, p, -1), first, weights, three.reshape(n * n, n, -1))
        for lane in range(lanes):
            row = values[start + lane]
            for i in range(len(row)):
                row[i] = three[i, lane]
    return values


@compiled
def _resample(source: np.ndarray, first: np.ndarray, weights: np.ndarray, target: np.ndarray) -> None:
    """Resample the middle axis of an (l, p, m) array, giving (l, n, m)."""
    for layer in range(len(source)):
        for i in range(len(first)):
            a, b, c, d = weights[i, 0], weights[i, 1], weights[i, 2], weights[i, 3]
            rows, row = source[layer, first[i] :], target[layer, i]
            for j in range(len(row)):
                row[j] = (a * rows[0, j] + d * rows[3, j]) + (b * rows[1, j] + c * rows[2, j])


@compiled_loosely
def _bound(
    values: np.ndarray,
    cases: np.ndarray,
    joints: np.ndarray,
    blocks: np.ndarray,
    rounded: np.ndarray,
    floors: np.ndarray,
    ceilings: np.ndarray,
    joint_floors: np.ndarray,
) -> None:
    for cell in range(len(values)):
        allowed, locked, outline = rounded[cases[cell, 0]], blocks[cases[cell, 1]], rounded[cases[cell, 2]]
        floor, ceiling, row = floors[cases[cell, 3]], ceilings[cases[cell, 4]], values[cell]
        for i in range(len(row)):
            row[i] = min(max(max(min(row[i], allowed[i]), min(locked[i], outline[i])), floor[i]), ceiling[i])
        for diagonal in range(len(joint_floors) if joints[cell] else 0):
            for i in range(len(row) if joints[cell] >> diagonal & 1 else 0):
                row[i] = max(row[i], joint_floors[diagonal, i])
