"""Telling copies and near copies of a model, so that none is on both sides of a split."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from unvoxel.core.errors import UnvoxelError

_NEAR = 0.15  # Between signatures. Stretching a model by a tenth or remeshing it seldom moves it as far.
_HELD_OUT = 1 / 6
_MOST_HELD_OUT = 150


def signature(points: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """(20,) from (N, 3) even samples of a surface. Pose, size, mirroring and triangles do not change it."""
    points = points - points.mean(0)
    points /= np.sqrt(np.mean(points**2) * 3)
    radii = np.linalg.norm(points, axis=1)
    spreads, axes = (
        np.linalg.eigvalsh(np.cov(points.T)),
        np.linalg.eigvalsh(normals.T @ normals / len(normals)),
    )
    heights = abs(np.einsum("nd,nd->n", points, normals))  # Of each sample's plane above the centre.
    shares = np.linspace(0.04, 0.96, 7)
    return np.concatenate(
        [np.quantile(radii, shares), np.quantile(heights, shares), np.sqrt(spreads.clip(0)), axes]
    )


def families(signatures: np.ndarray, near: float = _NEAR) -> np.ndarray:
    """(N,) labels that are equal for (N, D) signatures with a chain of near ones between them."""
    distances, others = KDTree(signatures).query(signatures, 32, distance_upper_bound=near)
    these, which = np.nonzero(np.isfinite(distances))
    links = coo_array((np.ones(len(these)), (these, others[these, which])), (len(signatures),) * 2)
    return connected_components(links, directed=False)[1]


def held_out(signatures: np.ndarray, seed: int) -> np.ndarray:
    """(N,) bool: about a sixth of the meshes, in whole families."""
    wanted = min(max(round(len(signatures) * _HELD_OUT), 1), _MOST_HELD_OUT)
    # In a folder of bottles, say, everything is near something, so only closer copies can be kept together.
    for near in _NEAR / 2.0 ** np.arange(4):
        labels = families(signatures, near)
        sizes = np.bincount(labels)
        if sizes.max() <= len(labels) * 2 / 3:
            break
    if len(sizes) < 2:
        raise UnvoxelError("Training needs at least two different shapes, and does well from 30. Add more.")
    order = np.random.default_rng(seed).permutation(len(sizes))
    order = order[np.argsort(sizes[order] > max(wanted // 2, 1), kind="stable")]  # Large families go last.
    order = order[order != sizes.argmax()]
    count = np.searchsorted(np.cumsum(sizes[order]), wanted) + 1
    return np.isin(labels, order[:count])
