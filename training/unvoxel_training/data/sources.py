"""The shapes that a model learns from: mesh files in a folder, and generated ones."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from unvoxel.errors import UnvoxelError
from unvoxel.formats.mesh_file import read_mesh
from unvoxel_training.data.generated import Mesh, generated_shape

SUFFIXES = (".glb", ".gltf", ".obj", ".off", ".ply", ".stl")


@dataclass(frozen=True)
class Source:
    """One random take on a mesh file or, without a path, one generated shape."""

    path: Path | None
    take: int

    def key(self) -> str:
        """Names the take by its content, so that a cache survives moving the folder."""
        digest = hashlib.sha256(self.path.read_bytes() if self.path else b"").hexdigest()
        return f"{digest[:24]}-{self.take}"

    def random(self) -> np.random.Generator:
        return np.random.default_rng(list(self.key().encode()))

    def mesh(self, random: np.random.Generator) -> Mesh:
        return read_shape(self.path) if self.path else generated_shape(random)


def read_shape(path: Path) -> Mesh:
    """The geometry of a mesh file, Z up, without vertices that no face uses."""
    mesh = read_mesh(path)
    used, faces = np.unique(mesh.faces, return_inverse=True)
    vertices = mesh.vertices[used].astype(np.float64)
    if len(vertices) == 0 or not np.ptp(vertices, axis=0).max() > 0:
        raise UnvoxelError(f"{path.name} has no surface. Remove it or export it again.")
    return vertices, faces.reshape(-1, 3)


def mesh_files(folder: Path) -> list[Path]:
    """Every mesh in `folder` and below it, sorted."""
    paths = sorted(path for path in folder.rglob("*") if path.suffix.lower() in SUFFIXES and path.is_file())
    if not paths:
        raise UnvoxelError(f"There are no meshes in {folder}. Give a folder of {', '.join(SUFFIXES)} files.")
    return paths


def spread(paths: list[Path], limit: int) -> list[Path]:
    """At most `limit` of the paths, evenly spaced."""
    return [paths[i] for i in np.linspace(0, len(paths) - 1, min(limit, len(paths))).astype(int)]


def hold_out(paths: list[Path]) -> tuple[list[Path], list[Path]]:
    """Training and validation meshes, nine to one. Copies of a file count once, so none is in both."""
    distinct = [path for _, path in sorted({Source(path, 0).key(): path for path in paths}.items())]
    if len(distinct) < 2:
        raise UnvoxelError("Training needs at least two different meshes, and does well from 30. Add more.")
    count = max(len(distinct) // 10, 1)
    return distinct[count:], distinct[:count]
