"""Carries vertex groups from a source to its result."""

import numpy as np

from unvoxel.blocks.source import SourceMesh

_SAMPLES = 200_000


def transfer_weights(source: SourceMesh, weights: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(N, G) uint8: the source's `weights` (V, G), from 0 to 1, at its surface nearest `points` (N, 3).

    The nearest vertex would not do: a limb of merged faces has vertices only at its far corners.
    """
    from scipy.spatial import KDTree

    corners = source.vertices[source.faces]  # (F, 3, 3)
    areas = np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1)
    faces = np.repeat(np.arange(len(areas)), np.ceil(areas / areas.sum() * _SAMPLES).astype(int))  # (S,)
    shares = np.random.default_rng(0).dirichlet(np.ones(3), len(faces))  # (S, 3), even over a triangle
    nearest = KDTree(np.einsum("sk,skd->sd", shares, corners[faces])).query(points)[1]
    blended = np.einsum("nk,nkg->ng", shares[nearest], weights[source.faces[faces[nearest]]])
    return np.rint(blended * 255).astype(np.uint8)
