"""Keeps vertices apart, so that a tool that welds by position finds the same mesh."""

import numpy as np

NUDGE = 1.3e-4  # Blocks: a few float32 steps in the largest scene, and far less than the centres' clearance.


def separated(vertices: np.ndarray, walls: np.ndarray) -> np.ndarray:
    """`vertices` (V, 3) float32 with no two alike. Those on one of `walls` (2, 3) stay on it."""
    vertices = vertices + np.float32(0)  # A copy, in which -0 has the bits of 0.
    while len(repeats := _repeats(vertices)):
        places = vertices[repeats]
        axis = (places[:, None] == walls).any(1).argmin(1)
        value = places[np.arange(len(places)), axis]
        step = np.maximum(NUDGE, 2 * np.spacing(np.abs(value)))
        vertices[repeats, axis] += np.where(value < vertices.mean(0, np.float64)[axis], step, -step)
    return vertices


def _repeats(vertices: np.ndarray) -> np.ndarray:
    """The indices of the vertices that lie where an earlier one does."""
    bits = vertices.view(np.uint32)
    hashes = bits[:, 0] * np.array([0x9E3779B97F4A7C15], np.uint64)
    hashes += bits[:, 1] * np.array([0xC2B2AE3D27D4EB4F], np.uint64)
    hashes += bits[:, 2]
    ordered = np.sort(hashes)
    suspects = np.flatnonzero(np.isin(hashes, ordered[1:][ordered[1:] == ordered[:-1]]))
    return np.delete(suspects, np.unique(vertices[suspects], axis=0, return_index=True)[1])
