"""What every input becomes: a scene of parts, which hold models."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from unvoxel.blocks.grid import Blocks
from unvoxel.core.parts import Part

if TYPE_CHECKING:
    from unvoxel.blocks.kept import Kept


@dataclass(frozen=True, eq=False)
class Model:
    """Pieces that are upscaled each on its own, and come back as one mesh. The main one is first."""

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


def moved(blocks: Blocks, matrix: np.ndarray) -> Blocks:
    """By (4, 4)."""
    return replace(blocks, transform=matrix @ blocks.transform)
