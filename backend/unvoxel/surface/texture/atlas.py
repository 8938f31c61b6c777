"""Meshes laid flat on one square texture, and the way back from a texel to its place in space."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from unvoxel.core.kernels import inline, kernel
from unvoxel.core.mesh import Surface
from unvoxel.core.raster import columns_touched, rows_touched, weights_at
from unvoxel.core.threads import in_parallel
from unvoxel.core.vectors import Vector, add, row, scaled, set_row
from unvoxel.surface.texture.charts import make_charts
from unvoxel.surface.texture.pack import pack

BATCH = 1 << 15  # Texels worked on at a time.
# A turned grid: no two samples of a texel share a row, a column or a diagonal.
SAMPLES = (np.column_stack([np.arange(4), [1, 3, 0, 2]]) + 0.5) / 4


@dataclass(frozen=True)
class Atlas:
    """Faces and corners are counted through all the meshes. Images have their bottom row first."""

    flat: np.ndarray  # (3F, 3) float64, each corner in texels, with z = 0
    owner: np.ndarray  # (H, W) int32, each texel's face or -1
    starts: np.ndarray  # (M + 1,) each mesh's first face

    @classmethod
    def of(
        cls,
        meshes: Sequence[Surface],
        shares: Sequence[float],
        density: float,
        **layout: Any,
    ) -> "Atlas":
        """Each mesh gets its share of the `density`. `layout` goes to `pack`."""
        charts, flats, count = [np.empty(0, np.int64)], [np.empty((0, 3, 2))], 0
        for share, (chart, flat) in zip(shares, in_parallel(_charts_of, meshes), strict=True):
            charts.append(chart + count)
            flats.append(flat * share)
            count += chart.max() + 1
        corners, side = pack(np.concatenate(charts), np.concatenate(flats), density, **layout)
        flat, owner = np.pad(corners.reshape(-1, 2), ((0, 0), (0, 1))), np.full((side, side), -1, np.int32)
        _rasterise(flat, owner)
        return cls(flat, owner, np.cumsum([len(chart) for chart in charts]))

    def uvs(self, mesh: int) -> np.ndarray:
        """(F, 3, 2) float32."""
        corners = self.flat[3 * self.starts[mesh] : 3 * self.starts[mesh + 1], :2]
        return (corners.reshape(-1, 3, 2) / len(self.owner)).astype(np.float32)

    def for_texels(self, mask: np.ndarray, work: Callable[[int, np.ndarray], None]) -> None:
        """Call `work` with the used texels in `mask` (H, W), in batches (N,) that each lie on one mesh."""
        mesh_of = np.arange(len(self.starts) - 1).repeat(np.diff(self.starts))
        rows = max(BATCH // len(mask), 1)

        def band(first: int) -> None:
            owners = self.owner[first : first + rows].ravel()
            texels = np.flatnonzero(mask[first : first + rows].ravel() & (owners >= 0))
            meshes = mesh_of.take(owners.take(texels))
            for mesh in np.flatnonzero(np.bincount(meshes)).tolist():
                work(mesh, texels[meshes == mesh] + first * len(mask))

        list(in_parallel(band, range(0, len(mask), rows)))

    def blended(
        self, mesh: int, values: np.ndarray, texels: np.ndarray, x: float = 0.5, y: float = 0.5
    ) -> np.ndarray:
        """A mesh's corner `values` (K, 3F, 3) float32 at (x, y) within its texels, as (K, N, 3)."""
        blend = np.empty((len(values), len(texels), 3), np.float32)
        _blend(self.flat, self.owner, 3 * int(self.starts[mesh]), values, texels, x, y, blend)
        return blend

    def fill_gaps(self, image: np.ndarray) -> None:
        """Give unused texels of (H, W, 3) the nearest used one's colour, so that no mipmap shows a seam."""
        _pad(image, (self.owner < 0) * np.int16(30_000))


def corner_values(*values: np.ndarray) -> np.ndarray:
    """Arrays (F, 3, 3) as `Atlas.blended` takes them."""
    return np.array([each.reshape(-1, 3) for each in values], np.float32)


def _charts_of(mesh: Surface) -> tuple[np.ndarray, np.ndarray]:
    return make_charts(mesh.vertices, np.ascontiguousarray(mesh.faces))


@kernel
def _blend(
    flat: np.ndarray,
    owner: np.ndarray,
    start: int,
    values: np.ndarray,
    texels: np.ndarray,
    x: float,
    y: float,
    blend: np.ndarray,
) -> None:
    for index in range(len(texels)):
        line, column = divmod(np.uint32(texels[index]), np.uint32(len(owner)))
        first = 3 * owner[line, column]
        a, b, c = row(flat, first), row(flat, first + 1), row(flat, first + 2)
        weights = weights_at(a, b, c, column + x, line + y)
        for kind in range(len(values)):
            set_row(blend[kind], index, mixed(values[kind], first - start, weights))


@inline
def mixed(corners: np.ndarray, first: int, weights: Vector) -> Vector:
    """Of three rows, from `first` on."""
    two = add(scaled(row(corners, first), weights[0]), scaled(row(corners, first + 1), weights[1]))
    return add(two, scaled(row(corners, first + 2), weights[2]))


@kernel
def _rasterise(flat: np.ndarray, owner: np.ndarray) -> None:
    """Give each texel that the charts touch a face, and the one under its centre if there is one."""
    for face in range(len(flat) // 3):
        a, b, c = row(flat, 3 * face), row(flat, 3 * face + 1), row(flat, 3 * face + 2)
        bottom, top = rows_touched(a, b, c)
        for y in range(bottom, top):
            left, right = columns_touched(a, b, c, y)
            for x in range(left, right):
                if owner[y, x] < 0 or min(weights_at(a, b, c, x + 0.5, y + 0.5)) >= 0:
                    owner[y, x] = face


@kernel
def _pad(texture: np.ndarray, distance: np.ndarray) -> None:
    side = len(distance)
    for step, first, last in ((1, 0, side), (-1, side - 1, -1)):
        for y in range(first, last, step):
            for x in range(first, last, step):
                if distance[y, x]:
                    _take_nearer(texture, distance, y, x, y, x - step, 2)
                    for sideways in (-1, 0, 1):
                        _take_nearer(texture, distance, y, x, y - step, x + sideways, 2 + abs(sideways))


@inline
def _take_nearer(
    texture: np.ndarray, distance: np.ndarray, y: int, x: int, v: int, u: int, cost: int
) -> None:
    if min(v, u) >= 0 and max(v, u) < len(distance) and distance[v, u] + cost < distance[y, x]:
        distance[y, x] = distance[v, u] + cost
        for channel in range(3):
            texture[y, x, channel] = texture[v, u, channel]
