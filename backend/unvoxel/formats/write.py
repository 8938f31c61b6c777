"""Saves a result in the format that its file name asks for."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from unvoxel.core.errors import UnvoxelError
from unvoxel.core.joining import whole
from unvoxel.core.mesh import Surface, placed
from unvoxel.core.parts import FRAME_RATE, Part, in_axes, named_apart, with_models
from unvoxel.core.seal import sealed
from unvoxel.formats import MESH_FORMATS
from unvoxel.formats.axes import file_to_z_up
from unvoxel.formats.glb_writer import write_glb
from unvoxel.formats.obj_writer import named_for_obj, write_obj
from unvoxel.formats.ply_writer import write_ply, write_ply_points
from unvoxel.formats.stl_writer import write_stl


def write_surface(path: str | Path, surface: Surface, transform: np.ndarray, up: str | None = None) -> None:
    """Save a surface in block coordinates where `transform` (4, 4) puts it."""
    write_parts(path, [Part("", placed(surface, transform))], up)


def write_parts(
    path: str | Path, parts: Sequence[Part[Surface]], up: str | None = None, frame_rate: float = FRAME_RATE
) -> None:
    """A part without a name takes the file's. Only GLB holds frames, and PLY and STL hold only the whole."""
    path = Path(path)
    kind, turn = path.suffix.lower()[1:], file_to_z_up(path, up).T
    if kind not in MESH_FORMATS:
        raise UnvoxelError(f"A mesh cannot be saved as {path.name}. End it in .{', .'.join(MESH_FORMATS)}.")
    parts = in_axes(with_models(parts, lambda model: placed(model, turn)), turn)
    parts = [replace(part, name=part.name or path.stem) for part in parts]
    if kind == "obj":
        write_obj(path, _with_lod_groups(named_for_obj(parts)))
        return
    with sealed(path) as file:
        if kind == "glb":
            write_glb(file, _with_lod_groups(parts), frame_rate)
        elif kind == "ply":
            write_ply(file, whole(parts))
        else:
            write_stl(file, whole(parts))


def _with_lod_groups(parts: Sequence[Part[Surface]]) -> list[Part[Surface]]:
    """A part with levels of detail becomes a group of NAME_LOD0, NAME_LOD1 and so on, as engines expect."""
    if any(part.model and part.model.lods for part in parts):  # Engines match the levels by name.
        parts = named_apart(parts)
    groups = [replace(part, model=None) if part.model and part.model.lods else part for part in parts]
    return groups + [
        Part(f"{part.name}_LOD{number}", level, parent=index, shown=part.shown)
        for index, part in enumerate(parts)
        if part.model and part.model.lods
        for number, level in enumerate((part.model, *part.model.lods))
    ]


def write_points(path: Path, points: np.ndarray) -> None:
    """Save (N, 3) points as .npy or .ply."""
    if path.suffix.lower() == ".npy":
        write_grid(path, points)
        return
    with sealed(path) as file:
        write_ply_points(file, points)


def write_grid(path: str | Path, grid: np.ndarray) -> None:
    """Save a grid as .npy."""
    with sealed(Path(path)) as file:
        np.save(file, grid, allow_pickle=False)
