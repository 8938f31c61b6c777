"""Affine transforms, as (4, 4) matrices."""

import numpy as np
from numpy.typing import ArrayLike


def affine(axes: ArrayLike, origin: ArrayLike) -> np.ndarray:
    """(4, 4) from the columns `axes` (3, 3) and `origin` (3,)."""
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = axes, origin
    return matrix


def transformed(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """`points` (N, 3) moved by `matrix` (4, 4), as float64."""
    return points @ matrix[:3, :3].T + matrix[:3, 3]
