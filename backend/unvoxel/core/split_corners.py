"""Finds the corners of a mesh that can share a vertex in a file."""

import numpy as np

from unvoxel.core.kernels import inline, kernel


def shared_corners(corners: np.ndarray, traits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`corners` (C,) name vertices, and only those with equal `traits` (C, T) float32 may share a copy.

    Returns the first corner of each copy (N,), and each corner's copy (C,).
    """
    firsts, earlier, copies = np.empty((3, len(corners)), np.int32)
    latest = np.full(corners.max() + 1, -1, np.int32)
    return firsts[: _share(corners, traits, latest, earlier, firsts, copies)], copies


@kernel
def _share(
    corners: np.ndarray,
    traits: np.ndarray,
    latest: np.ndarray,
    earlier: np.ndarray,
    firsts: np.ndarray,
    copies: np.ndarray,
) -> int:
    """Returns the number of copies. Those of a vertex are chained from `latest` through `earlier`."""
    count = 0
    for corner in range(len(corners)):
        copy = latest[corners[corner]]
        while copy >= 0 and not _alike(traits, corner, firsts[copy]):
            copy = earlier[copy]
        if copy < 0:
            firsts[count], earlier[count] = corner, latest[corners[corner]]
            copy = latest[corners[corner]] = count
            count += 1
        copies[corner] = copy
    return count


@inline
def _alike(traits: np.ndarray, one: int, other: int) -> bool:
    alike = True
    for trait in range(traits.shape[1]):
        alike &= traits[one, trait] == traits[other, trait]
    return alike
