"""Carving: from six fine views to a signed field."""

import numba
import numpy as np

from unvoxel.shape.bricks import FIRST_BRICK, REACH, Bricks
from unvoxel.shape.lattice import Lattice
from unvoxel.shape.odm import FineViews


def carve(lattice: Lattice, views: FineViews, by_depth: bool = True, by_silhouette: bool = True) -> Bricks:
    """What remains after removing all that is in front of one depth or outside two silhouettes."""
    bricks = Bricks.near_surface(lattice, views.factor)
    blocks = np.argwhere(bricks.index >= FIRST_BRICK)
    _carve(
        bricks.values[FIRST_BRICK:],
        blocks,
        np.array(lattice.filled.shape),
        tuple(views.depths),
        tuple(views.silhouettes),
        by_depth,
        by_silhouette,
    )
    return bricks


@numba.njit(cache=True, nogil=True, fastmath=True)
def _carve(
    values: np.ndarray,
    blocks: np.ndarray,
    lengths: np.ndarray,
    depths: tuple[np.ndarray, ...],
    silhouettes: tuple[np.ndarray, ...],
    by_depth: bool,
    by_silhouette: bool,
) -> None:
    f = values.shape[1]
    # Per sample: the nearest depth, and the lowest and second lowest silhouette.
    behind, lowest, second = np.empty((3, f**3), np.float32)
    for brick in range(len(blocks)):
        behind[:] = lowest[:] = second[:] = REACH
        for axis in range(3):
            u_axis, v_axis = (1 if axis == 0 else 0), (1 if axis == 2 else 2)
            u_stride, v_stride, ray_stride = f ** (2 - u_axis), f ** (2 - v_axis), f ** (2 - axis)
            first_u, first_v = blocks[brick, u_axis] * f, blocks[brick, v_axis] * f
            depth_map, silhouette_map = depths[axis], silhouettes[axis]
            for side, u, v in np.ndindex(2, f, f):
                depth = depth_map[side, first_u + u, first_v + v]
                silhouette = silhouette_map[side, first_u + u, first_v + v]
                for step in range(f):
                    sample = u * u_stride + v * v_stride + step * ray_stride
                    along = blocks[brick, axis] + (step + 0.5) / f
                    travelled = lengths[axis] - along if side else along
                    # A view has no say on depth where it sees background.
                    spared = -4 * silhouette
                    behind[sample] = min(behind[sample], max(travelled - depth, spared))
                    second[sample] = min(second[sample], max(lowest[sample], silhouette))
                    lowest[sample] = min(lowest[sample], silhouette)
        out = values[brick].reshape(-1)
        for sample in range(f**3):
            value = min(behind[sample] if by_depth else REACH, second[sample] if by_silhouette else REACH)
            out[sample] = max(value, -REACH)
