"""How alike two shapes are."""

import numpy as np
from scipy.spatial import KDTree

from unvoxel.core.mesh import scaled_normals
from unvoxel_training.data.generated import Mesh
from unvoxel_training.data.rays import first_hits

_EYES = np.array([(1.0, -1.3, 0.8), (-1.3, -1.0, 0.6), (-1.0, 1.3, 0.9), (1.3, 1.0, -0.6)])
_SIDE = 256
_F1_SAMPLES = 20_000
_F1_DISTANCE = 0.01  # Of the grid's side.


def iou(a: np.ndarray, b: np.ndarray) -> float:
    """Intersection over union of two boolean grids, in percent."""
    return 100 * np.count_nonzero(a & b) / max(np.count_nonzero(a | b), 1)


def f1(a: np.ndarray, b: np.ndarray) -> float:
    """The harmonic mean of how much of each grid's surface is near the other's, in percent."""
    points = [_face_centres(grid) / len(grid) for grid in (a, b)]
    if min(map(len, points)) == 0:
        return 0.0
    near = []
    for these, those in (points, points[::-1]):
        sample = these[np.random.default_rng(0).integers(len(these), size=_F1_SAMPLES)]
        tree = KDTree(those, balanced_tree=False, compact_nodes=False)
        near.append(np.isfinite(tree.query(sample, distance_upper_bound=_F1_DISTANCE)[0]).mean())
    return 200 * near[0] * near[1] / max(near[0] + near[1], 1e-9)


def _face_centres(grid: np.ndarray) -> np.ndarray:
    """(N, 3) the middles of the exposed voxel faces."""
    padded, centres = np.pad(grid, 1), []
    for axis in range(3):
        exposed = np.diff(padded, axis=axis)
        centres.append(
            np.stack(np.unravel_index(np.flatnonzero(exposed), exposed.shape), 1) + np.eye(3)[axis] / 2
        )
    return np.concatenate(centres)


def shading_error(mesh: Mesh, truth: Mesh) -> float:
    """The mean angle in degrees between the face normals seen from four oblique views, where both show."""
    low, high = truth[0].min(0), truth[0].max(0)
    frame = (low + high) / 2, 1.5 * (high - low).max()
    cosines = np.concatenate(
        [
            (_normal_picture(mesh, eye, *frame) * _normal_picture(truth, eye, *frame)).sum(2).ravel()
            for eye in _EYES
        ]
    )
    cosines = cosines[np.isfinite(cosines)]
    return float(np.degrees(np.arccos(cosines.clip(-1, 1))).mean()) if len(cosines) else 90.0


def _normal_picture(mesh: Mesh, eye: np.ndarray, centre: np.ndarray, width: float) -> np.ndarray:
    """(_SIDE, _SIDE, 3) unit normals as (down, right, away from the eye), NaN on the background."""
    away = -eye / np.linalg.norm(eye)
    right = np.cross(away, [0, 0, 1]) / np.hypot(*away[:2])
    points = (mesh[0] - centre) @ np.stack([np.cross(away, right), right, away], 1) * (
        _SIDE / width
    ) + _SIDE / 2
    rays, _, faces = first_hits(points, mesh[1], _SIDE)
    normals = scaled_normals(points, mesh[1][faces])
    picture = np.full((_SIDE * _SIDE, 3), np.nan)
    # True meshes may be wound either way, so every normal is turned to the same side.
    picture[rays] = normals / (np.linalg.norm(normals, axis=1) * np.sign(normals[:, 2]))[:, None]
    return picture.reshape(_SIDE, _SIDE, 3)
