"""Finding the figure in a drawing: its shape, and its colours if it has any."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from unvoxel.core.errors import UnvoxelError
from unvoxel.core.grids import box_of, corners_of, exposed, widened
from unvoxel.drawings.reading.filling import Filled, fill_in
from unvoxel.drawings.reading.masks import extents, pieces_of
from unvoxel.drawings.reading.strokes import LARGEST, strokes_in
from unvoxel.pictures.picture import Picture

_MARGIN = 24  # Blank pixels around the strokes, so that the outside reaches all the way round.
_SPECK = 0.012  # Of the page.
_BLANK = "The image is blank, or its figure is too faint. Choose another, or raise its contrast."


@dataclass(frozen=True)
class Figure:
    mask: np.ndarray  # (H, W) bool, top row first
    pixels: np.ndarray | None  # (H, W, 3) uint8 sRGB; None for plain lines or a plain silhouette
    window: np.ndarray  # (2, 2) where the arrays' corner and far corner are on the page, as row and column
    page: tuple[int, int]  # Its height and width
    doubtful_holes: int

    @property
    def groups(self) -> np.ndarray:
        """(H, W) labels from 1 for the parts that stand well apart, as the views on one sheet do."""
        return pieces_of(widened(self.mask, 0.01 * max(self.mask.shape))) * self.mask


def find_figure(picture: Picture, holes: str | None = None) -> Figure:
    """What is drawn in the picture, without labels, specks and ruled lines."""
    page = picture.pixels.shape[0], picture.pixels.shape[1]
    window = np.array([(0, 0), page], float)
    strokes = strokes_in(picture, window)
    drawn = _drawn_window(strokes.contrast, window)
    if np.ptp(drawn, axis=0).max() < 0.45 * max(page) * min(1, max(page) / LARGEST):
        window = (drawn + np.array([[-0.12], [0.12]]) * np.ptp(drawn, axis=0).max()).round().clip(0, page)
        strokes = strokes_in(picture, window)  # A small figure deserves a closer look.
    contrast = strokes.contrast * _without_specks(strokes.contrast > 0)
    box, margin = box_of(contrast > 0), _MARGIN * np.ptp(window, axis=0) / contrast.shape
    window = _drawn_window(contrast, window) + [-margin, margin]
    contrast = np.pad(contrast[box], _MARGIN)
    pixels = np.pad(strokes.pixels[box], [(_MARGIN, _MARGIN)] * 2 + [(0, 0)], constant_values=255)
    filled = fill_in(replace(strokes, contrast=contrast, pixels=pixels), holes)
    mask = _main_pieces(_without_blur(filled.mask, contrast))
    coloured = _is_coloured(filled, mask & (contrast > 0), pixels)
    return Figure(mask, pixels if coloured else None, window, page, filled.doubtful_holes)


def _without_specks(strokes: np.ndarray) -> np.ndarray:
    pieces = pieces_of(strokes)
    lengths = extents(pieces)
    if lengths.max() < 2 * _SPECK * max(strokes.shape):
        raise UnvoxelError(_BLANK)
    return (lengths > _SPECK * lengths.max())[pieces]


def _drawn_window(contrast: np.ndarray, window: np.ndarray) -> np.ndarray:
    corners = corners_of(box_of(_without_specks(contrast > 0)))
    return window[0] + corners * np.ptp(window, axis=0) / contrast.shape


def _without_blur(mask: np.ndarray, contrast: np.ndarray) -> np.ndarray:
    """With its edge where the contrast is half of the stroke's, and not where it fades away."""
    soft = (contrast > 0) & (contrast < ndimage.maximum_filter(contrast, 5) // 2)
    soft &= widened(~widened(~mask, 2), 3)  # A faint, thin part would be cut through.
    for _ in range(2):
        mask = mask & ~(exposed(mask) & soft)
    return mask


def _main_pieces(mask: np.ndarray) -> np.ndarray:
    """The largest piece, with the others that are large too or lie right by it."""
    pieces = pieces_of(mask)
    lengths, areas = extents(pieces), np.bincount(pieces.ravel())
    main = (lengths * areas).argmax()
    kept = (lengths > 0.2 * lengths[main]) & (areas > 0.1 * areas[main])
    near = widened(kept[pieces], 0.02 * lengths[main])
    within = np.bincount(pieces[box_of(kept[pieces])].ravel(), minlength=len(areas)) == areas
    beside = np.bincount(pieces[near], minlength=len(areas)) > 0
    kept |= (lengths > 0) & (beside & (areas > 0.004 * areas[main]) | within & (areas > 0.02 * areas[main]))
    return kept[pieces]


def _is_coloured(filled: Filled, strokes: np.ndarray, pixels: np.ndarray) -> bool:
    areas = ~widened(~strokes, 3)
    if not areas.any():  # All of it is as thin as a line.
        return False
    colours = pixels[areas][::7]
    tinted = np.count_nonzero(np.ptp(colours, axis=1) > 30) * 7
    if filled.lined:
        return tinted > 0.004 * filled.mask.sum() or areas.sum() > 0.2 * filled.mask.sum()
    shades = np.percentile(colours, [1, 99])
    return tinted > 0.01 * areas.sum() or np.ptp(shades) > 40 or (shades[0] > 60 and shades[1] < 225)
