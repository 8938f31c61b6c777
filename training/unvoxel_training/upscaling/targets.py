"""A shape on its lattice, and the true patches of its field and its ODMs."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from unvoxel.blocks.pieces import without_cavities
from unvoxel.core.grids import enlarge
from unvoxel.core.kernels import compiled
from unvoxel.field.bricks import REACH, Layout
from unvoxel.field.lattice import MARGIN, STYLES, Lattice, padded
from unvoxel.upscaling.odm_windows import DEEPEST, FACTOR, PATCH, OdmWindows
from unvoxel.upscaling.poses import TURNS, standard_turns
from unvoxel_training.upscaling.shapes import Shape

_HIDDEN_GROWTH = 0.55  # Blocks: about how far, on average, the blocks that a surface touches reach past it.


@dataclass(frozen=True)
class Target:
    lattice: Lattice
    field: np.ndarray  # At FACTOR samples a block, over the lattice's blocks and one more on every side.

    @classmethod
    def of(cls, shape: Shape, style: str) -> "Target":
        """`style` is one of STYLES, or "inside" for that fit."""
        box = ndimage.find_objects(shape.filled.view(np.uint8))[0]
        filled, solid = shape.filled[box], without_cavities(shape.filled[box])
        field = shape.field[tuple(slice((side.start - 1) * FACTOR, (side.stop + 1) * FACTOR) for side in box)]
        hollow = solid & ~filled
        if style == "inside":
            field = field.copy()
            sealed = ndimage.maximum_filter(np.pad(hollow, 1), 3)
            _thicken(field, sealed, *(_fine_odms(np.moveaxis(field, axis, 2)) for axis in range(3)))
        elif hollow.any():
            hollow |= ndimage.maximum_filter(hollow, 3) & ndimage.minimum_filter(solid, 3, mode="constant")
            field = np.where(enlarge(np.pad(hollow, 1), FACTOR, (0, 1, 2)), np.float32(REACH), field)
        packed, labels = np.unique(shape.colours[box] @ (1 << 16, 1 << 8, 1), return_inverse=True)
        colours = (np.append(0, packed)[:, None] >> (16, 8, 0)).astype(np.uint8)
        styles = np.tile(np.array([style == name for name in STYLES], np.float32), (len(colours), 1))
        labels = padded((labels.reshape(solid.shape) + 1) * solid)
        return cls(Lattice(labels, "inside" if style == "inside" else "keep", colours, styles), field)

    def in_standard_pose(self) -> "Target":
        turn = standard_turns(Layout(self.lattice), TURNS)[0]
        return Target(turn.lattice(self.lattice), turn.grid(self.field))

    def bricks(self, layout: Layout) -> np.ndarray:
        """(B, FACTOR ** 3) float32."""
        x, y, z = np.array(self.field.shape) // FACTOR
        by_block = self.field.reshape(x, FACTOR, y, FACTOR, z, FACTOR).transpose(0, 2, 4, 1, 3, 5)
        near = by_block[tuple((layout.blocks - MARGIN + 1).T)].reshape(-1, FACTOR**3).clip(-REACH, REACH)
        return np.insert(near, 0, [[-REACH], [REACH]], 0)

    @property
    def importance(self) -> float:
        """Of each cell. `inside` is judged by its volume, of which the same error costs a thin shape more."""
        if self.lattice.fit == "keep":
            return 1
        volume = np.count_nonzero(self.field > 0) / FACTOR**3
        return float(np.clip(len(self.lattice.mixed_cells) / (volume + 1), 0.4, 3)) ** 0.6

    def fields(self, cells: np.ndarray) -> np.ndarray:
        """(n, PATCH, PATCH, PATCH) float32 around (n, 3) cells."""
        patches = sliding_window_view(self.field, (PATCH,) * 3)
        return patches[tuple((cells - MARGIN).T * FACTOR)].clip(-REACH, REACH)

    def maps(self, odms: OdmWindows, chosen: np.ndarray) -> np.ndarray:
        """(m, 2, PATCH, PATCH) float32 for (m,) windows: depths past their bases, and coverage."""
        corners, bases = odms.corners[chosen], odms.bases[chosen]
        maps = np.empty((len(chosen), 2, PATCH, PATCH), np.float32)
        for axis in range(3):
            own = corners[:, 0] == axis
            side, u, v = (corners[own, 1:] - (0, MARGIN, MARGIN)).T
            fine = _fine_odms(np.moveaxis(self.field, axis, 2))
            patches = sliding_window_view(fine, (1, PATCH, PATCH))[:, :, :, 0]
            depths = patches[side, u * FACTOR, v * FACTOR] / FACTOR + (MARGIN - 1 - bases[own, None, None])
            maps[own, 0] = depths.clip(-1, DEEPEST)
            maps[own, 1] = (0.5 + 16 * patches[2, u * FACTOR, v * FACTOR]).clip(0, 1)
        return maps


@compiled
def _fine_odms(field: np.ndarray) -> np.ndarray:
    """(3, U, V): how many samples from either end the rays along the last axis enter, and their peaks."""
    maps = np.full((3, field.shape[0], field.shape[1]), 1e6, np.float32)
    for u, v in np.ndindex(field.shape[:2]):
        maps[2, u, v] = field[u, v].max()
        for side in range(2 if maps[2, u, v] > 0 else 0):
            ray, before, step = field[u, v, :: 1 - 2 * side], -REACH, 0
            while ray[step] <= 0:
                before, step = ray[step], step + 1
            maps[side, u, v] = step + 0.5 - ray[step] / (ray[step] - before)
    return maps


@compiled
def _thicken(
    field: np.ndarray, sealed: np.ndarray, along_x: np.ndarray, along_y: np.ndarray, along_z: np.ndarray
) -> None:
    """Grow the shape where none of its six fine ODMs sees it, and fill the (X, Y, Z) `sealed` blocks there.

    Nothing says that a hidden wall is thinner than its blocks, and a thick one holds together.
    """
    width, depth, height = field.shape
    for x, y in np.ndindex(width, depth):
        for z in range(height if along_z[2, x, y] > 0 else 0):
            behind = min(
                min(x + 0.5 - along_x[0, y, z], width - x - 0.5 - along_x[1, y, z]),
                min(y + 0.5 - along_y[0, x, z], depth - y - 0.5 - along_y[1, x, z]),
                min(z + 0.5 - along_z[0, x, y], height - z - 0.5 - along_z[1, x, y]),
            )
            if behind > 0:  # A slanted surface is nearer than a ray says, by up to the root of 3.
                growth = 2 * REACH if sealed[x // FACTOR, y // FACTOR, z // FACTOR] else _HIDDEN_GROWTH
                grown = min(field[x, y, z] + growth, behind / (FACTOR * 3**0.5))
                field[x, y, z] = max(field[x, y, z], grown)
