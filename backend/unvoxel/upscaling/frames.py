"""Keeps what does not move between frames from flickering.

The networks see the whole model, so they answer a little differently everywhere when one limb moves.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from unvoxel.blocks.grid import Blocks
from unvoxel.blocks.model import Model
from unvoxel.core.grids import CORNERS, widened
from unvoxel.core.joining import shared_palette
from unvoxel.core.limits import MAX_CELLS
from unvoxel.core.parts import Part, flipbooks, world_transforms
from unvoxel.field.bounded import Field
from unvoxel.field.bricks import FIRST_BRICK
from unvoxel.field.lattice import MARGIN
from unvoxel.field.lookup import FieldLookup

_REACH = 2  # Blocks, over which a change fades out.


class Reel:
    """The frames of one model, on one lattice."""

    def __init__(self, grids: list[Blocks], corners: np.ndarray) -> None:
        self.grids = grids
        self.corners = corners - corners.min(0) + MARGIN  # (T, 3) where each grid begins on the lattice
        self.shape = (self.corners + [grid.labels.shape for grid in grids]).max(0) + MARGIN
        self._last: tuple[int, FieldLookup] | None = None

    def steadied(self, frame: int, field: Field) -> Field:
        """Away from what has changed since the frame that was given last, the field is that frame's."""
        if self._last:
            before, old = self._last
            rows, firsts = np.unique(field.corners, return_index=True)
            cells, corners = np.divmod(firsts[rows >= FIRST_BRICK], 8)
            places = field.cells[cells] + CORNERS[corners] - 1 + field.origin - MARGIN + self.corners[frame]
            own, values = rows[rows >= FIRST_BRICK], field.values.copy()
            shares = self._nearness(before, frame, places)[:, None, None, None]
            values[own] = (
                shares * values[own] + (1 - shares) * old.values[old.bricks(places - self.corners[before])]
            )
            field = replace(field, values=values)
        self._last = frame, FieldLookup(field)
        return field

    def _nearness(self, before: int, frame: int, places: np.ndarray) -> np.ndarray:
        """(N,) from 0 to 1: how near `places` (N, 3) are to where two frames differ in shape."""
        old, new = (self._spread(each, self.grids[each].filled) for each in (before, frame))
        changed, grounds = old != new, self.corners[[before, frame], 2]
        changed[:, :, grounds] |= grounds[0] != grounds[1]  # Each is cut flat at its own.
        return np.mean([widened(changed, reach + 1)[tuple(places.T)] for reach in range(_REACH)], 0)

    def still_cells(self) -> np.ndarray:
        """(X, Y, Z) bool: the cells of the lattice whose surface is the same in all frames."""
        looks = shared_palette([grid.palette for grid in self.grids])[1]
        first, changed = self._spread(0, looks[0][self.grids[0].labels]), np.zeros(self.shape, bool)
        for frame, grid in enumerate(self.grids):
            changed |= self._spread(frame, looks[frame][grid.labels]) != first
        changed[:, :, self.corners[:, 2]] |= np.ptp(self.corners[:, 2]) > 0
        near = widened(changed, _REACH)
        for axis in range(3):  # A cell has a corner in the block before it too.
            near |= np.roll(near, 1, axis)
        return ~near

    def _spread(self, frame: int, values: np.ndarray) -> np.ndarray:
        """A frame's (X, Y, Z) on the whole lattice."""
        return np.pad(
            values, np.stack([self.corners[frame], self.shape - self.corners[frame] - values.shape], 1)
        )


def reels(parts: Sequence[Part[Model]]) -> list[Reel]:
    """Of the main grids of the models that take turns, if they share a lattice."""
    worlds = {id(part.model): world for part, world in zip(parts, world_transforms(parts), strict=True)}
    found = []
    for models in (models for models in flipbooks(parts) if len(models) > 1):
        grids = [model.grids[0] for model in models]
        places = np.array([worlds[id(model)] @ model.grids[0].transform for model in models])
        places = np.linalg.inv(places[0]) @ places
        corners = np.rint(places[:, :3, 3]).astype(np.int64)
        places[:, :3, 3] -= corners
        reel = Reel(grids, corners)
        if abs(places - np.eye(4)).max() < 0.01 and reel.shape.prod(dtype=float) < MAX_CELLS:
            found.append(reel)
    return found
