"""Coloured grids of blocks, and how they are found in meshes."""

import sys

import numpy as np

from unvoxel.core.errors import UnvoxelError

# Every feature comes through here. With 32 bits, the indices of cells overflow without a word.
if np.iinfo(np.int_).bits < 64:
    raise UnvoxelError(
        f"Unvoxel needs NumPy 2 on Windows, but {sys.executable} has NumPy {np.__version__}. "
        "Install numpy>=2 there, or give Unvoxel an environment of its own."
    )
