"""The one way from a field to a dense mesh."""

import numpy as np

from unvoxel.field.bounded import Field
from unvoxel.field.dense import DenseField
from unvoxel.field.lattice import MARGIN
from unvoxel.surface.mesher.marching import march
from unvoxel.surface.mesher.shells import drop_small_shells, drop_stray_shells


def mesh(field: Field | DenseField, scale: int, least_volume: float = 0.0) -> tuple[np.ndarray, np.ndarray]:
    """Closed and manifold, in blocks: (V, 3) float32 vertices and (F, 3) int32 faces.

    It has no shell that stands for no block, nor one under the `least_volume` beside a larger one.
    """
    vertices, faces = march(field, scale)
    if isinstance(field, Field):
        vertices, faces = drop_stray_shells(vertices, faces, field.lattice)
        vertices += np.subtract(field.origin, MARGIN, dtype=np.float32)
    return drop_small_shells(vertices, faces, least_volume) if least_volume else (vertices, faces)
