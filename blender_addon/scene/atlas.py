"""Gives every triangle a patch of one image, in which its colours are sampled."""

from dataclasses import dataclass

import numpy as np

MOST_PIXELS = 2**18  # Besides one for each triangle. Baking them takes about a quarter of a second.
_LEAST_ALONG = 32  # Samples along the model, which is how long a mesh that is not blocky becomes.
_LONGEST_PATCH = 2048
_SLACK = 0.02  # Pixels by which a triangle overhangs, so that it holds the centres along its longest side.


@dataclass(frozen=True)
class Atlas:
    """A triangle is the lower left half of its patch, so that one pixel lies at the centre of a quad."""

    corners: np.ndarray  # (F, 3, 2) in pixels from the bottom left
    origins: np.ndarray  # (F, 2) int
    sizes: np.ndarray  # (F, 2) int
    is_drawn: bool  # Whether its pixels are those of the artist's image.

    @property
    def size(self) -> list[int]:
        return (self.origins + self.sizes).max(0).tolist()

    @property
    def uvs(self) -> np.ndarray:
        """(F, 3, 2) float32."""
        return (self.corners / self.size).astype(np.float32)

    def completed(self, pixels: np.ndarray) -> np.ndarray:
        """`pixels` (H, W, C), bottom row first. Those that a triangle only grazes copy one that it holds."""
        counts = self.sizes.prod(1)
        (left, bottom), (width, height) = self.origins.repeat(counts, 0).T, self.sizes.repeat(counts, 0).T
        y, x = np.divmod(np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts), width)
        held_y = np.minimum(y, (height - height / width / 2 - 0.499).astype(np.int64))
        held_x = np.minimum(x, (width - (held_y + 0.5) * width / height - 0.499).astype(np.int64))
        pixels[bottom + y, left + x] = pixels[bottom + held_y, left + held_x]
        return pixels


def lay_out(triangles: np.ndarray, texels: np.ndarray) -> Atlas:
    """For `triangles` (F, 3, 3) whose corners lie at `texels` (F, 3, 2) in an image, or all at zero."""
    opposite = np.linalg.norm(np.roll(triangles, 1, 1) - np.roll(triangles, -1, 1), axis=2)
    rows, order = np.arange(len(triangles))[:, None], (opposite.argmax(1)[:, None] + np.arange(3)) % 3
    legs, drawn = (
        np.nan_to_num(np.linalg.norm(points[:, 1:] - points[:, :1], axis=2), posinf=0).astype(float)
        for points in (triangles[rows, order], texels[rows, order])
    )  # (F, 2) each, from the widest corner
    areas, counts = legs.prod(1), drawn.prod(1)
    is_drawn = bool(areas[counts > 1.5].sum() > areas.sum() / 2 and counts.sum() <= MOST_PIXELS)
    wanted = drawn if is_drawn else legs / _spacing(legs, np.ptp(triangles, axis=(0, 1)).max())
    sizes = np.rint(wanted).clip(1, _LONGEST_PATCH).astype(np.int64)
    origins, corners = _packed(sizes), np.empty((len(sizes), 3, 2))
    corners[rows, order] = origins[:, None] + (sizes + _SLACK)[:, None] * [(0, 0), (1, 0), (0, 1)]
    return Atlas(corners, origins, sizes, is_drawn)


def _spacing(legs: np.ndarray, length: float) -> float:
    """Of samples. An odd number to the shortest edges puts one at the middle of every block's side."""
    if not (legs.any() and np.isfinite(length)):
        return np.inf
    shortest = np.quantile(legs[legs > 0], 0.05, method="lower")
    parts = 2 * np.ceil((shortest * _LEAST_ALONG / length - 1) / 2) + 1
    return max(shortest / parts, np.sqrt(legs.prod(1).sum() / MOST_PIXELS))


def _packed(sizes: np.ndarray) -> np.ndarray:
    """(F, 2): places for rectangles of `sizes` (F, 2), in rows from the tallest down."""
    order = np.argsort(-sizes[:, 1], kind="stable")
    widths, heights = sizes[order].T
    rows, lefts = np.divmod(widths.cumsum() - widths, int(np.sqrt(widths @ heights)) + 1)
    _, firsts, rows = np.unique(rows, return_index=True, return_inverse=True)
    origins = np.empty_like(sizes)
    origins[order] = np.column_stack([lefts, (heights[firsts].cumsum() - heights[firsts])[rows]])
    return origins
