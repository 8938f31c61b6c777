"""The Python API. Keyword options are the fields of `Options`, or for photos of `PhotoOptions`.

The pipeline is imported only once the input has been read, because torch is slow to load.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from unvoxel.blocks.from_array import blocks_from_array
from unvoxel.blocks.grid import Blocks
from unvoxel.blocks.source import SourceMesh
from unvoxel.formats.export_mesh import placed
from unvoxel.formats.files import check_output, identities
from unvoxel.formats.read import read_blocks
from unvoxel.formats.write import write_surface
from unvoxel.options import Options
from unvoxel.photo.marks import Mark
from unvoxel.photo.options import PhotoOptions
from unvoxel.surface.mesh import Surface

if TYPE_CHECKING:
    from unvoxel.photo.cutout import Cutout
    from unvoxel.photo.pipeline import PhotoObject

Source = str | Path | np.ndarray | SourceMesh | Blocks


@dataclass(frozen=True)
class Result:
    """An upscaled model."""

    surface: Surface  # In block coordinates.
    blocks: Blocks
    options: Options
    source_path: Path | None = None

    @property
    def mesh(self) -> Surface:
        """The surface laid over its source, with Z up."""
        return placed(self.surface, self.blocks.transform)

    @property
    def notes(self) -> tuple[str, ...]:
        """What the user should know about how the input was read and the result made."""
        return tuple(dict.fromkeys(self.blocks.notes + self.surface.notes))

    def save(self, path: str | Path) -> None:
        """Write a .glb, .ply, .obj or .stl file. It never replaces the source."""
        check_output(Path(path), identities([self.source_path] if self.source_path else []))
        write_surface(path, self.surface, self.blocks.transform, self.options.up)


def load(source: Source, **options: Any) -> Blocks:
    """The blocks of a file, a mesh, or a grid that is (X, Y, Z) bool or (X, Y, Z, 4) uint8 RGBA."""
    settings = Options(**options)
    if isinstance(source, Blocks):
        return source
    if isinstance(source, np.ndarray):
        return blocks_from_array(source)
    if isinstance(source, SourceMesh):
        from unvoxel.blocks.from_mesh import blocks_from_mesh

        return blocks_from_mesh(source, settings)
    return read_blocks(source, settings)


def upscale(
    source: Source, *, progress: Callable[[str, float], None] = lambda stage, done: None, **options: Any
) -> Result:
    """A smooth, coloured mesh. `progress` is called with the stage's name and a fraction from 0 to 1."""
    blocks, settings = load(source, **options), Options(**options)
    from unvoxel import pipeline

    path = Path(source).absolute() if isinstance(source, str | Path) else None
    return Result(pipeline.upscale_blocks(blocks, settings, progress), blocks, settings, path)


def upscale_grid(source: Source, **options: Any) -> np.ndarray:
    """The shape as a boolean grid, `scale` times the blocks' shape and clipped to it."""
    blocks = load(source, **options)
    from unvoxel import pipeline

    return pipeline.upscale_grid(blocks, Options(**options))


def cut_out(
    image: str | Path,
    marks: Sequence[Mark] = (),
    *,
    mask: str | Path | None = None,
    progress: Callable[[str, float], None] = lambda stage, done: None,
    **options: Any,
) -> list["Cutout"]:
    """A cut-out for each mark. Without marks, that of the image's alpha, of `mask` or of its main subject."""
    from unvoxel.photo.picture import read_picture

    settings, picture = PhotoOptions(**options), read_picture(Path(image), Path(mask) if mask else None)
    from unvoxel.photo import cut
    from unvoxel.photo.pretrained import library_for

    return cut.cut_out(picture, marks, library_for(settings, progress))


def from_photo(
    image: str | Path,
    marks: Sequence[Mark] = (),
    *,
    mask: str | Path | None = None,
    progress: Callable[[str, float], None] = lambda stage, done: None,
    **options: Any,
) -> list["PhotoObject"]:
    """An upright, coloured object for each cut-out of `cut_out`, arranged as in the photo."""
    cutouts = cut_out(image, marks, mask=mask, progress=progress, **options)
    from unvoxel.photo.pipeline import make_objects

    return make_objects(cutouts, PhotoOptions(**options), progress, Path(image).absolute())
