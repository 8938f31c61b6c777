"""Holds edited blocks to the grid that their result was made on.

A face dragged by hand stops between two blocks, and the coarsest grid that fits it would be absurdly fine.
"""

import numpy as np

NOTE = "Faces off the grid count as whole blocks. For finer ones, set Block Size under Grid."
TOLERANCE = 0.02  # Of a block.
MOSTLY = 0.6  # With a smaller share of its vertices on the grid, the model has been rescaled or remade.
VOTERS = 64


def is_on_grid(vertices: np.ndarray, size: float) -> bool:
    """Whether all `vertices` (V, 3) are corners of blocks of this size, along the axes."""
    return bool(_are_whole((vertices - vertices[0]) / size).all())


def snapped(vertices: np.ndarray, size: float) -> np.ndarray | None:
    """(V, 3) on the grid that most of them share. None if there is none, or if all are on it already."""
    if is_on_grid(vertices, size):
        return None
    voters = vertices[np.linspace(0, len(vertices) - 1, VOTERS).astype(int)]
    corner = voters[_are_whole((voters[:, None] - voters) / size).sum(1).argmax()]
    steps = (vertices - corner) / size
    return corner + np.rint(steps) * size if _are_whole(steps).mean() >= MOSTLY else None


def _are_whole(steps: np.ndarray) -> np.ndarray:
    return (abs(steps - np.rint(steps)) < TOLERANCE).all(-1)
