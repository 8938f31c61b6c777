"""The two camera rigs, and the 20 cameras of Soltani et al. (2017).

A map holds 0 on the background, and up to 1 on the object, where nearer is brighter.
"""

from functools import cache

import numpy as np

from unvoxel.core.depth_buffer import depth_range

RIGS = {"axes": 6, "dodecahedron": 20}  # The number of views.
RADIUS = 0.5  # What the 20 cameras see lies this near to the origin.
_DISTANCE = 1.5
_FAR = _DISTANCE + RADIUS  # A map holds this, less the distance along the camera's axis.
_HALF_VIEW = np.tan(np.radians(43 / 2))
_A, _B, _C = 0.57735, 0.934172, 0.356822
# In the authors' order, and with their Y up.
_CORNERS = (
    *((-_A, -_A, _A), (_B, _C, 0), (_B, -_C, 0), (-_B, _C, 0), (-_B, -_C, 0)),
    *((0, _B, _C), (0, _B, -_C), (_C, 0, -_B), (-_C, 0, -_B), (0, -_B, -_C)),
    *((0, -_B, _C), (_C, 0, _B), (-_C, 0, _B), (_A, _A, -_A), (_A, _A, _A)),
    *((-_A, _A, -_A), (-_A, _A, _A), (_A, -_A, -_A), (_A, -_A, _A), (-_A, -_A, -_A)),
)


@cache
def camera_axes() -> np.ndarray:
    """(20, 3, 3): each camera's down, right and forward, with Z up."""
    ahead = np.array(_CORNERS)[:, [0, 2, 1]] * [-1, 1, -1]
    ahead /= np.linalg.norm(ahead, axis=1, keepdims=True)
    right = np.cross(ahead, [0, 0, 1]) / np.hypot(ahead[:, :1], ahead[:, 1:2])
    return np.stack([np.cross(ahead, right), right, ahead], 1)


def pixel_width(size: int) -> float:
    """Of a pixel at the origin."""
    return 2 * _HALF_VIEW * _DISTANCE / size


def project(points: np.ndarray, view: int, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Where a camera sees (N, 3) points: (N, 2) rows and columns, and the (N,) values of its map."""
    local = points @ camera_axes()[view].T.astype(points.dtype)
    distances = local[:, 2] + _DISTANCE
    return local[:, :2] * (float(size / 2 / _HALF_VIEW) / distances)[:, None] + size / 2, _FAR - distances


def unproject(pixels: np.ndarray, values: np.ndarray, view: int, size: int) -> np.ndarray:
    """(N, 3) the inverse of `project`."""
    distances = _FAR - values
    across = (pixels - size / 2) * (2 * _HALF_VIEW / size * distances)[:, None]
    return np.column_stack([across, distances - _DISTANCE]) @ camera_axes()[view]


def fit_to_rig(vertices: np.ndarray) -> np.ndarray:
    """(V, 3) with the bounding box centred, and as large as the cameras see whole."""
    centred = vertices - (vertices.min(0) + vertices.max(0)) / 2
    return centred * (0.98 * RADIUS / np.linalg.norm(centred, axis=1).max())


def render_maps(vertices: np.ndarray, faces: np.ndarray, size: int) -> np.ndarray:
    """(20, size, size) float32 depth maps of a mesh that lies within RADIUS, top row first."""
    maps = np.empty((RIGS["dodecahedron"], size, size), np.float32)
    for view in range(len(maps)):
        pixels, values = project(vertices, view, size)
        # Only the distance's inverse is linear across a triangle's picture.
        nearness = depth_range(np.column_stack([pixels, 1 / (_FAR - values)]), faces, size)[1]
        maps[view] = _FAR - 1 / nearness.clip(1 / _FAR)
    return maps
