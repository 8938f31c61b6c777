"""The one way from a field to a dense mesh."""

import numpy as np

from unvoxel.field.bounded import Field
from unvoxel.field.dense import DenseField
from unvoxel.field.lattice import MARGIN
from unvoxel.field.mirrors import Mirrors
from unvoxel.surface.mesher.marching import march
from unvoxel.surface.mesher.shells import drop_small_shells, drop_stray_shells
from unvoxel.surface.mirroring import whole_mesh


def mesh(
    field: Field | DenseField, scale: int, least_volume: float = 0.0, mirrors: Mirrors = ()
) -> tuple[np.ndarray, np.ndarray]:
    """Closed and manifold, in blocks: (V, 3) float32 vertices and (F, 3) int32 faces.

    It has no shell that stands for no block, nor one under the `least_volume` beside a larger one.
    """
    if isinstance(field, Field):
        vertices, faces = whole_mesh(*_part(field, scale, mirrors), mirrors)
    else:
        vertices, faces = march(field, scale)
    return drop_small_shells(vertices, faces, least_volume) if least_volume else (vertices, faces)


def _part(field: Field, scale: int, mirrors: Mirrors) -> tuple[np.ndarray, np.ndarray]:
    shift = np.subtract(field.origin, MARGIN, dtype=np.float32)
    mirrors = tuple(mirror._replace(plane=mirror.plane - float(shift[mirror.axis])) for mirror in mirrors)
    for axis, plane, _ in mirrors:
        field = field.only(field.cells[:, axis] >= plane)
    vertices, faces = drop_stray_shells(*march(field, scale, mirrors), field.lattice, mirrors)
    vertices += shift
    return vertices, faces
