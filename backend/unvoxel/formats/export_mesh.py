"""A surface as mesh files want it: with one colour, normal and UV to a vertex."""

from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

from unvoxel.core.mesh import Surface

_ROWS_AT_ONCE = 50_000


@dataclass(frozen=True)
class ExportMesh:
    vertices: np.ndarray  # (V, 3), as precise as the surface's
    faces: np.ndarray  # (F, 3) int32
    labels: np.ndarray  # (V,) uint16
    normals: np.ndarray | None = None  # (V, 3) float32
    uvs: np.ndarray | None = None  # (V, 2) float32
    tangents: np.ndarray | None = None  # (V, 4) float32, with a normal map


def split(surface: Surface, chosen: np.ndarray | slice = slice(None)) -> ExportMesh:
    """The `chosen` faces, with each vertex repeated wherever its corners differ."""
    labels = surface.labels[chosen]
    plain = surface.normals is None and surface.uvs is None
    if plain and len(labels) == len(surface.faces) and (labels == labels[0]).all():
        return ExportMesh(surface.vertices, surface.faces, np.full(len(surface.vertices), labels[0]))

    from unvoxel.core.split_corners import shared_corners  # Numba is slow to import.
    from unvoxel.core.tangents import tangents

    corners = surface.faces[chosen].ravel()  # (C,)
    normals = None if surface.normals is None else surface.normals[chosen].reshape(-1, 3)
    uvs = None if surface.uvs is None else surface.uvs[chosen].reshape(-1, 2)
    frames = tangents(surface)[chosen].reshape(-1, 4) if "normal" in surface.maps else None
    traits = [array for array in (labels.repeat(3)[:, None], normals, uvs, frames) if array is not None]
    kept, copies = shared_corners(corners, np.concatenate(traits, 1, dtype=np.float32))
    return ExportMesh(
        surface.vertices.take(corners.take(kept), 0),
        copies.reshape(-1, 3),
        labels.take(kept // 3),
        *(None if values is None else values.take(kept, 0) for values in (normals, uvs, frames)),
    )


def write_rows(file: BinaryIO, row: bytes, values: np.ndarray) -> None:
    for start in range(0, len(values), _ROWS_AT_ONCE):
        batch = values[start : start + _ROWS_AT_ONCE]
        file.write(row * len(batch) % tuple(batch.ravel().tolist()))
