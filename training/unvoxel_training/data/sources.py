"""The shapes that a model learns from: mesh files in a folder, and generated ones."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

import numpy as np

from unvoxel.blocks.source import SourceMesh
from unvoxel.core.errors import UnvoxelError
from unvoxel.core.files import about, check_input
from unvoxel.formats.mesh_file import READERS, read_mesh
from unvoxel_training.data.generated import Mesh, generated_shape

Item = TypeVar("Item")


@dataclass(frozen=True)
class Source:
    """One random take on a mesh file or, without a path, one generated shape."""

    path: Path | None
    take: int
    up: str | None = None  # The file's up axis, if it is not its format's usual one.
    typical: bool = False  # Posed as such a model is mostly used, which suits fine-tuning.

    def key(self) -> str:
        """Names the take by its content, so that a cache survives moving the folder."""
        digest = _digest(self.path, _changed(self.path)) if self.path else hashlib.sha256().hexdigest()
        return f"{digest[:24]}{self.up or ''}{'t' * self.typical}-{self.take}"

    def random(self) -> np.random.Generator:
        return np.random.default_rng(list(self.key().encode()))

    def mesh(self, random: np.random.Generator) -> Mesh:
        return read_shape(self.path, self.up) if self.path else generated_shape(random)


def read_model(path: Path, up: str | None = None) -> SourceMesh:
    """A mesh file with Z up, without vertices that no face uses. Takes share it, so leave it unchanged."""
    return _read_model(path, up, _changed(path))


def read_shape(path: Path, up: str | None = None) -> Mesh:
    mesh = read_model(path, up)
    return mesh.vertices.copy(), mesh.faces


def mesh_files(folder: Path) -> list[Path]:
    """Every mesh in `folder` and below it, sorted. Hidden files, such as macOS leaves, are not meshes."""
    if not folder.is_dir():
        raise UnvoxelError(f"{folder} is not a folder. Give the folder that holds the meshes.")
    found = (path for path in folder.rglob("[!.]*") if path.suffix.lower() in READERS and not path.is_dir())
    paths = sorted(found, key=lambda path: path.parts)  # Paths themselves ignore case on Windows alone.
    if not paths:
        raise UnvoxelError(
            f"There are no meshes in {folder}. Give a folder of {', '.join(READERS)} files. "
            "For other formats, import them into Blender and train from the collection."
        )
    return paths


def spread(items: Sequence[Item], limit: int) -> list[Item]:
    """At most `limit` of the items, evenly spaced."""
    return [items[i] for i in np.linspace(0, len(items) - 1, min(limit, len(items))).astype(int)]


def _changed(path: Path) -> int:
    with about(path):
        check_input(path)
        return path.stat().st_mtime_ns


@lru_cache(maxsize=64)
def _digest(path: Path, _changed: int) -> str:
    with about(path), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@lru_cache(maxsize=4)
def _read_model(path: Path, up: str | None, _changed: int) -> SourceMesh:
    mesh = read_mesh(path, up)
    used, faces = np.unique(mesh.faces, return_inverse=True)
    vertices = mesh.vertices[used].astype(np.float64)
    if np.ptp(vertices, axis=0).max() == 0:
        raise UnvoxelError(f"{path}: It has no surface. Remove it or export it again.")
    return replace(mesh, vertices=vertices, faces=faces.reshape(-1, 3))
