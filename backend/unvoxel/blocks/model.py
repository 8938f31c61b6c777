"""What every input becomes: a scene of parts, which hold models."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from unvoxel.blocks.grid import Blocks
from unvoxel.core.parts import Part, placements

if TYPE_CHECKING:
    from unvoxel.blocks.kept import Kept


@dataclass(frozen=True, eq=False)
class Model:
    """Pieces that are upscaled each on its own, and come back as one mesh. The main grid is the first."""

    pieces: tuple["Blocks | Kept", ...]  # Each lies where its transform puts it.
    limbs: tuple[int, ...] = ()  # For each piece, if bones part the model: its limb.

    @property
    def grids(self) -> list[Blocks]:
        return [piece for piece in self.pieces if isinstance(piece, Blocks)]

    def with_grids(self, change: Callable[[Blocks], Blocks]) -> "Model":
        pieces = (change(piece) if isinstance(piece, Blocks) else piece for piece in self.pieces)
        return replace(self, pieces=tuple(pieces))

    def moved(self, matrix: np.ndarray) -> "Model":
        """By (4, 4)."""
        pieces = (replace(piece, transform=matrix @ piece.transform) for piece in self.pieces)
        return replace(self, pieces=tuple(pieces))


@dataclass(frozen=True)
class Scene:
    parts: list[Part[Model]]
    notes: tuple[str, ...] = ()  # What the user should know about how the input was read.

    @classmethod
    def of(cls, blocks: Blocks) -> "Scene":
        return cls([Part("", Model((blocks,)))])

    def noted(self, notes: tuple[str, ...]) -> "Scene":
        return replace(self, notes=self.notes + notes)


def placed_grids(parts: Sequence[Part[Model]]) -> list[tuple[Blocks, np.ndarray]]:
    """All that are seen at frame 0, each with the (4, 4) from its blocks to the world."""
    return [(grid, world @ grid.transform) for _, model, world in placements(parts) for grid in model.grids]


def moved(blocks: Blocks, matrix: np.ndarray) -> Blocks:
    """By (4, 4)."""
    return replace(blocks, transform=matrix @ blocks.transform)
