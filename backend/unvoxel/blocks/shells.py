"""The shells of a mesh: its boxes, sheets and skins, whether or not their vertices are welded."""

from dataclasses import replace

import numpy as np

from unvoxel.blocks.source import SourceMesh
from unvoxel.core.graphs import linked

_WELD = 2e-6  # Of the model's size.


def with_triangles(mesh: SourceMesh, triangles: np.ndarray) -> SourceMesh:
    """The mesh with these corners (F, 3, 3), of which no two faces share any."""
    faces = np.arange(3 * len(triangles)).reshape(-1, 3)
    return replace(mesh, vertices=triangles.reshape(-1, 3), faces=faces, bones=None)


def row_numbers(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For whole `rows` (N, C): the first of each distinct row (D,), and which of those each one is (N,)."""
    keys = np.zeros(len(rows), np.uint64)
    for column in rows.astype(np.int64).view(np.uint64).T:  # A hash sorts ten times faster than rows do.
        keys = (keys ^ keys >> np.uint64(29) ^ column) * np.uint64(0x9E3779B97F4A7C15)
    return np.unique(keys, return_index=True, return_inverse=True)[1:]


def find_shells(triangles: np.ndarray) -> np.ndarray:
    """(F,) the shell of each of `triangles` (F, 3, 3), counted from 0.

    Where over two faces share an edge, they pair up in their order, as exporters write box after box.
    """
    points = triangles.reshape(-1, 3) - triangles.min((0, 1))
    starts = row_numbers(np.rint(points / (_WELD * points.max())))[1].reshape(-1, 3)
    ends = np.roll(starts, -1, 1)
    edges = (np.minimum(starts, ends) << 32 | np.maximum(starts, ends)).ravel()
    order = np.argsort(edges, kind="stable")
    edges = edges[order]
    place = np.arange(len(edges)) - np.searchsorted(edges, edges)
    seconds = np.flatnonzero(place % 2)
    return linked(len(triangles), order[seconds - 1] // 3, order[seconds] // 3)


def bounds_by(groups: np.ndarray, lows: np.ndarray, highs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(G, C) the least of `lows` (N, C) and the greatest of `highs` in each of `groups` (N,)."""
    low, high = np.full((2, lows.shape[1], groups.max() + 1), np.inf) * [[[1]], [[-1]]]
    for column in range(lows.shape[1]):
        np.minimum.at(low[column], groups, lows[:, column])
        np.maximum.at(high[column], groups, highs[:, column])
    return low.T, high.T


def flat_shells(spans: np.ndarray, shells: np.ndarray) -> np.ndarray:
    """(S,) bool: the sheets, given the faces' normals (F, 3), each as long as the face's area."""
    areas = np.linalg.norm(spans, axis=1)
    largest = np.zeros(shells.max() + 1, int)
    largest[shells[np.argsort(areas)]] = np.argsort(areas)
    facing = np.abs((spans * (spans / areas[:, None])[largest[shells]]).sum(1))
    return np.bincount(shells, facing) > 0.985 * np.bincount(shells, areas)


def without_inflation(
    triangles: np.ndarray, shells: np.ndarray, pixel: float
) -> tuple[np.ndarray, np.ndarray]:
    """`triangles` (F, 3, 3), with each box that is a slightly larger copy of another laid tightly on it.

    Such boxes are the hats and clothes of Minecraft's skins, whose pixels then colour the box within.
    Also returns (F,) a face of that box, or -1.
    """
    from scipy.spatial import KDTree

    low, high = bounds_by(shells, triangles.min(1), triangles.max(1))
    sizes, boxes = (high - low).sum(1), np.flatnonzero(np.bincount(shells) <= 12)
    centres = (low + high)[boxes] / 2
    alike = linked(len(boxes), *KDTree(centres).query_pairs(0.02 * pixel, output_type="ndarray").T)
    order, tight = np.argsort(shells, kind="stable"), triangles.copy()
    faces = np.split(order, np.bincount(shells).cumsum()[:-1])
    beneath = np.full(len(shells), -1)
    for group in np.flatnonzero(np.bincount(alike) > 1):
        nested = sorted(boxes[alike == group], key=lambda shell: sizes[shell])
        for inner, outer in zip(nested, nested[1:], strict=False):
            corners = triangles[faces[inner]].reshape(-1, 3)
            gaps, nearest = KDTree(corners).query(triangles[faces[outer]])
            if np.ptp(gaps) < 0.02 * pixel and 0.01 * pixel < gaps.max() < 0.6 * np.sqrt(3) * pixel:
                away = (triangles[faces[outer]] - corners[nearest]) / gaps[..., None]
                tight[faces[outer]] = tight[faces[inner]].reshape(-1, 3)[nearest] + 0.008 * pixel * away
                beneath[faces[outer]] = faces[inner][0]
    return tight, beneath
