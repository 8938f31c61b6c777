"""Blocks from a NumPy grid."""

import numpy as np

from unvoxel.blocks.grid import Blocks
from unvoxel.core.errors import UnvoxelError
from unvoxel.core.limits import check_grid
from unvoxel.core.palette import GREY_PALETTE, label_colours


def blocks_from_array(grid: np.ndarray) -> Blocks:
    """`grid` is (X, Y, Z) bool or 0 and 1, or (X, Y, Z, 4) uint8 sRGB with alpha 0 for empty."""
    coloured = grid.ndim == 4 and grid.shape[3] == 4 and grid.dtype == np.uint8
    if not coloured and (grid.ndim != 3 or grid.dtype.kind not in "biuf"):
        raise UnvoxelError(
            f"The grid is {grid.dtype} of shape {grid.shape}. "
            "Save a boolean (x, y, z) grid, or a uint8 (x, y, z, 4) grid of RGBA."
        )
    check_grid(grid.shape[:3])
    filled = np.ascontiguousarray(grid[..., 3] if coloured else grid, bool)
    if not filled.any():
        raise UnvoxelError("The model has no blocks. Choose one with at least one filled block.")
    labels = np.zeros(filled.shape, np.uint16)  # Memory that is never written costs nothing.
    if coloured:
        labels[filled], palette = label_colours(grid[filled])
        return Blocks(labels, palette)
    if grid.dtype.kind in "if" and not (np.trunc(grid[filled]) >= 1).all():
        raise UnvoxelError(
            "The grid holds fractions, negative numbers or NaN, so which cells are filled is unclear. "
            "Save a boolean grid, such as grid > 0.5."
        )
    labels[filled] = 1
    return Blocks(labels, GREY_PALETTE)
