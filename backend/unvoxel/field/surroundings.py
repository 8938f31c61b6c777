"""The blocks as a job wants them: cropped, styled, and in their surroundings."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from unvoxel.blocks.grid import Blocks
from unvoxel.blocks.pieces import pieces
from unvoxel.blocks.rooms import with_hollows_filled
from unvoxel.core.errors import UnvoxelError
from unvoxel.core.grids import widened
from unvoxel.field.joints import Joints, find_joints
from unvoxel.field.lattice import MARGIN, Lattice, padded
from unvoxel.field.styles import styled_lattice, with_styles
from unvoxel.options import Options

RUN_ON = 4  # Blocks by which the networks see each end of a tile go on.
_ROOT_DEPTH = 2  # In blocks. Windows there reach round to the far margin, which is just as empty.


def settled(blocks: Blocks, options: Options) -> Blocks:
    """The blocks with their hollows filled but for rooms, the fit in force, and a style for each."""
    if not blocks.labels.any():
        raise UnvoxelError("The model has no blocks. Add some, or choose another model.")
    return with_styles(replace(with_hollows_filled(blocks), fit=options.fit or blocks.fit), options)


@dataclass(frozen=True)
class Surroundings:
    """A lattice, and what the options say about its surroundings."""

    lattice: Lattice
    origin: tuple[int, ...] = (0, 0, 0)  # Where in their grid the lattice's blocks begin.
    locked: np.ndarray | None = None  # (X, Y, Z) bool, the lattice's blocks with the style Blocks
    tile_axes: tuple[int, ...] = ()
    stands: bool = False  # Whether the shape is cut flat at the ground.

    @classmethod
    def of(cls, blocks: Blocks, options: Options) -> "Surroundings":
        """For blocks that are `settled`."""
        x, y = np.nonzero(blocks.labels.max(2))
        z = np.flatnonzero(blocks.labels[x, y].max(0))
        box = tuple(slice(places.min(), places.max() + 1) for places in (x, y, z))
        tile_axes = tuple(map("xyz".index, options.tileable or ""))
        return cls(
            styled_lattice(blocks, box),
            tuple(side.start for side in box),
            None if blocks.locked is None else padded(blocks.locked[box]),
            tile_axes,
            options.flat_base and blocks.fit == "keep" and 2 not in tile_axes,
        )

    @property
    def is_blocky(self) -> bool:
        """Whether every block has the style Blocks, which leaves nothing to predict."""
        return self.locked is not None and np.array_equal(self.locked, self.lattice.filled)

    @cached_property
    def seen(self) -> Lattice:
        """What the networks are shown. Along the tile axes it is wider, by RUN_ON on either side."""
        return rooted(self.smoothed) if self.stands else self.smoothed

    @cached_property
    def joints(self) -> Joints:
        return find_joints(self.lattice)

    @property
    def seen_joints(self) -> Joints:
        """The joints above the ground between the blocks that are `seen`."""
        return self.joints if self.smoothed is self.lattice else find_joints(self.smoothed)

    @property
    def box(self) -> np.ndarray:
        """(2, 3) the shape is cut flat at these lows and highs; infinite where it is not."""
        box = np.array([[-np.inf, -np.inf, MARGIN if self.stands else -np.inf], [np.inf] * 3])
        for axis in self.tile_axes:
            box[:, axis] = MARGIN, self.lattice.labels.shape[axis] - MARGIN
        return box

    @cached_property
    def smoothed(self) -> Lattice:
        """The blocks that are `seen`, without their roots."""
        lattice = self.lattice if self.locked is None else _unlocked(self.lattice, self.locked)
        return _continued(lattice, self.tile_axes) if self.tile_axes else lattice


def _unlocked(lattice: Lattice, locked: np.ndarray) -> Lattice:
    """The blocks to smooth, and one layer of the locked ones that they join, to which they stay attached.

    Shown all the locked blocks, the networks would spread a fillet over them.
    """
    wanted = widened(lattice.filled & ~locked, corners=False) & lattice.filled
    return replace(lattice, labels=lattice.labels * wanted) if wanted.any() else lattice


def _continued(lattice: Lattice, axes: tuple[int, ...]) -> Lattice:
    """The blocks carried on past both ends of `axes`, so that no edge is rounded where tiles meet."""
    widths = [(RUN_ON, RUN_ON) if axis in axes else (0, 0) for axis in range(3)]
    return replace(
        lattice, labels=padded(np.pad(lattice.labels[(slice(MARGIN, -MARGIN),) * 3], widths, "edge"))
    )


def rooted(lattice: Lattice) -> Lattice:
    """Walls and legs carried on into the ground, so that they meet it squarely.

    A footprint that widens above, as a wheel's or a ball's does, is left to be rounded.
    """
    lowest, above = lattice.filled[None, :, :, MARGIN], lattice.filled[None, :, :, MARGIN + 1]
    starts, numbers = pieces(lowest)
    footprints = numbers.repeat(np.diff(starts, append=lowest.size)).reshape(lowest.shape)
    roots = lowest & ~np.isin(footprints, footprints[widened(above & ~lowest, corners=False)])
    if not roots.any():
        return lattice
    labels = lattice.labels.copy()
    labels[:, :, MARGIN - _ROOT_DEPTH : MARGIN] = (labels[:, :, MARGIN] * roots[0])[..., None]
    return replace(lattice, labels=labels)
