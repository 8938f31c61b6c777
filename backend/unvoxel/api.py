"""The Python API. Keyword options are the fields of `Options`, `PhotoOptions`, `ViewOptions` or `MapOptions`.

The pipeline is imported only once the input has been read, because torch is slow to load.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from unvoxel.blocks.from_array import blocks_from_array
from unvoxel.blocks.grid import Blocks, noted, resized
from unvoxel.blocks.model import Scene
from unvoxel.blocks.source import SourceMesh
from unvoxel.core.parts import Part
from unvoxel.core.progress import Progress, part, unwatched
from unvoxel.drawings.options import ViewOptions
from unvoxel.drawings.picks import Pick
from unvoxel.formats.read import read_blocks, read_scene
from unvoxel.multiview.options import MapOptions
from unvoxel.options import Options
from unvoxel.photo.options import PhotoOptions
from unvoxel.pictures.marks import Mark
from unvoxel.result import Result
from unvoxel.sets import baked
from unvoxel.sets import save_set as save_set

if TYPE_CHECKING:
    from unvoxel.pictures.cutout import Cutout

Source = str | Path | np.ndarray | SourceMesh | Blocks
_OF_FRAMES = ("frame", "frame_rate")


def load(source: Source, **options: Any) -> Blocks:
    """The blocks of a file, a mesh, or a grid that is (X, Y, Z) bool or (X, Y, Z, 4) uint8 RGBA."""
    settings = Options(**options)
    if isinstance(source, Blocks | np.ndarray):
        blocks = source if isinstance(source, Blocks) else blocks_from_array(source)
        return noted(
            resized(blocks, settings.block_size), settings.unused((*_OF_FRAMES, "resolution"), "a grid")
        )
    if isinstance(source, SourceMesh):
        from unvoxel.blocks.from_mesh import blocks_from_mesh

        return noted(blocks_from_mesh(source, settings), settings.unused(_OF_FRAMES, "a mesh"))
    return read_blocks(source, settings)


def upscale(source: Source, *, progress: Progress = unwatched, **options: Any) -> Result:
    """A smooth, coloured mesh. `progress` is called with the stage's name and a fraction from 0 to 1."""
    return baked([_unbaked(source, progress, options)], Options(**options), progress)[0]


def upscale_set(sources: Iterable[Source], *, progress: Progress = unwatched, **options: Any) -> list[Result]:
    """As `upscale` for each source, but all results share one texture and one material."""
    sources, options = list(sources), options | {"atlas": True}
    results = [
        _unbaked(source, part(progress, number / len(sources), (number + 1) / len(sources)), options)
        for number, source in enumerate(sources)
    ]
    return baked(results, Options(**options), progress) if results else []


def _unbaked(source: Source, progress: Progress, options: dict[str, Any]) -> Result:
    scene = _scene_of(source, options)
    from unvoxel.upscaling.scenes import upscale_scene

    result = upscale_scene(scene, Options(**options), progress)
    if result.has_several_parts:
        source = Path(source).absolute() if isinstance(source, str | Path) else source
        result = replace(result, coarse=partial(load, source, **options))
    return _made_from([source], result)


def _scene_of(source: Source, options: dict[str, Any]) -> Scene:
    settings = Options(**options)
    if isinstance(source, Blocks | np.ndarray):
        return Scene.of(load(source, **options))
    if isinstance(source, SourceMesh):
        from unvoxel.blocks.finding import scene_in

        return scene_in([Part("", source)], settings).noted(settings.unused(_OF_FRAMES, "a mesh"))
    return read_scene(source, settings)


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
    progress: Progress = unwatched,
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
    progress: Progress = unwatched,
    **options: Any,
) -> list[Result]:
    """An upright, coloured object for each cut-out of `cut_out`, arranged as in the photo."""
    cutouts = cut_out(image, marks, mask=mask, progress=progress, **options)
    from unvoxel.photo.pipeline import make_objects

    results = make_objects(cutouts, PhotoOptions(**options), progress)
    return [_made_from([image, mask], result) for result in results]


def from_views(
    front: str | Path | None = None,
    side: str | Path | None = None,
    top: str | Path | None = None,
    back: str | Path | None = None,
    *,
    sheet: str | Path | None = None,
    picks: Mapping[str, Pick] | None = None,
    progress: Progress = unwatched,
    **options: Any,
) -> Result:
    """The object that the drawings show. `sheet` holds several views, and `picks` corrects some by name."""
    from unvoxel.drawings.layout.files import read_files
    from unvoxel.drawings.pipeline import make_object, page_reader

    given = {"front": front, "side": side, "top": top, "back": back, "sheet": sheet}
    settings, paths = ViewOptions(**options), {view: Path(path) for view, path in given.items() if path}
    reading = read_files(paths, picks or {}, page_reader(settings, progress))
    return _made_from(paths.values(), make_object(reading.sheet(), settings, progress))


def points_from_maps(folder: str | Path, **options: Any) -> np.ndarray:
    """(N, 3) on the surface that a folder of the 20 cameras' depth maps or silhouettes shows."""
    from unvoxel.multiview.folder import fused_folder

    return fused_folder(Path(folder), MapOptions(**options)).points


def from_maps(folder: str | Path, *, progress: Progress = unwatched, **options: Any) -> Result:
    """The closed mesh around those points."""
    from unvoxel.multiview.folder import blocks_from_folder

    settings = MapOptions(**options)
    blocks = blocks_from_folder(Path(folder), settings)
    return upscale(blocks, progress=progress, faces=settings.faces, device=settings.device)


def _made_from(sources: Iterable[object], result: Result) -> Result:
    """With the files among `sources` noted, so that saving spares them."""
    return replace(
        result, inputs=tuple(Path(each).absolute() for each in sources if isinstance(each, str | Path))
    )
