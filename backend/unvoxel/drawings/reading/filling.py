"""From a page's strokes to the solid figures that they stand for."""

import numpy as np
from scipy import ndimage

from unvoxel.blocks.flood import SHUT, spread
from unvoxel.core.grids import exposed, widened
from unvoxel.drawings.reading.masks import depth_in, extents, filled, pieces_of
from unvoxel.drawings.reading.paper import Strokes

_OUTSIDE = 1  # The label of the region around the figures. Strokes are 0.
# Lengths are shares of the longest figure.
_GAPS = (0.008, 0.02, 0.055)  # A line is carried across these.
_OPENINGS = (0.15, 0.4)  # An outline with a gap this wide is open.
_FINE_PEN, _BROAD_PEN = 0.02, 0.045
_SLIP = 0.25  # In a line drawing, a shorter stroke that sticks out is a slip of the pen or a pointer.
_PINHOLE, _EYE = 0.004, 0.1  # A shorter blank area is no hole; the latter where it could be a white part.
_BAND = 0.15  # The broadest arm or handle.
_DETAILED = 16  # A line drawing with more loops than this draws panels and hubs with them.
_SHADES = 40  # Of 255. A silhouette's colours differ by less.


def fill_in(page: Strokes, size: float, holes: str | None) -> tuple[np.ndarray, np.ndarray]:
    """Two of (H, W) bool: the figures, and what their outlines would hold but for a wide gap.

    `page` has a blank rim, and its longest figure has this `size`.
    """
    strokes, nothing = page.contrast > 0, np.zeros(page.contrast.shape, bool)
    if holes == "every":
        return strokes, nothing
    depths, pieces = depth_in(strokes), pieces_of(strokes)
    spans = extents(pieces)[pieces]
    long, letters = spans > _SLIP * size, strokes & (spans < _EYE * size)
    width = 2 * float(np.median(depths[long & (depths >= ndimage.maximum_filter(depths, 3))])) - 0.5
    pen = min(1.5 * width + 2, _BROAD_PEN * size)
    regions, enclosed = ndimage.label(~strokes | letters)  # Writing would wall pockets in beside a figure.
    shades = np.percentile(page.pixels[depths >= min(3, depths.max())][::7], [3, 97], 0)
    white_parts = page.on_pale and np.ptp(shades, axis=0).max() > _SHADES
    if width < _BROAD_PEN * size or white_parts:
        regions = _bridged(regions, [gap * size for gap in _GAPS])
    from_air = depth_in(regions != _OUTSIDE)
    walled = _walled(regions, enclosed, from_air, pen)
    # A broad line may as well be the bar of a chair, so then all of the outline must have paper within.
    outline = widened(walled[regions], pen + 1)[long & (from_air < 2)]
    lined = width < _BROAD_PEN * size and outline.mean() > (0.45 if width < _FINE_PEN * size else 0.75)
    if not lined:
        walled = _walled(regions, enclosed, from_air, min(pen, _FINE_PEN * size)) & white_parts
    numbers, lengths = np.arange(len(walled)), extents(regions)
    loops = (numbers > _OUTSIDE) & (numbers <= enclosed)
    air = loops & ~walled & (lengths > _PINHOLE * size) & (holes != "never")
    if holes is None and (lined or white_parts):
        bare = np.count_nonzero(loops & (lengths > pen)) <= _DETAILED or not lined
        air = _likely_holes(regions, air & (lengths > _EYE * size) & bare, from_air, letters, size)
    mask = strokes | (walled | loops & ~air)[regions]
    return _without_strays(mask, size, width, lined) if width < _FINE_PEN * size else (mask, nothing)


def _bridged(regions: np.ndarray, gaps: list[float]) -> np.ndarray:
    """With new labels for the pockets that the outside reaches only through gaps of these rising widths."""
    room = ndimage.distance_transform_edt(regions > 0)
    room[[0, -1]] = room[:, [0, -1]] = np.inf
    for gap in gaps:
        outside = regions == _OUTSIDE
        cores, count = ndimage.label(outside & (room > gap / 2))
        if count > 1:
            spread(cores[None], ~outside[None] * SHUT)
            regions = np.where(cores > _OUTSIDE, cores + (regions.max() - _OUTSIDE), regions)
    return regions


def _walled(regions: np.ndarray, enclosed: int, from_air: np.ndarray, pen: float) -> np.ndarray:
    """For each region, whether a stretch of it has only a line of the `pen`'s width to the outside."""
    shores = exposed(regions > 0) & (regions > _OUTSIDE) & (from_air <= pen + 1)
    near = np.bincount(regions[shores], minlength=regions.max() + 1)
    # Beside the mouth of a pocket, as between an arm and the body, the outside is near too.
    return near > np.where(np.arange(len(near)) > enclosed, 5 * pen, 2 * pen)


def _likely_holes(
    regions: np.ndarray, loops: np.ndarray, from_air: np.ndarray, letters: np.ndarray, size: float
) -> np.ndarray:
    """The `loops` that have only a band to the air, as within a handle or under an arm."""
    holes, boxes = np.zeros_like(loops), ndimage.find_objects(regions)
    for label in np.flatnonzero(loops):
        box = boxes[label - 1]
        own, depths = regions[box] == label, from_air[box]
        thin, band, thick = np.percentile(depths[exposed(own)], [15, 35, 95])
        inhabited = np.count_nonzero(filled(own)) > 1.02 * np.count_nonzero(own & ~letters[box])
        # A belly holds the figure's middle, as the hole of a ring does, but has no even band around it.
        belly = depths[own].max() > 1.2 * thick > 1.9 * thin > 0.05 * size and own.mean() > 0.6
        belly &= depths[own].max() > 0.95 * from_air.max()
        holes[label] = band < min(max(own.shape) / 2, _BAND * size) and not (inhabited or belly)
    return holes


def _without_strays(
    mask: np.ndarray, size: float, width: float, lined: bool
) -> tuple[np.ndarray, np.ndarray]:
    body = mask & widened(~widened(~mask, width / 2 + 1.5), width / 2 + 2.5)
    strokes = pieces_of(mask & ~body)
    lengths, unclosed = extents(strokes), np.zeros_like(mask)
    if lengths[lengths > _SLIP * size].sum() > 2 * _SLIP * size:
        pad = round(_OPENINGS[-1] * size / 8) + 2
        regions, enclosed = ndimage.label(~np.pad(widened(mask, 2)[::4, ::4], pad))
        regions = _bridged(regions, [gap * size / 4 for gap in _OPENINGS])
        pockets = _walled(regions, enclosed, depth_in(regions != _OUTSIDE), width / 4 + 3)[regions]
        pockets = (pockets & (regions > enclosed))[pad:-pad, pad:-pad].repeat(4, 0).repeat(4, 1)
        unclosed = pockets[: len(mask), : mask.shape[1]]
    # A sharp tip is as thin as a stroke, but shorter still.
    slips = (lengths < _SLIP * size) & (lengths > 2 * width + 3) & lined
    kept = mask & ~slips[strokes]  # Unless one of them held the figure together.
    return kept if pieces_of(kept).max() <= pieces_of(mask).max() else mask, unclosed
