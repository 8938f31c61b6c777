"""Unwraps a mesh and bakes its colours to an image."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from unvoxel.core.colour import to_linear, to_srgb
from unvoxel.core.kernels import inline, kernel
from unvoxel.core.mesh import scaled_normals
from unvoxel.core.raster import columns_touched, rows_touched, weights_at
from unvoxel.core.threads import in_parallel
from unvoxel.core.vectors import add, row, scaled, set_row
from unvoxel.surface.colour.labeller import Labeller
from unvoxel.surface.texture.charts import make_charts
from unvoxel.surface.texture.pack import pack

BATCH = 1 << 15  # Texels coloured at a time.
# Eight queens: no two samples of a texel share a row, a column or a diagonal.
SAMPLES = (np.column_stack([np.arange(8), [3, 6, 2, 7, 1, 4, 0, 5]]) + 0.5) / 8


class Atlas(NamedTuple):
    """A mesh laid flat on a square texture."""

    flat: np.ndarray  # (3F, 3) float64, each corner in texels, with z = 0
    points: np.ndarray  # (3F, 3) float32, each corner in space
    normals: np.ndarray  # (3F, 3) float32
    owner: np.ndarray  # (H, W) int32, each texel's face or -1


def bake(
    vertices: np.ndarray, faces: np.ndarray, labeller: Labeller, colours: np.ndarray, density: float
) -> tuple[np.ndarray, np.ndarray]:
    """UVs (F, 3, 2) and a texture (H, W, 3) of about `density` texels a block, in `colours` (P, 3)."""
    atlas = _unwrapped(vertices, faces, scaled_normals(vertices, faces).repeat(3, 0), density)
    labels, linear = np.zeros(atlas.owner.shape, np.uint16), to_linear(colours)
    texture, on_border = np.zeros((*labels.shape, 3), np.uint8), np.zeros(labels.shape, bool)

    def label(texels: np.ndarray) -> None:
        labels.ravel()[texels] = labeller(*_located(atlas, texels))

    def antialias(texels: np.ndarray) -> None:
        light = sum(linear.take(labeller(*_located(atlas, texels, x, y)), 0) for x, y in SAMPLES)
        texture.reshape(-1, 3)[texels] = to_srgb(np.divide(light, len(SAMPLES)))

    list(in_parallel(label, _batches(atlas.owner >= 0)))
    _colour(labels, np.ascontiguousarray(colours), texture, on_border)
    list(in_parallel(antialias, _batches(on_border)))
    return _finished(atlas, texture)


def bake_colours(
    vertices: np.ndarray,
    faces: np.ndarray,
    normals: np.ndarray,
    colour_at: Callable[[np.ndarray, np.ndarray], np.ndarray],
    density: float,
) -> tuple[np.ndarray, np.ndarray]:
    """As `bake`, for colours (N, 3) that vary smoothly with points and with corner `normals` (F, 3, 3)."""
    atlas = _unwrapped(vertices, faces, normals.reshape(-1, 3), density)
    texture = np.zeros((*atlas.owner.shape, 3), np.uint8)

    def colour(texels: np.ndarray) -> None:
        texture.reshape(-1, 3)[texels] = colour_at(*_located(atlas, texels))

    list(in_parallel(colour, _batches(atlas.owner >= 0)))
    return _finished(atlas, texture)


def _unwrapped(vertices: np.ndarray, faces: np.ndarray, normals: np.ndarray, density: float) -> Atlas:
    corners, side = pack(*make_charts(vertices, faces), density)
    flat = np.pad(corners.reshape(-1, 2), ((0, 0), (0, 1)))
    owner = np.full((side, side), -1, np.int32)
    _rasterise(flat, owner)
    return Atlas(flat, vertices[faces.ravel()].astype(np.float32), normals.astype(np.float32), owner)


def _finished(atlas: Atlas, texture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """UVs (F, 3, 2), and the texture with its gaps filled and its top row first."""
    _pad(texture, (atlas.owner < 0) * np.int16(30_000))
    uvs = atlas.flat[:, :2].reshape(-1, 3, 2) / len(texture)
    return uvs.astype(np.float32), np.ascontiguousarray(texture[::-1])


def _batches(mask: np.ndarray) -> list[np.ndarray]:
    texels = np.flatnonzero(mask)
    return [texels[start : start + BATCH] for start in range(0, len(texels), BATCH)]


def _located(
    atlas: Atlas, texels: np.ndarray, x: float = 0.5, y: float = 0.5
) -> tuple[np.ndarray, np.ndarray]:
    """Points (N, 3) and normals (N, 3) at position (x, y) within each texel, in the plane of its face."""
    points, normals = np.empty((2, len(texels), 3), np.float32)
    _locate(atlas, texels, x, y, points, normals)
    return points, normals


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
def _locate(
    atlas: Atlas, texels: np.ndarray, x: float, y: float, points: np.ndarray, normals: np.ndarray
) -> None:
    for index in range(len(texels)):
        line, column = divmod(np.uint32(texels[index]), np.uint32(len(atlas.owner)))
        first = 3 * atlas.owner[line, column]
        a, b, c = row(atlas.flat, first), row(atlas.flat, first + 1), row(atlas.flat, first + 2)
        weights = weights_at(a, b, c, column + x, line + y)
        point = normal = (0.0, 0.0, 0.0)
        for corner in range(3):
            point = add(point, scaled(row(atlas.points, first + corner), weights[corner]))
            normal = add(normal, scaled(row(atlas.normals, first + corner), weights[corner]))
        set_row(points, index, point)
        set_row(normals, index, normal)


@kernel
def _colour(labels: np.ndarray, colours: np.ndarray, texture: np.ndarray, on_border: np.ndarray) -> None:
    """Colour the texels that have a label, and mark those beside another label."""
    for y in range(1, len(labels)):  # The first row and column are gutter.
        for x in range(1, len(labels)):
            label = labels[y, x]
            if label:
                for channel in range(3):
                    texture[y, x, channel] = colours[label, channel]
                for v, u in ((y - 1, x), (y, x - 1)):
                    if labels[v, u] and labels[v, u] != label:
                        on_border[y, x] = on_border[v, u] = True


@kernel
def _pad(texture: np.ndarray, distance: np.ndarray) -> None:
    """Give every unused texel the colour of the nearest used one, so that no mipmap level shows a seam."""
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
