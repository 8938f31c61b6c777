"""Finds where a mesh passes through itself."""

import numpy as np

from unvoxel.core.kernels import helper, inline, kernel
from unvoxel.core.vectors import add, cross, dot, normal, row, scaled, set_row, sub
from unvoxel.surface.box_tree import box_tree

TOUCHING = 1e-5  # Blocks. An edge that pokes no further through a face only touches it.


def intersections(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """(N, 3) one point on each face that crosses another."""
    (order, tree), places = box_tree(vertices, faces), np.full((len(faces), 3), np.nan)
    _search(vertices, faces[order], tree, np.empty((256, 2), np.int64), places)
    return places[~np.isnan(places[:, 0])]


@kernel
def _search(
    vertices: np.ndarray, faces: np.ndarray, tree: np.ndarray, stack: np.ndarray, places: np.ndarray
) -> None:
    leaves, waiting = len(tree) // 2, 1
    stack[0, 0] = stack[0, 1] = 1
    while waiting:
        waiting -= 1
        one, other = stack[waiting, 0], stack[waiting, 1]
        if one >= leaves:
            if _shared_corners(faces, one - leaves, other - leaves) < 2:  # Else they meet along an edge.
                _pierce(vertices, faces, one - leaves, other - leaves, places)
                _pierce(vertices, faces, other - leaves, one - leaves, places)
            continue
        for left in range(2 * one, 2 * one + 2):
            for right in range(max(2 * other, left), 2 * other + 2):
                stack[waiting, 0], stack[waiting, 1] = left, right
                waiting += _overlap(tree, left, right)


@inline
def _shared_corners(faces: np.ndarray, one: int, other: int) -> int:
    shared = 0
    for corner in range(3):
        for partner in range(3):
            shared += faces[one, corner] == faces[other, partner]
    return shared


@inline
def _overlap(tree: np.ndarray, one: int, other: int) -> bool:
    overlap = True
    for axis in range(3):
        overlap &= (tree[one, axis] <= -tree[other, axis + 3]) & (tree[other, axis] <= -tree[one, axis + 3])
    return overlap


@helper
def _pierce(vertices: np.ndarray, faces: np.ndarray, face: int, other: int, places: np.ndarray) -> None:
    """If an edge of `other` passes through `face`, note where."""
    a, b, c = row(vertices, faces[face, 0]), row(vertices, faces[face, 1]), row(vertices, faces[face, 2])
    up = normal(a, b, c)
    least = TOUCHING**2 * dot(up, up)
    p, q, r = row(vertices, faces[other, 0]), row(vertices, faces[other, 1]), row(vertices, faces[other, 2])
    for _ in range(3):
        start, end = dot(up, sub(p, a)), dot(up, sub(q, a))
        if start * end < 0 and min(start**2, end**2) > least:
            point = add(p, scaled(sub(q, p), start / (start - end)))
            u, v, w = sub(a, point), sub(b, point), sub(c, point)
            if min(dot(up, cross(u, v)), dot(up, cross(v, w)), dot(up, cross(w, u))) >= 0:
                set_row(places, face, point)
        p, q, r = q, r, p
