"""An object cut out of a photo, and the square frame around it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image

from unvoxel.core.errors import UnvoxelError
from unvoxel.core.grids import box_of, corners_of
from unvoxel.core.seal import sealed

FILL = 30 / 32  # How much of the frame the cut-out's longer side spans.
_FEWEST_PIXELS = 64
_BACKDROP = np.array([20, 40, 90], np.uint8)


class EmptyCutoutError(UnvoxelError):
    """The photo was read, but nothing was found in it."""


@dataclass(frozen=True)
class Cutout:
    photo: np.ndarray  # (H, W, 3) uint8 sRGB, top row first
    mask: np.ndarray  # (H, W) bool

    def __post_init__(self) -> None:
        if np.count_nonzero(self.mask) < _FEWEST_PIXELS:
            raise EmptyCutoutError(
                f"The cut-out is empty or under {_FEWEST_PIXELS} pixels. "
                "Mark the object with a point or a box, or use a closer photo."
            )

    @cached_property
    def frame(self) -> tuple[int, int, int]:
        """The frame's left, top and side in pixels. It may reach past the photo."""
        columns, rows = corners_of(box_of(self.mask.T)).T
        side = round(max(np.ptp(columns), np.ptp(rows)) / FILL)
        return int(columns.sum() - side) // 2, int(rows.sum() - side) // 2, side

    def save(self, path: str | Path) -> None:
        """Write the photo as a PNG file whose alpha is the mask, to retouch and use in the photo's place."""
        save_png(Image.fromarray(np.dstack([self.photo, self.mask * np.uint8(255)])), Path(path))

    def touched(self, size: int) -> np.ndarray:
        """(size, size) bool: the cells of the frame that the object reaches into."""
        return self.framed(4 * size)[1].reshape(size, 4, size, 4).max((1, 3)) > 0.25

    def framed(self, size: int) -> tuple[np.ndarray, np.ndarray]:
        """The frame as (size, size, 3) uint8 colours, and (size, size) float32 coverage from 0 to 1."""
        left, top, side = self.frame
        colours, coverage = (
            Image.fromarray(image).crop((left, top, left + side, top + side)).resize((size, size), resampling)
            for image, resampling in (
                (self.photo, Image.Resampling.BICUBIC),
                (self.mask * np.uint8(255), Image.Resampling.BILINEAR),
            )
        )
        return np.array(colours), np.array(coverage, np.float32) / 255


def lit(pixels: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """A picture with all that is not cut out in a blue shade."""
    return np.where(mask[..., None], pixels, pixels // 3 + _BACKDROP)


def save_png(image: Image.Image, path: Path) -> None:
    with sealed(path) as file:
        image.save(file, "PNG", compress_level=3)
