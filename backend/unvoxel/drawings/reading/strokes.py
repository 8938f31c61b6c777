"""The strokes on a page, whether that is paper or a clear layer."""

from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage

from unvoxel.core.errors import UnvoxelError
from unvoxel.core.grids import rim_of, widened
from unvoxel.drawings.reading.backdrop import without_frames, without_shadow
from unvoxel.drawings.reading.page import contrast_with, paper_of
from unvoxel.drawings.reading.ruled_lines import without_ruled_lines
from unvoxel.pictures.picture import Picture

_SMALLEST, LARGEST = 400, 800  # The page is read with its longer side between these.
_CLUTTERED = 0.2  # With strokes along this share of a photo's edge, they are not the drawing's.


@dataclass(frozen=True)
class Strokes:
    contrast: np.ndarray  # (H, W) uint8, and 0 where there is no stroke
    pixels: np.ndarray  # (H, W, 3) uint8, as under even light
    on_pale: bool = False  # Whether a colouring could have left parts in the paper's colour.
    photographed: bool = False


def strokes_in(picture: Picture, window: np.ndarray) -> Strokes:
    """Within `window` (2, 2), the rows and columns of two corners."""
    sides = np.ptp(window, axis=0)
    # A small image is enlarged a whole number of times, which moves no edge.
    scale = min(np.ceil(_SMALLEST / sides.max()), LARGEST / sides.max())
    size = tuple(np.rint(sides * scale).clip(1).astype(int)[::-1].tolist())

    def resized(values: np.ndarray) -> np.ndarray:
        box = tuple(window[:, ::-1].ravel())
        return np.asarray(Image.fromarray(values).resize(size, Image.Resampling.HAMMING, box))

    pixels = resized(picture.pixels)
    if picture.opacity is None:
        return _on_paper(*paper_of(pixels))
    # Beside solid parts, what is half clear is a glow or a shadow. Without them it is a soft pencil.
    opaque = picture.opacity >= 128
    solid = ndimage.minimum_filter(opaque[::2, ::2], 5).any()
    contrast = resized(opaque * np.uint8(255) if solid else picture.opacity)
    contrast = contrast * (contrast > contrast.max() // 6)
    return Strokes(without_ruled_lines(contrast), np.where(contrast[..., None] > 0, pixels, np.uint8(255)))


def _on_paper(pixels: np.ndarray, paper: np.ndarray) -> Strokes:
    contrast, tone = contrast_with(paper, pixels), np.median(paper[::16, ::16], (0, 1))
    photographed = bool(np.ptp(paper[::16, ::16], axis=(0, 1)).max() > 8)
    contrast = without_ruled_lines(
        without_frames(contrast if photographed else without_shadow(contrast, pixels))
    )
    if photographed and np.mean(rim_of(widened(contrast > 0, 3))) > _CLUTTERED:
        raise UnvoxelError(
            "The background is too uneven to tell from the figure. Crop the image to the paper."
        )
    pale = bool(tone.min() > 100 and np.ptp(tone) < 60)
    if pale and photographed:
        pixels = (pixels * (np.float32(250) / paper.clip(1))).clip(0, 255).astype(np.uint8)
    return Strokes(contrast, pixels, pale, photographed)
