"""What every feature gives back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from unvoxel.blocks.grid import Blocks
from unvoxel.core.files import check_output, identities
from unvoxel.core.joining import whole
from unvoxel.core.mesh import Surface, placed
from unvoxel.core.parts import FRAME_RATE, Part, models_of
from unvoxel.formats.write import write_grid, write_parts

if TYPE_CHECKING:
    from unvoxel.pictures.cutout import Cutout


@dataclass(frozen=True)
class Result:
    """A finished mesh, where it belongs, and what it was made from."""

    made: Surface | tuple[Part[Surface], ...]  # The surface, or the parts of a source that has some.
    transform: np.ndarray  # (4, 4) from the surface to the mesh
    notes: tuple[str, ...] = ()  # What the user should know about the input and the result.
    coarse: Blocks | Callable[[], Blocks] | None = (
        None  # The blocks, or what makes them when they are wanted.
    )
    cutouts: tuple["Cutout", ...] = ()
    outline_ious: dict[str, float] = field(default_factory=dict)  # With each picture's outline, from 0 to 1.
    inputs: tuple[Path, ...] = ()
    up: str | None = None  # The up axis of saved files, in place of their format's own.
    frame_rate: float = FRAME_RATE

    @property
    def scene(self) -> tuple[Part[Surface], ...]:
        return () if isinstance(self.made, Surface) else self.made

    @property
    def models(self) -> list[Surface]:
        """The distinct surfaces that were made."""
        return [self.made] if isinstance(self.made, Surface) else models_of(self.made)

    @cached_property
    def surface(self) -> Surface:
        """In block coordinates, or about the middle of its base if it came from pictures."""
        return placed(self.mesh, np.linalg.inv(self.transform)) if self.scene else self.models[0]

    @cached_property
    def mesh(self) -> Surface:
        """With Z up: laid over its source, or in metres and standing on the ground.

        Instances are multiplied out only here, so that saving a large scene as a GLB stays cheap.
        """
        return whole(self.scene) if self.scene else placed(self.surface, self.transform)

    @cached_property
    def parts(self) -> list[Part[Surface]]:
        """The source's parts and groups, or else one without a name. At frame 0, they make up `mesh`."""
        return list(self.scene) or [Part("", self.mesh)]

    @property
    def has_several_parts(self) -> bool:
        """Or several frames or limbs."""
        return self.models[0].limbs is not None or sum(part.model is not None for part in self.scene) > 1

    @cached_property
    def blocks(self) -> Blocks | None:
        """The blocks that were upscaled, with all parts in one grid; or those that drawings gave."""
        return self.coarse() if callable(self.coarse) else self.coarse

    @property
    def cutout(self) -> "Cutout | None":
        return self.cutouts[0] if self.cutouts else None

    @property
    def outline_iou(self) -> float | None:
        """The lowest of `outline_ious`."""
        return min(self.outline_ious.values(), default=None)

    def save(self, path: str | Path) -> None:
        """Write a .glb, .ply, .obj or .stl file, or pictures' blocks as .npy. It never replaces an input."""
        check_output(Path(path), identities(self.inputs))
        if Path(path).suffix.lower() == ".npy" and self.outline_ious and (blocks := self.blocks):
            colours = np.insert(blocks.palette.colours, 3, 255, axis=1)
            write_grid(path, colours[blocks.labels] * blocks.filled[..., None])
        else:
            write_parts(path, self.parts, self.up, self.frame_rate)
