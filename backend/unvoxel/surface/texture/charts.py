"""Splits a mesh into charts that each lie flat, without overlap, when seen along an axis.

Seen along an axis, the straight borders of block art run along rows of texels and stay crisp.
"""

from typing import NamedTuple

import numpy as np

from unvoxel.core.kernels import helper, inline, kernel
from unvoxel.core.mesh import scaled_normals
from unvoxel.core.raster import Triangle, columns_touched, rows_touched, weights_at
from unvoxel.core.vectors import dot, normal, row
from unvoxel.surface.colour.borders import DIRECTIONS, SIDES
from unvoxel.surface.halfedges import face_of, twins

LEAST_COSINE = 0.5  # Between a face and the axis of a growing chart.
SMALL_FACE_COSINE = 0.25  # Small faces may lean further, as that saves many tiny charts.
SMALL_FACE = 0.1  # Square blocks.
SCRAP, SCRAP_COSINE = 0.5, 0.15  # The faces of a chart of fewer square blocks may lean further still.
SEAM_COST = 0.1  # Of a block of seam, against that of a square block that is seen edge on.
TIDYING_ROUNDS = 16
CELLS_PER_BLOCK = 4
LAYER_GAP = 3.0  # Cells of depth at which two faces in one cell count as separate layers.
_FRAMES = DIRECTIONS[np.column_stack([SIDES[:, :2], np.arange(6)])].astype(np.float64)  # (6, 3, 3): u, v, up


class ChartMap(NamedTuple):
    """The faces of the growing chart, listed by the cells that they touch."""

    cells: np.ndarray  # (N, N, 2) int32: the chart that was last there, and its latest entry
    entries: np.ndarray  # (M, 2) int32: a face, and the cell's entry before it or -1
    used: np.ndarray  # (1,) int64


