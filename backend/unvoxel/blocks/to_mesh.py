"""Blocks as they look: a mesh of their exposed sides."""

import numpy as np

from unvoxel.blocks.grid import Blocks
from unvoxel.core.grids import flat_strides
from unvoxel.core.limits import MAX_TRIANGLES, check_count
from unvoxel.core.mesh import Surface


def block_mesh(blocks: Blocks) -> Surface:
    """Flat-shaded, in block coordinates. Faces 2n and 2n + 1 are corners 0, 1, 2 and 0, 2, 3 of one side.

    Unlike a finished surface, it is not manifold where blocks meet only along an edge or at a corner.
    """
    padded = np.pad(blocks.labels, 1)
    filled, strides = padded > 0, flat_strides(padded.shape)
    quads: list[np.ndarray] = []
    labels, normals = [], []
    for axis in range(3):
        along, u, v = np.roll(strides, -axis)
        for sign in (-1, 1):
            cells = np.flatnonzero(filled & ~np.roll(filled, -sign, axis))
            check_count(2 * (len(cells) + sum(map(len, quads))), MAX_TRIANGLES, "triangles as blocks")
            quads.append(cells[:, None] + np.array([0, u, u + v, v])[::sign] + along * (sign > 0))
            shown = blocks.labels_from(axis + 3 * (sign < 0))
            labels.append((padded if shown is blocks.labels else np.pad(shown, 1)).reshape(-1)[cells])
            normals.append(np.tile(np.float32(sign) * np.eye(3, dtype=np.float32)[axis], (len(cells), 1)))
    corners, index = np.unique(np.concatenate(quads).ravel(), return_inverse=True)
    return Surface(
        vertices=np.column_stack(np.unravel_index(corners, padded.shape)).astype(np.float32) - 1,
        faces=index.astype(np.int32).reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3),
        labels=np.concatenate(labels).repeat(2),
        palette=blocks.palette,
        normals=np.concatenate(normals).repeat(6, 0).reshape(-1, 3, 3),
    )
