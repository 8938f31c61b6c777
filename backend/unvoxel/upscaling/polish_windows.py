"""What the polish network sees around a cell: the blocks, and a summary of the carved field."""

import numpy as np
import torch
from torch import Tensor

from unvoxel.core.grids import CORNERS, flat_strides
from unvoxel.core.kernels import compiled
from unvoxel.field.bricks import Bricks
from unvoxel.field.lattice import Lattice
from unvoxel.field.on_device import Table, upload
from unvoxel.field.patches import by_corner
from unvoxel.upscaling.odm_windows import FACTOR, PATCH
from unvoxel.upscaling.symmetry import Symmetry, centred_offsets

HINT_FACTOR = 2  # Carved samples along a block's side.
_HINT_LEVELS = 64  # int8 steps to a block's length.

_CUBE = centred_offsets(12, 3)
_BALL = _CUBE[(_CUBE**2).sum(1) <= 11.5**2]  # The blocks within 5.75 of the cell's middle.
_HINTS = centred_offsets(2 * HINT_FACTOR, 3)
SYMMETRY = Symmetry([_BALL, _HINTS], [centred_offsets(PATCH, 3)], by_corner(FACTOR, 3))
_HINT_ORDER = Table(np.argsort(by_corner(HINT_FACTOR, 3).ravel()))
# Near blocks matter most, so they start with the loudest voice.
INPUT_SCALES = np.concatenate(
    [4 / np.linalg.norm(_BALL, axis=1).clip(2), np.full(len(_HINTS), 2 / _HINT_LEVELS)]
)
OUTPUTS = PATCH**3


def polish_windows(lattice: Lattice, hints: Bricks | None, cells: np.ndarray, device: torch.device) -> Tensor:
    """(N, F) int8 for (N, 3) cells. `hints` is the carved field pooled to HINT_FACTOR, if there is one."""
    rows = np.zeros((len(cells), len(INPUT_SCALES)), np.int8)
    strides = flat_strides(lattice.filled.shape)
    _gather(lattice.states.ravel(), cells @ strides, (_BALL - 1) // 2 @ strides, rows)
    windows = upload(rows, device)
    if hints is not None:
        corners = upload(hints.layout.bricks_near(cells, CORNERS - 1).ravel(), device)
        levels = hints.values.index_select(0, corners).mul_(_HINT_LEVELS).round_().view(len(cells), -1)
        windows[:, len(_BALL) :] = levels.index_select(1, _HINT_ORDER.on(device))
    return windows


@compiled
def _gather(states: np.ndarray, middles: np.ndarray, offsets: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(middles)):
        for i in range(len(offsets)):
            out[row, i] = states[np.uint64(middles[row] + offsets[i])]
