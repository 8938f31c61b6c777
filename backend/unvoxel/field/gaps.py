"""Leaving out the wide empty layers between a model's pieces, which would cost as much as full ones."""

from dataclasses import replace

import numpy as np

from unvoxel.blocks.grid import Blocks
from unvoxel.core.grids import widened
from unvoxel.core.mesh import Surface, Unbaked
from unvoxel.field.lattice import MARGIN

_FEW_CELLS = 1 << 21  # A grid that costs too little to bother.


class Gaps:
    """Takes blocks to a grid with only the `kept` layers along each axis, and their surface back."""

    def __init__(self, kept: list[np.ndarray]) -> None:
        self._kept = kept

    @classmethod
    def of(cls, blocks: Blocks) -> "Gaps | None":
        """None unless the grid shrinks by half."""
        if blocks.labels.size <= _FEW_CELLS:
            return None
        columns = blocks.labels.max(2) > 0
        layers = columns.any(1), columns.any(0), blocks.labels[columns].any(0)
        kept = [np.flatnonzero(widened(used, MARGIN)) for used in layers]
        return cls(kept) if 0 < len(kept[0]) * len(kept[1]) * len(kept[2]) < blocks.labels.size / 2 else None

    def closed(self, blocks: Blocks) -> Blocks:
        def only_kept(grid: np.ndarray) -> np.ndarray:  # One of a wrong shape is refused later.
            return np.asarray(grid)[np.ix_(*self._kept)] if np.shape(grid) == blocks.labels.shape else grid

        sides = blocks.sides
        return replace(
            blocks,
            labels=only_kept(blocks.labels),
            locked=None if blocks.locked is None else only_kept(blocks.locked),
            styles={style: only_kept(marked) for style, marked in blocks.styles.items()},
            sides=None if sides is None else np.c_[self._inward(sides[:, :3]), sides[:, 3:]],
        )

    def opened(self, surface: Surface) -> Surface:
        """No face crosses a gap, so each piece simply moves."""
        shifts = [
            (kept - np.arange(len(kept))).take(places.astype(np.int64), mode="clip")
            for kept, places in zip(self._kept, surface.vertices.T, strict=True)
        ]
        return replace(
            surface,
            vertices=surface.vertices + np.stack(shifts, 1).astype(np.float32),
            lods=tuple(map(self.opened, surface.lods)),
            unbaked=tuple(map(self._opened_source, surface.unbaked)),
        )

    def _opened_source(self, source: Unbaked) -> Unbaked:
        return replace(
            source,
            labeller=lambda points, normals: source.labeller(self._inward(points), normals),
            full=source.full and self.opened(source.full),
        )

    def _inward(self, points: np.ndarray) -> np.ndarray:
        """(N, 3) from the blocks' own grid to the smaller one."""
        shifts = [
            (kept - np.arange(len(kept))).take(np.searchsorted(kept, np.floor(places)), mode="clip")
            for kept, places in zip(self._kept, points.T, strict=True)
        ]
        return points - np.stack(shifts, 1).astype(points.dtype)
