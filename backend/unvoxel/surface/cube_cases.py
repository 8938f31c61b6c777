"""The triangles of each marching-cubes case.

They are the faces of the convex hull of a cube's inside corners and cut edges (Bhaniramka, Wenger and
Crawfis, 2004). Inside corners are therefore always joined, even across the cube, and the mesh is manifold.
"""

from functools import cache

import numpy as np
from scipy.spatial import ConvexHull

from unvoxel.shape.lattice import CORNERS

# (12, 2): each edge's lower corner and its axis.
EDGES = np.array([(corner, axis) for axis in range(3) for corner in range(8) if not CORNERS[corner, axis]])


@cache
def cube_cases() -> tuple[np.ndarray, np.ndarray]:
    """By case: (256,) how many triangles it has, and (256, 6, 3) their edges, anticlockwise from outside."""
    counts, triangles = np.zeros(256, np.uint8), np.zeros((256, 6, 3), np.uint8)
    starts, ends = EDGES[:, 0], EDGES[:, 0] | 4 >> EDGES[:, 1]
    middles = (CORNERS[starts] + CORNERS[ends]) / 2
    for case in range(1, 255):
        inside = (case >> np.arange(8) & 1).astype(bool)
        cut = np.flatnonzero(inside[starts] != inside[ends])
        points = np.concatenate([middles[cut], CORNERS[inside]])
        hull = ConvexHull(points)
        a, b, c = points[hull.simplices].transpose(1, 0, 2)
        on_cube = ((a == b) & (b == c) & (a != 0.5)).any(1)
        outward = np.linalg.det(np.stack([b - a, c - a, hull.equations[:, :3]], 1)) > 0
        found = cut[np.where(outward[:, None], hull.simplices, hull.simplices[:, ::-1])[~on_cube]]
        counts[case], triangles[case, : len(found)] = len(found), found
    return counts, triangles
