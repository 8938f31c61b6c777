"""Where parallel rays through the centres of a grid meet a mesh."""

import numpy as np

from unvoxel.blocks.crossings import find_crossings


def ray_hits(points: np.ndarray, faces: np.ndarray, width: int, height: int) -> tuple[np.ndarray, ...]:
    """Hits of rays along the third axis of (V, 3) `points`, in pixels, sorted by ray and then by depth.

    Returns (H,) arrays: the ray (u * height + v), the depth and the face.
    """
    found = find_crossings(points, faces, axes=(2,))
    u, v = found.cells[:, 0], found.cells[:, 1]
    hits = np.flatnonzero((u >= 0) & (u < width) & (v >= 0) & (v < height))
    rays, depths = (u * height + v)[hits].astype(np.int64), found.depths[hits].astype(np.float64)
    order = np.argsort(rays * (2 * abs(depths).max(initial=0) + 1) + depths)
    return rays[order], depths[order], found.faces[hits[order]].astype(np.int64)


def first_hits(cells: np.ndarray, faces: np.ndarray, side: int) -> tuple[np.ndarray, ...]:
    """For each covered pixel of a square picture: its flat index, and the nearest depth and face."""
    rays, depths, hit_faces = ray_hits(cells, faces, side, side)
    first = np.diff(rays, prepend=-1) > 0
    return rays[first], depths[first], hit_faces[first]
