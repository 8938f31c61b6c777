"""Telling strokes from the paper, which may be of any colour, grainy, unevenly lit, ruled or on a desk."""

import numpy as np
from PIL import Image
from scipy import ndimage

from unvoxel.core.grids import exposed, rim_of, widened
from unvoxel.drawings.reading.backdrop import sheet_in, without_checks
from unvoxel.drawings.reading.masks import extents, largest

_THUMBNAIL = 112
_STEP = 7  # Of 255, between the thumbnail's pixels. Light changes more slowly, and a figure's edge faster.
_BEND = 2.5  # Of 255. The edge of a shadow is steeper than that, but sets in this gently.
_FAINTEST = 9  # Of 255. No weaker stroke counts, even on clean paper.
_COARSEST_GRAIN = 20  # Of 255. What differs more is no grain, but a figure that fills the page.
_FAINT_LINE = 0.36  # Lines with less than this share of the figure's contrast are ruling or construction.


def paper_of(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(H, W, 3) uint8 pixels with any desk around the sheet covered, and the (H, W, 3) blank sheet."""
    pixels = without_checks(pixels)
    if (colour := _plain_colour(pixels)) is not None:
        return pixels, np.broadcast_to(colour, pixels.shape)
    image = Image.fromarray(pixels)
    thumbnail = np.asarray(image.reduce(-(-max(image.size) // _THUMBNAIL)))
    small = ndimage.median_filter(thumbnail, (5, 5, 1)).astype(np.float32)  # Takes the lines off it.
    steady = (ndimage.maximum_filter(small, (2, 2, 1)) - ndimage.minimum_filter(small, (2, 2, 1))).max(
        2
    ) < _STEP
    bends = abs(small - ndimage.uniform_filter(small, (3, 3, 1))).max(2)
    steady |= ndimage.maximum_filter(bends, 2) < _BEND
    marked = abs(thumbnail - small).max(2) > _STEP
    sheet = sheet_in(small, steady, marked)
    even = ndimage.label(sheet & steady)[0]
    outermost = np.bincount(even[exposed(sheet)], minlength=2)[1:].argmax() + 1
    # Next to a figure, even the thumbnail's steady pixels have taken some of its colour.
    bare = (even == outermost) & ~marked & ~widened(~steady & sheet, 1)
    blank = _carried_over(small, bare if bare.any() else sheet)
    paper = np.asarray(
        Image.fromarray(np.rint(blank).astype(np.uint8)).resize(image.size, Image.Resampling.BILINEAR)
    )
    on_sheet = np.asarray(Image.fromarray(sheet).resize(image.size))
    return np.where(on_sheet[..., None], pixels, paper), paper


def contrast_with(paper: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """(H, W) uint8: how far each stroke's colour is from the paper's, and 0 where there is none."""
    red, green, blue = np.moveaxis(np.maximum(pixels, paper) - np.minimum(pixels, paper), 2, 0)
    contrast = np.maximum(np.maximum(red, green), blue)
    margin = np.concatenate([contrast[:8].ravel(), contrast[:, :8].ravel(), contrast[::4, ::4].ravel()])
    grain = np.percentile(margin, 25)
    floor = max(_FAINTEST, 4 * grain * (grain < _COARSEST_GRAIN) + 4)
    # Along a shadow's edge the paper's colour is unsure, and beside a strong stroke a JPEG rings.
    unsure = ndimage.morphological_gradient(paper[..., 1], 21)
    strokes = (contrast > floor + unsure) & (contrast > ndimage.maximum_filter(contrast, 7) // 8)
    areas = widened(~widened(~strokes, 2), 3)
    return contrast * (strokes & (areas | (contrast > _FAINT_LINE * _ink(contrast, floor))))


def _plain_colour(pixels: np.ndarray) -> np.ndarray | None:
    """(3,) the paper's colour, if the image was made on a computer. Figures may touch the rim."""
    rim = rim_of(pixels)
    colours, counts = np.unique(rim, axis=0, return_counts=True)
    first, *others = np.argsort(-counts)[:2]
    shares = counts / len(rim)
    if shares[first] > 0.97:
        return colours[first]
    two = [first, *others]
    if shares[two].min() > 0.15 and shares[two].sum() > 0.8 and np.ptp(colours[two], axis=0).max() > 60:
        dark, light = sorted(colours[two], key=np.sum)
        if _spans(pixels, light) != _spans(pixels, dark):
            return dark if _spans(pixels, light) else light
        return light if shares[first] < 0.75 else colours[first]
    near = (abs(rim.astype(int) - colours[first]).max(1) < 25) & (rim != colours[first]).any(1)
    return colours[first] if shares[first] > 0.3 and near.mean() < 0.03 else None


def _spans(pixels: np.ndarray, colour: np.ndarray) -> bool:
    """Whether a colour only just reaches all four sides in one piece, as a tightly cropped figure does."""
    piece = largest(abs(pixels.astype(np.int16) - colour).max(2) < 25)
    sides = [piece[0], piece[-1], piece[:, 0], piece[:, -1]]
    return all(side.any() for side in sides) and sum(bool(side.all()) for side in sides) < 2


def _carried_over(colours: np.ndarray, known: np.ndarray) -> np.ndarray:
    """(h, w, 3) `colours` where they are `known`, and a smooth continuation elsewhere."""
    weighted = np.dstack([colours * known[..., None], known]).astype(np.float32)
    sums = 1e-12 * weighted.mean((0, 1))
    for blur, weight in ((0.8, 1), (4, 1e-2), (14, 1e-4)):
        sums = sums + weight * ndimage.gaussian_filter(weighted, (blur, blur, 0), mode="nearest")
    return sums[..., :3] / sums[..., 3:]


def _ink(contrast: np.ndarray, floor: float) -> float:
    """The contrast of the strongest strokes that are long enough to be a figure's, and not a label's."""
    coarse = ndimage.maximum_filter(contrast, 3)[::3, ::3]
    for level in coarse.max() * 0.75 ** np.arange(1, 7):
        pieces = ndimage.label(coarse > max(level, floor), np.ones((3, 3)))[0]
        if pieces.any() and (lengths := extents(pieces)).max() > 0.3 * max(coarse.shape):
            return float(np.median(coarse[pieces == lengths.argmax()]))
    return 0.0
