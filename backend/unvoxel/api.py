"""The Python API. Keyword options are the fields of `Options`, `PhotoOptions`, `ViewOptions` or `MapOptions`.

The pipeline is imported only once the input has been read, because torch is slow to load.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from unvoxel.blocks.from_array import blocks_from_array
from unvoxel.blocks.grid import Blocks
from unvoxel.blocks.source import SourceMesh
from unvoxel.core.files import check_output, identities
from unvoxel.core.mesh import Surface, placed
from unvoxel.drawings.options import MapOptions, ViewOptions
from unvoxel.formats.read import read_blocks
from unvoxel.formats.write import write_surface
from unvoxel.options import Options
from unvoxel.photo.options import PhotoOptions
from unvoxel.pictures.marks import Mark

if TYPE_CHECKING:
    from unvoxel.drawings.pipeline import DrawnObject
    from unvoxel.photo.pipeline import PhotoObject
    from unvoxel.pictures.cutout import Cutout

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
    from unvoxel.upscaling import pipeline

    path = Path(source).absolute() if isinstance(source, str | Path) else None
    return Result(pipeline.upscale_blocks(blocks, settings, progress), blocks, settings, path)


def upscale_grid(source: Source, **options: Any) -> np.ndarray:
    """The shape as a boolean grid, `scale` times the blocks' shape and clipped to it."""
    blocks = load(source, **options)
    from unvoxel.upscaling import pipeline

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
    from unvoxel.pictures.picture import read_picture

    settings, picture = PhotoOptions(**options), read_picture(Path(image), Path(mask) if mask else None)
    from unvoxel.photo.pipeline import pretrained_for
    from unvoxel.pictures import cut

    return cut.cut_out(picture, marks, pretrained_for(settings, progress))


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


def from_views(
    front: str | Path | None = None,
    side: str | Path | None = None,
    top: str | Path | None = None,
    back: str | Path | None = None,
    *,
    progress: Callable[[str, float], None] = lambda stage, done: None,
    **options: Any,
) -> "DrawnObject":
    """The object that the drawings show. `side` is seen from +X, so the object faces left in it."""
    from unvoxel.drawings.reading.files import read_sheet

    given = {"front": front, "side": side, "top": top, "back": back}
    settings, paths = ViewOptions(**options), {view: Path(path) for view, path in given.items() if path}
    sheet = read_sheet(paths, settings.holes)
    from unvoxel.drawings.pipeline import make_object

    sources = tuple(path.absolute() for path in paths.values())
    return replace(make_object(sheet, settings, progress), source_paths=sources)


def points_from_maps(folder: str | Path, **options: Any) -> np.ndarray:
    """(N, 3) on the surface that a folder of the 20 cameras' depth maps or silhouettes shows."""
    from unvoxel.multiview.folder import points_from_folder

    settings = MapOptions(**options)
    return points_from_folder(Path(folder), settings.own_model, settings.device, settings.seed)


def from_maps(
    folder: str | Path, *, progress: Callable[[str, float], None] = lambda stage, done: None, **options: Any
) -> Result:
    """The closed mesh around those points."""
    from unvoxel.multiview.folder import blocks_from_folder

    settings = MapOptions(**options)
    blocks = blocks_from_folder(
        Path(folder), settings.own_model, settings.device, settings.seed, settings.resolution
    )
    return upscale(blocks, progress=progress, faces=settings.faces, device=settings.device)
