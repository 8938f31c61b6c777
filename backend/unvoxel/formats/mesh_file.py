"""Reads OBJ, glTF, GLB, PLY, STL and OFF files."""

from pathlib import Path

import numpy as np
import trimesh

from unvoxel.blocks.colour import to_linear
from unvoxel.blocks.source import SourceMesh
from unvoxel.errors import UnvoxelError


def read_mesh(path: str | Path, up: str | None = None) -> SourceMesh:
    """The file's triangles with Z up."""
    path = Path(path)
    try:
        mesh = trimesh.load_mesh(path, process=False)
    except Exception as error:
        raise UnvoxelError(f"{path.name} is damaged ({error}). Export it again.") from error
    vertices, faces = np.array(mesh.vertices), np.array(mesh.faces)
    if (up or ("y" if path.suffix.lower() in (".obj", ".gltf", ".glb") else "z")) == "y":
        vertices = vertices[:, [0, 2, 1]] * [1, -1, 1]
    colours = to_linear(mesh.visual.vertex_colors[:, :3])[faces] if mesh.visual.kind == "vertex" else None
    return SourceMesh(vertices, faces, colours)
