"""Rubbing out the level and upright lines that run on past the figures: guides, ground lines and ruling."""

import numpy as np
from scipy import ndimage

from unvoxel.core.grids import box_of, widened
from unvoxel.drawings.reading.masks import extents, pieces_of

_REACH = 3  # Pixels. A line is at most twice as wide.
_DASH = 9  # Pixels. A line is followed across breaks that are shorter.
_SHORTEST = 0.45  # Of the page.


def without_ruled_lines(contrast: np.ndarray) -> np.ndarray:
    """(H, W) `contrast` with 0 along them, except where a figure crosses or stands on them."""
    strokes = contrast > 0
    level, upright = _ruled(contrast), _ruled(np.ascontiguousarray(contrast.T)).T
    if not (level.any() or upright.any()) or min(strokes[box_of(strokes)].shape) < 4 * _REACH:  # Or a rod.
        return contrast
    solid = ~widened(~strokes, _REACH + 1)
    # A silhouette's own thin parts, such as a glider's wings, also stick out on both sides.
    if (
        widened(solid, _REACH + 1).sum() > strokes.sum() / 6
        and np.ptp(np.percentile(contrast[solid | level | upright], [2, 98])) < 16
    ):
        return contrast
    kept = strokes & ~level & ~upright
    pieces = pieces_of(kept)
    lengths = extents(pieces)
    kept = (lengths > 3 * _REACH)[pieces]  # Where two lines crossed.
    if not kept.any():
        return contrast
    return contrast * (kept | _soles(kept, level, box_of((lengths > lengths.max() / 2)[pieces])[0].stop))


def _ruled(contrast: np.ndarray) -> np.ndarray:
    """(H, W) bool: the pixels that belong to level lines alone."""
    strokes, shortest = contrast > 0, int(_SHORTEST * contrast.shape[1]) | 1
    found, padded = np.zeros_like(strokes), np.pad(contrast, [(2 * _REACH, 2 * _REACH), (0, 0)])
    for row in np.flatnonzero(strokes.sum(1) > shortest / 3):
        band = padded[row : row + 4 * _REACH + 1]
        # The stroke's width through this row, in each column.
        halves = band[2 * _REACH :], band[2 * _REACH :: -1]
        widths = np.add(*((half > 0).cumprod(0).sum(0) for half in halves)) - 1
        thin = (widths > 0) & (widths <= 2 * _REACH)
        runs = np.flatnonzero(np.diff(ndimage.grey_closing(thin, _DASH), prepend=0, append=0)).reshape(-1, 2)
        runs = runs[runs[:, 1] - runs[:, 0] > 2 * _DASH]  # Between them, it may run behind the figures.
        if np.diff(runs).sum() < shortest / 3 or np.ptp(runs) < shortest:
            continue
        start, end = runs.min(), runs.max()
        # A figure's own side ends in a corner, or curves on.
        aside = band[:_REACH].any(0) | band[-_REACH:].any(0)
        beyond = band[:, max(start - _DASH, 0) : max(start - 2, 0)], band[:, end + 2 : end + _DASH]
        corners = aside[max(start - 2, 0) : start + _DASH], aside[end - _DASH : end + 2]
        if not any(each.any() for each in (*beyond, *corners)):
            width = np.median(widths[thin])
            faint = contrast[row] < 1.5 * np.median(contrast[row, thin])
            found[row, start:end] = ((widths > 0) & (widths <= width + 1) & faint)[start:end]
    return found


def _soles(kept: np.ndarray, rubbed: np.ndarray, bottom: int) -> np.ndarray:
    """The `rubbed` stretches that close the figures, where they stand on a ground line."""
    ground = rubbed & (np.arange(len(kept))[:, None] > bottom - 4 * _REACH)
    regions = ndimage.label(~np.pad(kept | ground, 1))[0][1:-1, 1:-1]
    # Between two legs, nothing but the ground line parts a region from the outside.
    walled = np.unique(regions[widened(regions == 1, 2 * _REACH) & ~widened(ground, 2 * _REACH + 1)])
    return ground & widened(np.isin(regions, walled[walled > 1]), 2 * _REACH)
