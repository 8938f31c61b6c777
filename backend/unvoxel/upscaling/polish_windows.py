"""What the compact polisher sees around a cell: the blocks, and a summary of the carved field."""

import numpy as np

from unvoxel.core.grids import CORNERS, near
from unvoxel.field.bricks import Bricks
from unvoxel.field.lattice import Lattice
from unvoxel.field.on_device import download, upload
from unvoxel.field.patches import by_corner
from unvoxel.upscaling.odm_windows import PATCH
from unvoxel.upscaling.symmetry import Symmetry, centred_offsets

HINT_FACTOR = 2  # Carved samples along a block's side.
_HINT_LEVELS = 64  # int8 steps to a block's length.

_CUBE = centred_offsets(12, 3)
_BALL = _CUBE[(_CUBE**2).sum(1) <= 11.5**2]  # The blocks within 5.75 of the cell's middle.
_HINTS = centred_offsets(2 * HINT_FACTOR, 3)
SYMMETRY = Symmetry([_BALL, _HINTS], [centred_offsets(PATCH, 3)])
_HINT_ORDER = np.argsort(by_corner(HINT_FACTOR, 3).ravel())
# Near blocks matter most, so they start with the loudest voice.
INPUT_SCALES = np.concatenate(
    [4 / np.linalg.norm(_BALL, axis=1).clip(2), np.full(len(_HINTS), 2 / _HINT_LEVELS)]
)
OUTPUTS = PATCH**3


def polish_windows(lattice: Lattice, hints: Bricks | None, cells: np.ndarray) -> np.ndarray:
    """(N, F) int8 for (N, 3) cells. `hints` is the carved field pooled to HINT_FACTOR, if there is one."""
    windows = np.zeros((len(cells), len(INPUT_SCALES)), np.int8)
    windows[:, : len(_BALL)] = near(lattice.states, cells, (_BALL - 1) // 2)
    if hints is not None:
        corners = upload(hints.layout.bricks_near(cells, CORNERS - 1).ravel(), hints.device)
        levels = hints.values.index_select(0, corners).mul_(_HINT_LEVELS).round_().view(len(cells), -1)
        windows[:, len(_BALL) :] = download(levels)[:, _HINT_ORDER]
    return windows
