"""The Python API. Keyword options are the fields of `unvoxel.options.Options`.

The pipeline is imported only once the input has been read, because torch is slow to load.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from unvoxel.blocks.from_array import blocks_from_array
from unvoxel.blocks.grid import Blocks
from unvoxel.blocks.source import SourceMesh
from unvoxel.formats.export_mesh import placed
from unvoxel.formats.files import check_output, identities
from unvoxel.formats.read import read_blocks
from unvoxel.formats.write import write_surface
from unvoxel.options import Options
from unvoxel.surface.mesh import Surface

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
