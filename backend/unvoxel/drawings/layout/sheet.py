"""Drawings laid on the sides of the box that they share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image

from unvoxel.core.grids import box_of, corners_of
from unvoxel.drawings.layout.contours import outline_of
from unvoxel.drawings.reading.figure import Figure

ACROSS = ((1, 2), (0, 2), (0, 1))  # The axes that a drawing spans, by the axis that it looks along.
_NAMES = (("left", "side"), ("front", "back"), ("bottom", "top"))


@dataclass(frozen=True)
class Drawing:
    """A figure, cropped to its outline and indexed by the axes that it spans, so never mirrored."""

    name: str  # For messages.
    axis: int  # The one that it looks along,
    side: int  # from the low end (-1) or the high one (1).
    mask: np.ndarray  # (A, B) bool
    pixels: np.ndarray | None  # (A, B, 3) uint8 sRGB
    bounds: np.ndarray  # (2, 2) its lows and highs along those axes, as it was given
    grain: float  # The side of the image's own pixels, if they were enlarged to these.
    sprite: bool = False  # Whether each entry is a pixel of pixel art.

    @property
    def across(self) -> list[int]:
        return list(ACROSS[self.axis])

    @property
    def view(self) -> str:
        return _NAMES[self.axis][self.side > 0]

    def outline_in(self, box: np.ndarray) -> np.ndarray:
        """(N, 2, 2) the segments of its smooth outline, when the figure fills `box` (2, 2)."""
        return box[0] + self._outline * (box[1] - box[0]) / self.mask.shape

    @cached_property
    def _outline(self) -> np.ndarray:
        return outline_of(self.mask, self.grain)

    def coverage(self, shape: tuple[int, ...], box: np.ndarray | None = None) -> np.ndarray:
        """float32 from 0 to 1. The figure fills `box` (2, 2), in the result's pixels, or all of it."""
        low, high = np.array([(0, 0), shape]) if box is None else box
        rows, columns = (_shares(*each) for each in zip(shape, self.mask.shape, low, high, strict=True))
        return rows @ self.mask.astype(np.float32) @ columns.T


@dataclass(frozen=True)
class Sheet:
    """Drawings that belong together. Each is stretched over its side of the box."""

    drawings: tuple[Drawing, ...]
    box: np.ndarray  # (2, 3) lows and highs, which are equal along an axis that no drawing spans
    frame: np.ndarray | None = None  # (3, 3) the axes as columns, if the drawings had a place in a scene
    notes: tuple[str, ...] = ()

    @cached_property
    def outlines(self) -> dict[int, Drawing]:
        """By axis, the drawing that gives the shape. One from the opposite side adds only its colours."""
        ordered = sorted(self.drawings, key=lambda each: each.view in ("front", "side", "top"))
        return dict(sorted({each.axis: each for each in ordered}.items()))

    @property
    def is_pixel_art(self) -> bool:
        return all(each.sprite for each in self.drawings)

    @property
    def sides(self) -> np.ndarray:
        return self.box[1] - self.box[0]


def laid(figure: Figure, name: str, page: np.ndarray, facing: np.ndarray) -> Drawing:
    """The figure on a page that is seen from the direction `facing` (3,).

    The rows of `page` (3, 3) are its top left corner, and its left and top edges from there.
    """
    axis = int(abs(facing).argmax())
    corner, *edges = page[:, ACROSS[axis]]
    per_pixel = np.array(edges) / np.array(figure.page)[:, None]  # (2, 2), a step down and one to the right
    origin = corner + figure.window[0] @ per_pixel
    steps = per_pixel * (np.ptp(figure.window, axis=0) / figure.mask.shape)[:, None]
    corners = origin + (np.array([(0, 0), (0, 1), (1, 0), (1, 1)]) * figure.mask.shape) @ steps
    low, pixel = corners.min(0), abs(steps).max(0)  # Pixel for pixel, unless the page is askew.
    shape = np.rint(np.ptp(corners, axis=0) / pixel).astype(int)
    back = np.linalg.inv(steps)
    matrix = np.vstack([(np.diag(pixel) @ back)[::-1], (low - origin) @ back])[:, ::-1].T

    def turned(values: np.ndarray) -> np.ndarray:
        size, data = tuple(shape[::-1].tolist()), matrix.ravel().tolist()
        how = Image.Resampling.NEAREST if figure.sprite else Image.Resampling.BILINEAR
        return np.asarray(Image.fromarray(values).transform(size, Image.Transform.AFFINE, data, how))

    mask = turned(figure.mask * np.uint8(255)) > 110
    box = box_of(mask)
    bounds = low + pixel * corners_of(box)
    pixels = turned(figure.pixels)[box] if figure.coloured else None
    grain = max(len(figure.mask) / np.ptp(figure.window[:, 0]), 1)
    return Drawing(name, axis, 1 if facing[axis] > 0 else -1, mask[box], pixels, bounds, grain, figure.sprite)


def _shares(count: int, pixels: int, low: float, high: float) -> np.ndarray:
    """(count, pixels) float32: how much of each cell each pixel covers, when those span `low` to `high`."""
    edges, cells = np.linspace(low, high, pixels + 1), np.arange(count)[:, None]
    return (np.minimum(edges[1:], cells + 1) - np.maximum(edges[:-1], cells)).clip(0).astype(np.float32)
