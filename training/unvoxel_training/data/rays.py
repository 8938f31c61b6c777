"""Where parallel rays through the centres of a grid meet a mesh."""

import numba
import numpy as np

_NUDGE = (0.50011, 0.50023)  # Keeps rays off the edges of meshes that were built on a lattice.


def ray_hits(points: np.ndarray, faces: np.ndarray, width: int, height: int) -> tuple[np.ndarray, ...]:
    """Hits of rays along the third axis of (V, 3) `points`, in pixels, sorted by ray and then by depth.

    Returns (H,) arrays: the ray (u * height + v), the depth and the face.
    """
    rays, depths, hit_faces = _rasterise(np.ascontiguousarray(points), faces, width, height)
    if len(rays) == 0:
        return rays, depths, hit_faces
    order = np.argsort(rays * (np.ptp(depths) + 1) + depths)
    return rays[order], depths[order], hit_faces[order]


@numba.njit(cache=True, nogil=True)
def _rasterise(
    points: np.ndarray, faces: np.ndarray, width: int, height: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rays, depths, hit_faces = [0], [0.0], [0]  # The first entries only give the lists their types.
    for face in range(len(faces)):
        a, b, c = points[faces[face, 0]], points[faces[face, 1]], points[faces[face, 2]]
        area = (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
        if abs(area) < 1e-12:
            continue
        for u in _covered(a[0], b[0], c[0], _NUDGE[0], width):
            for v in _covered(a[1], b[1], c[1], _NUDGE[1], height):
                x, y = u + _NUDGE[0], v + _NUDGE[1]
                near_a = ((b[0] - x) * (c[1] - y) - (b[1] - y) * (c[0] - x)) / area
                near_b = ((c[0] - x) * (a[1] - y) - (c[1] - y) * (a[0] - x)) / area
                near_c = 1 - near_a - near_b
                if min(near_a, near_b, near_c) >= 0:
                    rays.append(u * height + v)
                    depths.append(near_a * a[2] + near_b * b[2] + near_c * c[2])
                    hit_faces.append(face)
    return np.array(rays)[1:], np.array(depths)[1:], np.array(hit_faces)[1:]


@numba.njit(cache=True, inline="always")
def _covered(a: float, b: float, c: float, nudge: float, size: int) -> range:
    return range(
        max(int(np.ceil(min(a, b, c) - nudge)), 0), min(int(np.floor(max(a, b, c) - nudge)) + 1, size)
    )
