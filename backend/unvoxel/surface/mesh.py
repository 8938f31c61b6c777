"""The finished mesh."""

from dataclasses import dataclass

import numpy as np

from unvoxel.blocks.grid import Palette


@dataclass(frozen=True)
class Surface:
    """A closed, manifold, outward-facing triangle mesh. Colour borders run along its edges."""

    vertices: np.ndarray  # (V, 3) float32, welded
    faces: np.ndarray  # (F, 3) int32, anticlockwise from outside
    labels: np.ndarray  # (F,) uint16, rows of the palette
    palette: Palette
    normals: np.ndarray | None = None  # (F, 3, 3) float32 per corner, split at sharp edges; None is smooth
    uvs: np.ndarray | None = None  # (F, 3, 2) float32 per corner, origin at the texture's bottom left
    texture: np.ndarray | None = None  # (H, W, 3) uint8, sRGB, top row first
    notes: tuple[str, ...] = ()  # What the user should know about this result.
