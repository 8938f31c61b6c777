"""From the dense mesh of marching cubes to the finished surface."""

from collections.abc import Callable
from functools import partial

import numpy as np

from unvoxel.blocks.grid import Blocks
from unvoxel.options import Options
from unvoxel.surface.cut import cut_along_borders
from unvoxel.surface.mesh import Surface
from unvoxel.surface.normals import corner_normals, scaled_normals
from unvoxel.surface.outlines import exposed_labels
from unvoxel.surface.paint import labels_of, paint_of
from unvoxel.surface.separate import separated
from unvoxel.surface.simplify import Limits, simplify


def finish(
    vertices: np.ndarray,
    faces: np.ndarray,
    blocks: Blocks,
    options: Options,
    progress: Callable[[str, float], None],
) -> Surface:
    """Colour and simplify a closed mesh of `vertices` (V, 3) and `faces` (F, 3), in block coordinates."""
    vertices, faces = np.ascontiguousarray(vertices, np.float32), np.ascontiguousarray(faces, np.int32)
    progress("Colouring", 0.0)
    exposed = exposed_labels(blocks.labels)
    shown = np.unique(exposed[exposed > 0])
    if len(shown) == 1:
        labels = np.full(len(faces), shown[0], np.uint16)
        if options.faces == 0:
            return Surface(vertices, faces, labels, blocks.palette)
    else:
        labeller = partial(labels_of, paint_of(blocks, exposed))
        vertices, faces, labels = cut_along_borders(vertices, faces, labeller)
    limits = _limits(vertices, blocks, options)
    if options.faces == 0:
        return Surface(separated(vertices, limits.walls), faces, labels, blocks.palette)
    vertices, faces, kept, tolerance = simplify(
        vertices, faces, labels, limits, partial(progress, "Simplifying")
    )
    vertices = separated(vertices, limits.walls)
    if kept is None and len(shown) > 1:
        kept = labeller(vertices[faces].mean(1), scaled_normals(vertices, faces).astype(np.float32))
    elif kept is None:
        kept = labels[: len(faces)]
    return Surface(vertices, faces, kept, blocks.palette, corner_normals(vertices, faces, tolerance))


def _limits(vertices: np.ndarray, blocks: Blocks, options: Options) -> Limits:
    """The ground and the ends of a tile are walls, which the mesh stays on and within."""
    walls, seams = np.array([[-np.inf] * 3, [np.inf] * 3]), 0
    walls[0, 2] = vertices[:, 2].min()
    for axis in map("xyz".index, options.tileable or ""):
        walls[:, axis] = vertices[:, axis].min(), vertices[:, axis].max()
        seams |= 0b1001 << axis
    return Limits(walls, seams, blocks.fit == "keep", options.faces)
