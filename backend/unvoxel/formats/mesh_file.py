"""Any mesh file as a SourceMesh.

The readers are our own, because recovering blocks needs what trimesh drops:
concave faces, faces of mixed sizes, exact colours, and word of a missing texture.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from unvoxel.blocks.source import SourceMesh, whole_mesh
from unvoxel.core.errors import UnvoxelError
from unvoxel.core.files import about, check_input
from unvoxel.core.parts import Part, in_axes, with_models
from unvoxel.core.transforms import transformed
from unvoxel.formats.axes import exporters_up, file_to_z_up
from unvoxel.formats.gltf import read_gltf
from unvoxel.formats.obj import read_obj
from unvoxel.formats.off import read_off
from unvoxel.formats.ply import read_ply
from unvoxel.formats.stl import read_stl

READERS: dict[str, Callable[[Path], SourceMesh | list[Part[SourceMesh]]]] = {
    ".obj": read_obj,
    ".gltf": read_gltf,
    ".glb": read_gltf,
    ".ply": read_ply,
    ".stl": read_stl,
    ".off": read_off,
}


def read_mesh(path: str | Path, up: str | None = None) -> SourceMesh:
    """The file's triangles and colours with Z up. `up` overrides the format's custom."""
    with about(path):
        return whole_mesh(read_meshes(Path(path), up))


def read_meshes(path: Path, up: str | None = None) -> list[Part[SourceMesh]]:
    """The same, part by part."""
    with about(path), np.errstate(all="ignore"):  # Vertices at NaN are reported in words.
        check_input(path)
        if path.suffix.lower() not in READERS:
            raise UnvoxelError(f"This is not a mesh file. Save the model as one of {', '.join(READERS)}.")
        read, turn = READERS[path.suffix.lower()](path), file_to_z_up(path, up or exporters_up(path))
        parts = [Part("", read)] if isinstance(read, SourceMesh) else read
        return in_axes(
            with_models(parts, lambda mesh: replace(mesh, vertices=transformed(mesh.vertices, turn))), turn
        )
