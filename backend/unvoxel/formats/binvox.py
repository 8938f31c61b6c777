"""Reads the grids of the binvox voxeliser."""

import math
import re

import numpy as np

from unvoxel.blocks.grid import Blocks, cropped
from unvoxel.core.errors import UnvoxelError
from unvoxel.core.limits import check_grid
from unvoxel.core.palette import GREY_PALETTE
from unvoxel.core.transforms import affine
from unvoxel.formats.cursor import cut_short, damaged

_LONGEST_HEADER = 4096


def read_binvox(data: bytes, to_z_up: np.ndarray) -> Blocks:
    """The grid, placed over the mesh it was made from. `to_z_up` (4, 4) is how that mesh is turned."""
    if not data.startswith(b"#binvox"):
        raise UnvoxelError("This is not a binvox file. Make it again with binvox.")
    end = re.search(rb"\ndata\r?\n", data[:_LONGEST_HEADER])
    if end is None:
        raise damaged("its header has no end")
    header = {words[0]: words[1:] for words in map(bytes.split, data[: end.start()].splitlines()) if words}
    try:
        depth, height, width = map(int, header[b"dim"])
        x, y, z = map(float, header.get(b"translate", [b"0"] * 3))
        (scale,) = map(float, header.get(b"scale", [b"1"]))
    except (KeyError, ValueError):
        raise damaged("its header lacks a readable dim, translate or scale") from None
    shape = (depth, height, width)
    if not 0 < min(shape) <= max(shape) < 2**63 or not 0 < scale < math.inf or not math.isfinite(x + y + z):
        raise damaged("its header gives an impossible size or place")
    check_grid(shape)

    runs = np.frombuffer(data, np.uint8, (len(data) - end.end()) // 2 * 2, end.end()).reshape(-1, 2)
    cells = runs[:, 1].sum(dtype=np.int64)
    if cells != math.prod(shape):
        raise cut_short() if cells < math.prod(shape) else damaged("it holds more voxels than its grid")
    filled = np.repeat(runs[:, 0] > 0, runs[:, 1]).reshape(shape).transpose(0, 2, 1)  # Stored as x, z, y.
    size = scale / max(shape)
    transform = to_z_up @ affine(size * np.eye(3), (x, y, z))
    if to_z_up[2, 1]:  # The blocks themselves must have Z up, so the turn moves into the grid.
        transform = transform @ affine(to_z_up[:3, :3].T, (0, 0, filled.shape[2]))
        filled = np.rot90(filled, axes=(1, 2))
    return cropped(Blocks(filled.astype(np.uint16), GREY_PALETTE, transform, fit="inside"))