def make_charts(vertices: np.ndarray, faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The chart of each face (F,), counted from 0, and its corners there (F, 3, 2), in blocks."""
    normals = scaled_normals(vertices, faces)
    areas = np.linalg.norm(normals, axis=1)
    cosines = normals @ DIRECTIONS.T / (areas[:, None] + 1e-30)  # (F, 6)
    fits = cosines > np.where(areas < SMALL_FACE, SMALL_FACE_COSINE, LEAST_COSINE)[:, None]
    views = np.einsum("dij,vj->dvi", _FRAMES, vertices)  # (6, V, 3)
    views = (views - views.min(1, keepdims=True)) * CELLS_PER_BLOCK
    twin, seeds = twins(faces), np.argsort(-areas * cosines.max(1) ** 8, kind="stable")
    claims, queue = _empty_map(views, faces, areas), np.empty(len(faces), np.int64)

    def grown(fits: np.ndarray, direction: np.ndarray) -> np.ndarray:
        seed_of = np.full(len(faces), -1)
        claims.cells[:], claims.used[:] = -1, 0
        _grow(views, faces, twin, fits, direction, seeds, claims, queue, seed_of)
        return seed_of

    direction = cosines.argmax(1)
    seed_of = grown(fits, direction)
    is_scrap = np.bincount(seed_of, areas)[seed_of] < SCRAP
    fits[is_scrap] = cosines[is_scrap] > SCRAP_COSINE
    direction = direction[grown(fits, direction)]
    seams = SEAM_COST * np.linalg.norm(vertices[faces] - vertices[np.roll(faces, -1, 1)], axis=2).ravel()
    costs = np.where(fits | (cosines > SMALL_FACE_COSINE), areas[:, None] * (1 - cosines), np.inf)
    _tidy(costs, seams.astype(np.float64), twin, direction)
    seed_of = grown(direction[:, None] == np.arange(6), direction)
    flat = views[direction[:, None], faces, :2] / CELLS_PER_BLOCK
    return np.unique(seed_of, return_inverse=True)[1], flat


@kernel
def _tidy(costs: np.ndarray, seams: np.ndarray, twin: np.ndarray, direction: np.ndarray) -> None:
    """Hand each face to a neighbouring chart if that costs less, in stretch (F, 6) and in `seams` (3F,)."""
    for _ in range(TIDYING_ROUNDS):
        moved = False
        for face in range(len(direction)):
            best, least = direction[face], np.inf
            for offer in range(3 * face - 1, 3 * face + 3):  # Its own direction, then its neighbours'.
                way = direction[face if offer < 3 * face else face_of(twin[offer])]
                cost = costs[face, way]
                for edge in range(3 * face, 3 * face + 3):
                    cost += seams[edge] * (direction[face_of(twin[edge])] != way)
                if cost < least:
                    best, least = way, cost
            moved |= best != direction[face]
            direction[face] = best
        if not moved:
            return


def _empty_map(views: np.ndarray, faces: np.ndarray, areas: np.ndarray) -> ChartMap:
    size, extents = int(views.max()) + 2, np.ptp(views[0, faces], axis=1).max(1)
    most_cells = (areas * CELLS_PER_BLOCK**2 + 4 * extents + 4).sum()
    return ChartMap(
        np.full((size, size, 2), -1, np.int32),
        np.empty((int(most_cells) + 1, 2), np.int32),
        np.zeros(1, np.int64),
    )


@kernel
def _grow(
    views: np.ndarray,
    faces: np.ndarray,
    twin: np.ndarray,
    fits: np.ndarray,
    direction: np.ndarray,
    seeds: np.ndarray,
    claims: ChartMap,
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


@helper
def _claim(view: np.ndarray, faces: np.ndarray, face: int, chart: int, claims: ChartMap) -> bool:
    """Enter a face in the map, unless another layer of its chart is there, as on a spiral ramp."""
    own = _triangle(view, faces, face)
    bottom, top = rows_touched(own[0], own[1], own[2])
    for entering in (False, True):
        for y in range(bottom, top):
            left, right = columns_touched(own[0], own[1], own[2], y)
            for x in range(left, right):
                entry = claims.cells[y, x, 1] if claims.cells[y, x, 0] == chart else -1
                if entering:
                    claims.entries[claims.used[0], 0], claims.entries[claims.used[0], 1] = face, entry
                    claims.cells[y, x, 0], claims.cells[y, x, 1] = chart, claims.used[0]
                    claims.used[0] += 1
                while not entering and entry >= 0:
                    if _clash(own, _triangle(view, faces, claims.entries[entry, 0]), x + 0.5, y + 0.5):
                        return False
                    entry = claims.entries[entry, 1]
    return True


@inline
def _triangle(view: np.ndarray, faces: np.ndarray, face: int) -> Triangle:
    return row(view, faces[face, 0]), row(view, faces[face, 1]), row(view, faces[face, 2])


@inline
def _clash(one: Triangle, other: Triangle, x: float, y: float) -> bool:
    """Whether two faces overlap, or lie so close at different depths that their colours would mix."""
    if abs(_depth_at(one, x, y) - _depth_at(other, x, y)) > LAYER_GAP:
        return True
    return not (_lies_beyond(one, other) or _lies_beyond(other, one))


@inline
def _lies_beyond(one: Triangle, other: Triangle) -> bool:
    """Whether `other` is wholly outside one side of `one`."""
    a, b, c = one
    for _ in range(3):
        if max(normal(a, b, other[0])[2], normal(a, b, other[1])[2], normal(a, b, other[2])[2]) < 1e-9:
            return True
        a, b, c = b, c, a
    return False


@inline
def _depth_at(triangle: Triangle, x: float, y: float) -> float:
    a, b, c = triangle
    depth = dot(weights_at(a, b, c, x, y), (a[2], b[2], c[2]))
    return min(max(depth, min(a[2], b[2], c[2])), max(a[2], b[2], c[2]))
