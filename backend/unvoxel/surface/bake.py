"""Unwraps a mesh and bakes its colours to an image."""

from collections.abc import Callable

import numpy as np

from unvoxel.blocks.colour import to_linear, to_srgb
from unvoxel.surface.charts import make_charts
from unvoxel.surface.normals import scaled_normals
from unvoxel.surface.pack import pack
from unvoxel.surface.paint import Labeller
from unvoxel.surface.raster import columns_touched, rows_touched, weights_at
from unvoxel.surface.threads import over_range
from unvoxel.surface.vectors import add, inline, kernel, row, scaled, set_row

BATCH = 1 << 18  # Texels coloured at a time.
THREAD_TEXELS = 10_000  # The fewest that are worth a thread.
# Eight queens: no two samples of a texel share a row, a column or a diagonal.
SAMPLES = (np.column_stack([np.arange(8), [3, 6, 2, 7, 1, 4, 0, 5]]) + 0.5) / 8


def bake(
    vertices: np.ndarray, faces: np.ndarray, labeller: Labeller, colours: np.ndarray, density: float
) -> tuple[np.ndarray, np.ndarray]:
    """UVs (F, 3, 2) and a texture (H, W, 3) of about `density` texels a block, in `colours` (P, 3)."""
    uvs, flat, owner = _unwrapped(vertices, faces, density)
    normals = scaled_normals(vertices, faces).astype(np.float32)

    def labels_at(texels: np.ndarray, x: float, y: float) -> np.ndarray:
        points = _located(vertices, faces, flat, owner, texels, x, y)
        return labeller(points, normals.take(owner.take(texels), 0))

    labels = np.zeros(owner.shape, np.uint16)
    for texels in _batches(owner >= 0):
        labels.ravel()[texels] = labels_at(texels, 0.5, 0.5)
    return uvs, _finished(_antialiased(labels, colours, labels_at), owner)


def bake_colours(
    vertices: np.ndarray,
    faces: np.ndarray,
    normals: np.ndarray,
    colour_at: Callable[[np.ndarray, np.ndarray], np.ndarray],
    density: float,
) -> tuple[np.ndarray, np.ndarray]:
    """As `bake`, for colours (N, 3) that vary smoothly with points and with corner `normals` (F, 3, 3)."""
    uvs, flat, owner = _unwrapped(vertices, faces, density)
    corners = np.arange(faces.size, dtype=faces.dtype).reshape(-1, 3)
    texture = np.zeros((*owner.shape, 3), np.uint8)
    for texels in _batches(owner >= 0):
        points = _located(vertices, faces, flat, owner, texels, 0.5, 0.5)
        directions = _located(normals.reshape(-1, 3), corners, flat, owner, texels, 0.5, 0.5)
        texture.reshape(-1, 3)[texels] = colour_at(points, directions)
    return uvs, _finished(texture, owner)


def _unwrapped(vertices: np.ndarray, faces: np.ndarray, density: float) -> tuple[np.ndarray, ...]:
    """UVs (F, 3, 2), the same in texels (3F, 3), and each texel's face or -1."""
    corners, side = pack(*make_charts(vertices, faces), density)
    flat = np.pad(corners.reshape(-1, 2), ((0, 0), (0, 1)))
    owner = np.full((side, side), -1, np.int32)
    _rasterise(flat, owner)
    return (corners / side).astype(np.float32), flat, owner


def _finished(texture: np.ndarray, owner: np.ndarray) -> np.ndarray:
    _pad(texture, np.where(owner >= 0, np.int16(0), np.int16(30_000)))
    return np.ascontiguousarray(texture[::-1])


def _located(
    vertices: np.ndarray,
    faces: np.ndarray,
    flat: np.ndarray,
    owner: np.ndarray,
    texels: np.ndarray,
    x: float,
    y: float,
) -> np.ndarray:
    """(N, 3) where position (x, y) within each texel lies, in the plane of its face."""
    points = np.empty((len(texels), 3), np.float32)

    def locate(first: int, last: int) -> None:
        _locate(vertices, faces, flat, owner, texels[first:last], x, y, points[first:last])

    over_range(locate, len(texels), THREAD_TEXELS)
    return points


def _batches(mask: np.ndarray) -> list[np.ndarray]:
    texels = np.flatnonzero(mask)
    return [texels[start : start + BATCH] for start in range(0, len(texels), BATCH)]


def _antialiased(
    labels: np.ndarray, colours: np.ndarray, labels_at: Callable[[np.ndarray, float, float], np.ndarray]
) -> np.ndarray:
    """(H, W, 3) colours of `labels` (H, W), with the texels along borders mixed in linear light."""
    on_border = np.zeros(labels.shape, bool)
    for lines, marks in ((labels, on_border), (labels.T, on_border.T)):
        changes = (lines[1:] != lines[:-1]) & (lines[1:] > 0) & (lines[:-1] > 0)
        marks[1:] |= changes
        marks[:-1] |= changes
    texture, linear = colours.take(labels, 0), to_linear(colours)
    for texels in _batches(on_border):
        light = np.mean([linear.take(labels_at(texels, x, y), 0) for x, y in SAMPLES], 0)
        texture.reshape(-1, 3)[texels] = to_srgb(light)
    return texture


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
    vertices: np.ndarray,
    faces: np.ndarray,
    flat: np.ndarray,
    owner: np.ndarray,
    texels: np.ndarray,
    x: float,
    y: float,
    points: np.ndarray,
) -> None:
    for index in range(len(texels)):
        line, column = divmod(texels[index], len(owner))
        face = owner[line, column]
        a, b, c = row(flat, 3 * face), row(flat, 3 * face + 1), row(flat, 3 * face + 2)
        weights, point = weights_at(a, b, c, column + x, line + y), (0.0, 0.0, 0.0)
        for corner in range(3):
            point = add(point, scaled(row(vertices, faces[face, corner]), weights[corner]))
        set_row(points, index, point)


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
