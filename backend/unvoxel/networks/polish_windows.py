"""What the polish network sees around a cell: the blocks, and a summary of the carved field."""

import numba
import numpy as np

from unvoxel.networks.symmetry import Symmetry, centred_offsets
from unvoxel.networks.view_windows import PATCH
from unvoxel.shape.bricks import Bricks
from unvoxel.shape.lattice import Lattice

HINT_FACTOR = 2  # Carved samples along a block's side.
_HINT_LEVELS = 64  # int8 steps to a block's length.

_CUBE = centred_offsets(12, 3)
_BALL = _CUBE[(_CUBE**2).sum(1) <= 11.5**2]  # The blocks within 5.75 of the cell's middle.
_HINTS = centred_offsets(2 * HINT_FACTOR, 3)
SYMMETRY = Symmetry([_BALL, _HINTS], [centred_offsets(PATCH, 3)])
HINTS = slice(len(_BALL), None)
# Near blocks matter most, so they start with the loudest voice.
INPUT_SCALES = np.concatenate(
    [4 / np.linalg.norm(_BALL, axis=1).clip(2), np.full(len(_HINTS), 2 / _HINT_LEVELS)]
)
OUTPUTS = PATCH**3


def polish_windows(lattice: Lattice, hints: Bricks | None, cells: np.ndarray) -> np.ndarray:
    """(N, F) int8 for (N, 3) cells. `hints` is the carved field pooled to HINT_FACTOR, if there is one."""
    windows = np.zeros((len(cells), len(INPUT_SCALES)), np.int8)
    _, height, depth = lattice.filled.shape
    strides = np.array([height * depth, depth, 1])
    _gather(lattice.states.ravel(), cells @ strides, (_BALL - 1) // 2 @ strides, windows)
    if hints is not None:
        windows[:, HINTS] = np.rint(hints.patches(cells).reshape(len(cells), -1) * _HINT_LEVELS)
    return windows


@numba.njit(cache=True, nogil=True)
def _gather(states: np.ndarray, middles: np.ndarray, offsets: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(middles)):
        for i in range(len(offsets)):
            out[row, i] = states[np.uint64(middles[row] + offsets[i])]
