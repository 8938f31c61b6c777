"""A surface as mesh files want it: in place, with one colour, normal and UV to a vertex."""

from dataclasses import dataclass, replace

import numpy as np

from unvoxel.blocks.placement import transformed
from unvoxel.surface.mesh import Surface


@dataclass(frozen=True)
class ExportMesh:
    vertices: np.ndarray  # (V, 3) float32
    faces: np.ndarray  # (F, 3) int32
    labels: np.ndarray  # (V,) uint16
    normals: np.ndarray | None = None  # (V, 3) float32
    uvs: np.ndarray | None = None  # (V, 2) float32


def placed(surface: Surface, transform: np.ndarray) -> Surface:
    """The surface moved by `transform` (4, 4), still facing outward if that mirrors it."""
    if np.array_equal(transform, np.eye(4)):
        return surface
    axes = transform[:3, :3] / np.abs(transform[:3, :3]).max()
    order = slice(None, None, -1 if np.linalg.det(axes) < 0 else 1)
    normals = surface.normals
    if normals is not None:
        normals = unit(normals.reshape(-1, 3) @ np.linalg.inv(axes)).reshape(-1, 3, 3)[:, order]
    return replace(
        surface,
        vertices=transformed(surface.vertices, transform).astype(np.float32),
        faces=surface.faces[:, order],
        normals=normals,
        uvs=None if surface.uvs is None else surface.uvs[:, order],
    )


def face_normals(surface: Surface) -> np.ndarray:
    """(F, 3), each twice as long as its face's area."""
    a, b, c = surface.vertices.astype(np.float64)[surface.faces.T]
    return np.cross(b - a, c - a)


def with_normals(surface: Surface) -> Surface:
    """Adds smooth normals if it has none. They come first, so that colour borders leave no crease."""
    if surface.normals is not None:
        return surface
    from unvoxel.surface.normals import summed_normals  # Numba is slow to import.

    normals = unit(summed_normals(surface.vertices, surface.faces).astype(np.float64))
    return replace(surface, normals=normals.take(surface.faces, 0))


def unit(vectors: np.ndarray) -> np.ndarray:
    """`vectors` (N, 3) at length 1, as float32. Those with no length point up."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.where(lengths > 0, vectors / np.where(lengths > 0, lengths, 1), (0, 0, 1)).astype(np.float32)


def split(surface: Surface, chosen: np.ndarray | slice = slice(None)) -> ExportMesh:
    """The `chosen` faces, with each vertex repeated wherever its corners differ."""
    labels = surface.labels[chosen]
    plain = surface.normals is None and surface.uvs is None
    if plain and len(labels) == len(surface.faces) and (labels == labels[0]).all():
        return ExportMesh(surface.vertices, surface.faces, np.full(len(surface.vertices), labels[0]))

    from unvoxel.formats.split_corners import shared_corners  # Numba is slow to import.

    corners = surface.faces[chosen].ravel()  # (C,)
    normals = None if surface.normals is None else surface.normals[chosen].reshape(-1, 3)
    uvs = None if surface.uvs is None else surface.uvs[chosen].reshape(-1, 2)
    traits = [array for array in (labels.repeat(3)[:, None], normals, uvs) if array is not None]
    kept, copies = shared_corners(corners, np.concatenate(traits, 1, dtype=np.float32))
    return ExportMesh(
        surface.vertices.take(corners.take(kept), 0),
        copies.reshape(-1, 3),
        labels.take(kept // 3),
        None if normals is None else normals.take(kept, 0),
        None if uvs is None else uvs.take(kept, 0),
    )
