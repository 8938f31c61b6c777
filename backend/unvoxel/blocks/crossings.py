"""Where a mesh cuts the lines that join the centres of a grid's cells."""

from dataclasses import dataclass

import numpy as np

from unvoxel.core.grids import flat_strides
from unvoxel.core.kernels import kernel
from unvoxel.core.limits import MAX_FACETS, check_count
from unvoxel.core.raster import cell_after, columns_held, hit_at, rows_held, seen_along
from unvoxel.core.vectors import normal

# Lines pass a hair beside the centres, or each would hit the diagonal of its quad exactly.
_NUDGE = np.sqrt([2.0, 3.0, 7.0]) * 1e-5


@dataclass(frozen=True)
class Crossings:
    """Crossing n lies between `cells[n]` and the cell before it along `axes[n]`."""

    cells: np.ndarray  # (N, 3) int32
    axes: np.ndarray  # (N,) int8
    facing: np.ndarray  # (N,) int8, 1 where the triangle's front is towards `cells`, else -1
    faces: np.ndarray  # (N,) int32
    weights: np.ndarray  # (N, 2) float32, of the triangle's second and third corners
    depths: np.ndarray  # (N,) float32, along the axis

    def __getitem__(self, chosen: np.ndarray) -> "Crossings":
        return Crossings(*(values[chosen] for values in vars(self).values()))

    @property
    def points(self) -> np.ndarray:
        """(N, 3), in cells."""
        points = self.cells + 0.5
        points[np.arange(len(points)), self.axes] = self.depths
        return points

    def sides(self, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
        """Flat indices (N,) into a grid of `shape`, of the cells before and after each crossing."""
        strides = flat_strides(shape)
        after = self.cells @ strides
        return after - strides[self.axes], after


def find_crossings(vertices: np.ndarray, faces: np.ndarray, axes: tuple[int, ...] = (0, 1, 2)) -> Crossings:
    """Of the lines along `axes`. `vertices` (V, 3) are in cells, and `faces` (F, 3) index them."""
    mesh = np.ascontiguousarray(vertices + _NUDGE), np.ascontiguousarray(faces, np.int64), np.array(axes)
    count = _scan(*mesh, np.empty((0, 6), np.int32), np.empty((0, 3), np.float32))
    check_count(count, MAX_FACETS, "block faces", "Use larger blocks, or split the model.")
    whole, real = np.empty((count, 6), np.int32), np.empty((count, 3), np.float32)
    _scan(*mesh, whole, real)
    along, facing = whole[:, 3].astype(np.int8), whole[:, 4].astype(np.int8)
    return Crossings(whole[:, :3], along, facing, whole[:, 5], real[:, :2], real[:, 2])


@kernel
def _scan(
    vertices: np.ndarray, faces: np.ndarray, axes: np.ndarray, whole: np.ndarray, real: np.ndarray
) -> int:
    """Count the crossings, stopping once past the limit, and record them if there is room."""
    count = 0
    for face in range(len(faces)):
        for w in axes:
            a, b, c = seen_along(vertices, faces, face, w)
            u, v, facing = (w + 1) % 3, (w + 2) % 3, 1 if normal(a, b, c)[2] < 0 else -1
            top, bottom = rows_held(a, b, c)
            for row in range(top, bottom):
                left, right = columns_held(a, b, c, row)
                for column in range(left, right if len(whole) else left):
                    at, (s, t, depth) = count + column - left, hit_at(a, b, c, row, column)
                    whole[at, u], whole[at, v], whole[at, w] = row, column, cell_after(depth)
                    whole[at, 3], whole[at, 4], whole[at, 5] = w, facing, face
                    real[at, 0], real[at, 1], real[at, 2] = s, t, depth
                count += right - left
        if count > MAX_FACETS:
            break
    return count
