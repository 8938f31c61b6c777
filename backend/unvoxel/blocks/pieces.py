"""The face-to-face connected pieces of a grid, and its cavities, at a cost that follows the surface."""

import numpy as np

from unvoxel.core.kernels import compiled


def pieces(padded: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Split a flattened (X, Y, Z) bool grid with an empty margin into runs, by turns empty and filled.

    Returns (R,) where each run starts, and (R,) the first run of its piece of blocks or of air.
    """
    flat, (_, depth, height) = padded.reshape(-1), padded.shape
    starts = np.append(0, np.flatnonzero(flat[1:] != flat[:-1]) + 1)
    return starts, _join(starts, np.array([height, -height, depth * height, -depth * height]))


def without_cavities(filled: np.ndarray) -> np.ndarray:
    """An (X, Y, Z) bool grid with the cells filled that have no face-to-face path to the outside.

    It is the same array if there are none.
    """
    padded = np.pad(filled, 1)
    starts, numbers = pieces(padded)
    solid = numbers > 0
    if not solid[::2].any():
        return filled
    return solid.repeat(np.diff(starts, append=padded.size)).reshape(padded.shape)[1:-1, 1:-1, 1:-1].copy()


@compiled
def _join(starts: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Of two runs that lie side by side, one starts beside the other: one of the `steps` away."""
    firsts = np.arange(len(starts))
    for step in steps:
        beside = 0
        for run in range(len(starts)):
            while beside + 1 < len(starts) and starts[beside + 1] <= starts[run] + step:
                beside += 1
            one, other = run, beside
            while (one - other) % 2 == 0 and firsts[one] != firsts[other]:  # Rem's union-find
                if firsts[one] < firsts[other]:
                    one, other = other, one
                firsts[one], one = firsts[other], firsts[one]
    for run in range(len(starts)):
        firsts[run] = firsts[firsts[run]]
    return firsts
