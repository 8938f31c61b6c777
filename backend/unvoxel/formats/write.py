"""Saves a result in the format that its file name asks for."""

from pathlib import Path

import numpy as np

from unvoxel.core.errors import UnvoxelError
from unvoxel.core.mesh import Surface, placed
from unvoxel.core.seal import sealed
from unvoxel.formats import MESH_FORMATS
from unvoxel.formats.axes import file_to_z_up
from unvoxel.formats.glb_writer import write_glb
from unvoxel.formats.obj_writer import write_obj
from unvoxel.formats.ply_writer import write_ply, write_ply_points
from unvoxel.formats.stl_writer import write_stl


def write_surface(path: str | Path, surface: Surface, transform: np.ndarray, up: str | None = None) -> None:
    """Save a surface in block coordinates where `transform` (4, 4) puts it."""
    path = Path(path)
    kind = path.suffix.lower()[1:]
    if kind not in MESH_FORMATS:
        raise UnvoxelError(f"A mesh cannot be saved as {path.name}. End it in .{', .'.join(MESH_FORMATS)}.")
    surface = placed(surface, file_to_z_up(path, up).T @ transform)
    if kind == "obj":
        write_obj(path, surface)
        return
    with sealed(path) as file:
        if kind == "glb":
            write_glb(file, surface, path.stem)
        elif kind == "ply":
            write_ply(file, surface)
        else:
            write_stl(file, surface)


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
