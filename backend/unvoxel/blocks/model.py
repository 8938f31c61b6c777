"""What a part holds on the way in."""

from dataclasses import dataclass

from unvoxel.blocks.grid import Blocks
from unvoxel.core.mesh import Surface


@dataclass(frozen=True, eq=False)
class Model:
    """Pieces that are upscaled each on its own, and come back as one mesh. The main one is first."""

    # Blocks lie where their transform puts them. A surface is in the model's space, and is left as it is.
    pieces: tuple[Blocks | Surface, ...]
    notes: tuple[str, ...] = ()  # What the user should know about how the input was read.

    @property
    def grids(self) -> list[Blocks]:
        return [piece for piece in self.pieces if isinstance(piece, Blocks)]
