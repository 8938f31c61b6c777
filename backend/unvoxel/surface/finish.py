"""From the dense mesh of marching cubes to the finished surface."""

from collections.abc import Callable

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from unvoxel.blocks.grid import Blocks
from unvoxel.options import Options
from unvoxel.surface.mesh import Surface


def finish(
    vertices: np.ndarray,
    faces: np.ndarray,
    blocks: Blocks,
    options: Options,
    progress: Callable[[str, float], None],
) -> Surface:
    """Colour a closed mesh of `vertices` (V, 3) and `faces` (F, 3), in block coordinates."""
    progress("Colouring", 0.0)
    exposed = blocks.filled & ~ndimage.binary_erosion(blocks.filled)
    shown = blocks.labels[exposed]
    if (shown == shown[0]).all():
        return Surface(vertices, faces, np.full(len(faces), shown[0], np.uint16), blocks.palette)
    nearest = KDTree(np.argwhere(exposed) + 0.5).query(vertices[faces].mean(1))[1]
    return Surface(vertices, faces, shown[nearest], blocks.palette)
