"""Rubbing out ruled lines: the page's grid, and lines that run level or upright past the figure."""

import numpy as np
from scipy import ndimage

from unvoxel.core.grids import box_of, widened
from unvoxel.drawings.reading.masks import long_pieces

_SLOPES = np.tan(np.radians(np.arange(-3, 3.01, 0.15)))  # A scan or a photo is rarely square.
_WIDEST = 5  # Pixels.
_REACH = 7  # Pixels to each side of a line that are looked at.
_SHORTEST = 0.45  # Of the page.
_RULED = 10  # So many lines across the whole page are its ruling.
_MOST_POINTS = 20_000


def without_ruled_lines(contrast: np.ndarray) -> np.ndarray:
    """(H, W) `contrast` with 0 along the ruled lines, except where the figure crosses or follows them."""
    strokes = contrast > 0
    thin = strokes & ~widened(~widened(~strokes, _WIDEST // 2 + 1), _WIDEST // 2 + 1)
    # A silhouette's own thin parts, such as a glider's wings, also stick out on both sides.
    solid = contrast[strokes & ~thin]
    silhouette = np.median(solid) if len(solid) > 0.5 * np.count_nonzero(thin) else None
    page = np.pad(contrast, 3 * _REACH)
    level, upright = _ruled_lines(page, thin, silhouette), _ruled_lines(page.T, thin.T, silhouette).T
    kept = (page > 0) & ~(level | upright)
    return (page * (kept | _soles(kept, level & (page > 0))))[(slice(3 * _REACH, -3 * _REACH),) * 2]


def _soles(kept: np.ndarray, rubbed: np.ndarray) -> np.ndarray:
    """The `rubbed` stretches that close the figure where it stands on a ground line, or ends at one above."""
    if not (kept.any() and rubbed.any()):
        return np.zeros_like(kept)
    span, rows = box_of(long_pieces(kept))[0], np.arange(len(kept))[:, None]
    ends = rubbed & ((rows < span.start + 2 * _REACH) | (rows > span.stop - 2 * _REACH))
    regions = ndimage.label(~(kept | ends))[0]
    # Between two legs, nothing but the ground line parts a region from the outside.
    walled = np.unique(regions[widened(regions == 1, _REACH) & ~widened(ends, _REACH + 1)])
    return ends & widened(np.isin(regions, walled[walled > 1]), _WIDEST)


def _ruled_lines(page: np.ndarray, thin: np.ndarray, silhouette: float | None) -> np.ndarray:
    """As the padded `page`, bool: the pixels that belong to level ruled lines alone."""
    found, width = np.zeros(page.shape, bool), thin.shape[1]
    offsets, columns = np.arange(-_REACH, _REACH + 1)[:, None], np.arange(page.shape[1])
    lines = []
    for middle, slope in _straight_lines(thin):
        rows = np.rint(middle + 3 * _REACH + slope * (columns - page.shape[1] / 2)).astype(int)
        rows = (rows + offsets).clip(0, len(page) - 1)
        band = page[rows, columns]  # (2 reach + 1, W)
        start, end = _longest_run(band[_REACH - 1 : _REACH + 2].any(0))
        if end - start > _SHORTEST * width:
            lines.append((rows, band, start, end))
    ruled = sum(end - start > 0.9 * width for _, _, start, end in lines) >= _RULED
    for rows, band, start, end in lines:
        across, widths = end - start > 0.9 * width, _widths(band > 0)
        thickness = np.percentile(widths[start:end], 30)
        strength = np.percentile(band[_REACH - 1 : _REACH + 2, start:end].max(0), 30)
        aside = band[abs(offsets[:, 0]) > thickness / 2 + 2].any(0)
        dangles = not (aside[start - _REACH : start + 4].any() or aside[end - 4 : end + _REACH].any())
        # A gentle curve also leaves the line, but it goes on beside it.
        dangles &= not (band[:, start - 3].any() or band[:, end + 2].any())
        own = silhouette is not None and abs(strength - silhouette) < 0.25 * silhouette
        if thickness > _WIDEST or not ((ruled and across) or (dangles and (across or not own))):
            continue
        alone = (widths <= thickness + 1) & (band[_REACH - 2 : _REACH + 3].max(0) < 1.5 * strength)
        faint = band < np.minimum(1.3 * strength, 0.6 * band.max(0))
        rubbed = (abs(offsets) <= thickness / 2 + 1.5) & (alone | faint)
        rubbed[:, :start] = rubbed[:, end:] = False
        found[rows[rubbed], np.broadcast_to(columns, rows.shape)[rubbed]] = True
    return found


def _straight_lines(thin: np.ndarray) -> list[tuple[float, float]]:
    """The row at the page's middle and the slope of each line that many thin strokes lie on."""
    rows, columns = np.nonzero(thin & np.roll(thin, 3, 1))
    step = 1 + len(rows) // _MOST_POINTS
    rows, columns, spare = rows[::step], columns[::step] - thin.shape[1] / 2, thin.shape[1] // 16
    votes = step * np.stack(
        [
            np.bincount(np.rint(rows - slope * columns).astype(int) + spare, minlength=len(thin) + 2 * spare)
            for slope in _SLOPES
        ]
    )
    votes = ndimage.convolve1d(votes, [1, 2, 1], axis=1)
    best = votes.max(0) + np.linspace(0, 0.5, votes.shape[1])  # The slant breaks ties.
    peaks = np.flatnonzero((best == ndimage.maximum_filter1d(best, 7)) & (best > 0.15 * thin.shape[1]))
    ties = votes[:, peaks] == votes[:, peaks].max(0)
    return list(zip(peaks - spare, _SLOPES @ ties / ties.sum(0), strict=True))


def _longest_run(marked: np.ndarray) -> tuple[int, int]:
    """The start and end of the longest stretch of a row, past the breaks of a dashed line."""
    changes = np.flatnonzero(np.diff(ndimage.binary_closing(marked, np.ones(11)), prepend=0, append=0))
    return max(changes.reshape(-1, 2).tolist(), key=lambda run: run[1] - run[0], default=(0, 0))


def _widths(band: np.ndarray) -> np.ndarray:
    """(W,) the height of the stroke through the middle of each column."""
    runs = ndimage.label(band, [[0, 1, 0]] * 3)[0]
    sizes = np.bincount(runs.ravel())
    sizes[0] = 0
    return sizes[runs[_REACH - 1 : _REACH + 2]].max(0)
