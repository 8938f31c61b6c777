"""What the compact view network sees of an ODM, and how its patches become fine views."""

import numba
import numpy as np

from unvoxel.networks.symmetry import Symmetry, centred_offsets
from unvoxel.shape.bricks import REACH, fade
from unvoxel.shape.lattice import MARGIN, Lattice
from unvoxel.shape.odm import depth_maps

FACTOR = 4  # Predicted samples along a block's side.
PATCH = 2 * FACTOR  # A patch covers the 2 x 2 pixels around a corner.
WIDE, NEAR = 16, 8  # Sides of the windows, in pixels.
DEEPEST = 4.0  # The bound on a depth correction, in blocks.
_LEVELS = 8  # Relative depths are cut off here; the background counts as this deep.

# Depth and coverage far around; close by, three depth layers and the far side; then one flag.
_CHANNELS = [centred_offsets(WIDE, 2)] * 2 + [centred_offsets(NEAR, 2)] * 4 + [centred_offsets(1, 2)]
SYMMETRY = Symmetry(_CHANNELS, [centred_offsets(PATCH, 2)] * 2)
INPUT_SCALES = np.repeat([0.15, 0.5, 1, 1, 1, 0.25, 4], [len(channel) for channel in _CHANNELS])
OUTPUTS = 2 * PATCH**2  # Depths behind the corner's nearest pixel, then silhouettes.


class AxisWindows:
    """The windows of the two views along one axis: one per corner that touches a covered pixel."""

    def __init__(self, lattice: Lattice, axis: int, depths: np.ndarray) -> None:
        self._depths, self._length = depths, lattice.filled.shape[axis]
        self._coverage = lattice.states.max(axis)  # (U, V) int8
        self._spans = lattice.spans(axis)
        nearest = np.minimum(depths, np.roll(depths, 1, 1))
        nearest = np.minimum(nearest, np.roll(nearest, 1, 2))
        self.corners = np.argwhere(nearest < self._length)  # (N, 3): side, u, v
        self.bases = nearest[tuple(self.corners.T)]  # (N,) the depth that each patch is measured from

    def windows(self, chosen: slice | np.ndarray) -> np.ndarray:
        """(n, F) int8 for the chosen corners."""
        windows = np.empty((len(self.bases[chosen]), len(INPUT_SCALES)), np.int8)
        _gather(self._depths, self._coverage, self._length, self.corners[chosen], self.bases[chosen], windows)
        windows[:, -1] = self._spans & (self.bases[chosen] == MARGIN)
        return windows

    def blend(self, patches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Fine depths and silhouettes, each (2, FACTOR U, FACTOR V), from (N, OUTPUTS) patches."""
        _, width, height = self._depths.shape
        depths, weights, silhouettes = np.zeros((3, 2, width * FACTOR, height * FACTOR), np.float32)
        silhouettes -= REACH
        patches = patches.reshape(-1, 2, PATCH, PATCH)
        _scatter(patches, fade(PATCH, 2), self.corners, self.bases, depths, weights, silhouettes)
        return depths / np.maximum(weights, np.float32(1e-12)), silhouettes


def axis_windows(lattice: Lattice) -> list[AxisWindows]:
    return [AxisWindows(lattice, axis, depths) for axis, depths in enumerate(depth_maps(lattice.filled))]


@numba.njit(cache=True, nogil=True)
def _gather(
    depths: np.ndarray,
    coverage: np.ndarray,
    length: int,
    corners: np.ndarray,
    bases: np.ndarray,
    out: np.ndarray,
) -> None:
    for row in range(len(corners)):
        side, base = corners[row, 0], bases[row]
        u, v = corners[row, 1] - WIDE // 2, corners[row, 2] - WIDE // 2
        for i in range(WIDE):
            for j in range(WIDE):
                depth = min(max(depths[side, u + i, v + j] - base, -_LEVELS), _LEVELS)
                out[row, i * WIDE + j] = depth
                out[row, WIDE**2 + i * WIDE + j] = coverage[u + i, v + j]
        u, v = corners[row, 1] - NEAR // 2, corners[row, 2] - NEAR // 2
        for i in range(NEAR):
            for j in range(NEAR):
                place, depth = 2 * WIDE**2 + i * NEAR + j, depths[side, u + i, v + j] - base
                for layer in range(3):
                    out[row, place + layer * NEAR**2] = depth < layer
                far_side = length - depths[1 - side, u + i, v + j] - base
                out[row, place + 3 * NEAR**2] = min(max(far_side, 0), _LEVELS)


@numba.njit(cache=True, nogil=True)
def _scatter(
    patches: np.ndarray,
    fade: np.ndarray,
    corners: np.ndarray,
    bases: np.ndarray,
    depths: np.ndarray,
    weights: np.ndarray,
    silhouettes: np.ndarray,
) -> None:
    for row in range(len(corners)):
        side, u, v = corners[row, 0], (corners[row, 1] - 1) * FACTOR, (corners[row, 2] - 1) * FACTOR
        for i in range(PATCH):
            for j in range(PATCH):
                depth = min(max(patches[row, 0, i, j], -1.0), DEEPEST)
                # A depth at the bound only says "further back", so it yields to a patch that can reach.
                weight = fade[i, j] * min(max(DEEPEST - 0.5 - depth, 1e-3), 1.0)
                depths[side, u + i, v + j] += weight * (bases[row] + depth)
                weights[side, u + i, v + j] += weight
                silhouettes[side, u + i, v + j] += fade[i, j] * (patches[row, 1, i, j] + REACH)
