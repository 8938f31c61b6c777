"""Splits a mesh into charts that each lie flat, without overlap, when seen along an axis.

Seen along an axis, the straight borders of block art run along rows of texels and stay crisp.
"""

import numpy as np

from unvoxel.surface.halfedges import face_of, twins
from unvoxel.surface.normals import scaled_normals
from unvoxel.surface.outlines import DIRECTIONS, SIDES
from unvoxel.surface.raster import columns_touched, rows_touched, weights_at
from unvoxel.surface.vectors import Vector, dot, inline, kernel, row, scaled

LEAST_COSINE = 0.5  # Between a face and its chart's axis: no texel is more than twice as long as wide.
SMALL_FACE_COSINE = 0.25  # Small faces may lean further, as that saves many tiny charts.
SMALL_FACE = 0.1  # Square blocks.
CELLS_PER_BLOCK = 4
LAYER_GAP = 3.0  # Cells of depth at which two faces in one cell count as separate layers.
_FRAMES = DIRECTIONS[np.column_stack([SIDES[:, :2], np.arange(6)])].astype(np.float64)  # (6, 3, 3): u, v, up


def make_charts(vertices: np.ndarray, faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The chart of each face (F,), counted from 0, and its corners there (F, 3, 2), in blocks."""
    normals = scaled_normals(vertices, faces)
    areas = np.linalg.norm(normals, axis=1)
    cosines = normals @ DIRECTIONS.T / (areas[:, None] + 1e-30)  # (F, 6)
    fits = cosines > np.where(areas < SMALL_FACE, SMALL_FACE_COSINE, LEAST_COSINE)[:, None]
    views = np.einsum("dij,vj->dvi", _FRAMES, vertices)  # (6, V, 3)
    views -= views.min(1, keepdims=True)
    size = int(views.max() * CELLS_PER_BLOCK) + 2
    seed_of, queue = np.full(len(faces), -1), np.empty(len(faces), np.int64)
    seeds, direction = np.argsort(-areas * cosines.max(1) ** 8, kind="stable"), cosines.argmax(1)
    claims = np.full((size, size, 2), -1.0)  # The chart that last covered each cell, and at what depth.
    _grow(views, faces, twins(faces), fits, direction, seeds, claims, queue, seed_of)
    return np.unique(seed_of, return_inverse=True)[1], views[direction[seed_of, None], faces, :2]


@kernel
def _grow(
    views: np.ndarray,
    faces: np.ndarray,
    twin: np.ndarray,
    fits: np.ndarray,
    direction: np.ndarray,
    seeds: np.ndarray,
    claims: np.ndarray,
    queue: np.ndarray,
    seed_of: np.ndarray,
) -> None:
    for seed in seeds:
        if seed_of[seed] >= 0:
            continue
        view = views[direction[seed]]
        _claim(view, faces, seed, seed, claims)
        seed_of[seed], queue[0], done, found = seed, seed, 0, 1
        while done < found:
            for edge in range(3 * queue[done], 3 * queue[done] + 3):
                face = face_of(twin[edge])
                if (
                    seed_of[face] < 0
                    and fits[face, direction[seed]]
                    and _claim(view, faces, face, seed, claims)
                ):
                    seed_of[face], queue[found] = seed, face
                    found += 1
            done += 1


@inline
def _claim(view: np.ndarray, faces: np.ndarray, face: int, chart: int, claims: np.ndarray) -> bool:
    """Mark the cells under a face, unless another layer of its chart is there, as on a spiral ramp."""
    a = scaled(row(view, faces[face, 0]), float(CELLS_PER_BLOCK))
    b = scaled(row(view, faces[face, 1]), float(CELLS_PER_BLOCK))
    c = scaled(row(view, faces[face, 2]), float(CELLS_PER_BLOCK))
    bottom, top = rows_touched(a, b, c)
    for marking in (False, True):
        for y in range(bottom, top):
            left, right = columns_touched(a, b, c, y)
            for x in range(left, right):
                depth = _depth_at(a, b, c, x + 0.5, y + 0.5)
                if marking:
                    claims[y, x, 0], claims[y, x, 1] = chart, depth
                elif claims[y, x, 0] == chart and abs(claims[y, x, 1] - depth) > LAYER_GAP:
                    return False
    return True


@inline
def _depth_at(a: Vector, b: Vector, c: Vector, x: float, y: float) -> float:
    depth = dot(weights_at(a, b, c, x, y), (a[2], b[2], c[2]))
    return min(max(depth, min(a[2], b[2], c[2])), max(a[2], b[2], c[2]))
