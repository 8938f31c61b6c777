"""Where a mesh cuts the lines that join the centres of a grid's cells."""

from dataclasses import dataclass

import numpy as np

from unvoxel.core.kernels import inline, kernel
from unvoxel.core.limits import MAX_FACETS, check_count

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

    def sides(self, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
        """Flat indices (N,) into a grid of `shape`, of the cells before and after each crossing."""
        strides = np.array([shape[1] * shape[2], shape[2], 1])
        after = self.cells @ strides
        return after - strides[self.axes], after


def find_crossings(vertices: np.ndarray, faces: np.ndarray) -> Crossings:
    """`vertices` (V, 3) are in cells, and `faces` (F, 3) index them."""
    vertices, faces = np.ascontiguousarray(vertices + _NUDGE), np.ascontiguousarray(faces, np.int64)
    count = _scan(vertices, faces, np.empty((0, 6), np.int32), np.empty((0, 3), np.float32), MAX_FACETS)
    check_count(count, MAX_FACETS, "block faces", "Use larger blocks, or split the model.")
    whole, real = np.empty((count, 6), np.int32), np.empty((count, 3), np.float32)
    _scan(vertices, faces, whole, real, MAX_FACETS)
    axes, facing = whole[:, 3].astype(np.int8), whole[:, 4].astype(np.int8)
    return Crossings(whole[:, :3], axes, facing, whole[:, 5], real[:, :2], real[:, 2])


@kernel
def _scan(vertices: np.ndarray, faces: np.ndarray, whole: np.ndarray, real: np.ndarray, most: int) -> int:
    """Count the crossings, stopping once past `most`, and record those there is room for."""
    count = 0
    for face in range(len(faces)):
        a, b, c = vertices[faces[face, 0]], vertices[faces[face, 1]], vertices[faces[face, 2]]
        for w in range(3):
            u, v = (w + 1) % 3, (w + 2) % 3
            bu, bv, cu, cv = b[u] - a[u], b[v] - a[v], c[u] - a[u], c[v] - a[v]
            area = bu * cv - bv * cu
            if area == 0:
                continue
            for row in range(_cell_after(min(a[u], b[u], c[u])), _cell_after(max(a[u], b[u], c[u]))):
                low, high = np.inf, -np.inf
                for side in range(3):
                    p, q = faces[face, side], faces[face, side + 1 if side < 2 else 0]
                    # Neighbouring triangles must get the very same number for the edge they share.
                    start, end = vertices[p], vertices[q]
                    if not start[u] < end[u]:
                        start, end = end, start
                    if start[u] <= row + 0.5 < end[u]:
                        at = start[v] + (end[v] - start[v]) * (row + 0.5 - start[u]) / (end[u] - start[u])
                        low, high = min(low, at), max(high, at)
                if low > high:
                    continue
                for column in range(_cell_after(low), _cell_after(high)):
                    if count < len(whole):
                        du, dv = row + 0.5 - a[u], column + 0.5 - a[v]
                        s = min(max((du * cv - dv * cu) / area, 0.0), 1.0)
                        t = min(max((bu * dv - bv * du) / area, 0.0), 1.0 - s)
                        depth = a[w] + s * (b[w] - a[w]) + t * (c[w] - a[w])
                        whole[count, u], whole[count, v], whole[count, w] = row, column, _cell_after(depth)
                        whole[count, 3], whole[count, 4], whole[count, 5] = w, 1 if area > 0 else -1, face
                        real[count, 0], real[count, 1], real[count, 2] = s, t, depth
                    count += 1
        if count > most:
            break
    return count


@inline
def _cell_after(position: float) -> int:
    """The first cell whose centre is at or past `position`."""
    return int(np.ceil(position - 0.5))
