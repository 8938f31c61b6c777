"""Boxes within boxes round the faces of a mesh, for finding those near a place."""

import numpy as np


def box_tree(vertices: np.ndarray, faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An order (F,) for the faces, and their boxes (2L, 6) as lows and negated highs.

    Box n holds 2n and 2n + 1, and the ordered faces' own boxes start at L.
    """
    corners = vertices.take(faces.T, 0)  # (3, F, 3)
    order = np.argsort(_morton_codes(corners.sum(0)), kind="stable")
    level = 1 << (len(faces) - 1).bit_length()
    tree = np.full((2 * level, 6), np.inf, np.float32)
    tree[level : level + len(faces)] = np.hstack([corners.min(0), -corners.max(0)])[order]
    while level > 1:
        tree[level // 2 : level] = np.minimum(tree[level : 2 * level : 2], tree[level + 1 : 2 * level : 2])
        level //= 2
    return order, tree


def _morton_codes(points: np.ndarray) -> np.ndarray:
    """(N,) keys that sort near points together."""
    cells = ((points - points.min()) / np.ptp(points) * 1023).astype(np.int64)
    for shift, mask in ((16, 0x030000FF), (8, 0x0300F00F), (4, 0x030C30C3), (2, 0x09249249)):
        cells = (cells | cells << shift) & mask
    return cells @ [1, 2, 4]
