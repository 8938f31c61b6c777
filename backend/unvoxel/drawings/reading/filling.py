"""From a page's strokes to the solid figure that they stand for."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial import ConvexHull

from unvoxel.core.errors import UnvoxelError
from unvoxel.core.grids import box_of, exposed, widened
from unvoxel.drawings.reading.masks import depth_in, extents, long_pieces, pieces_of
from unvoxel.drawings.reading.regions import OUTSIDE, Regions
from unvoxel.drawings.reading.strokes import Strokes

# Lengths are shares of the figure's longer side.
_GAPS = (0.008, 0.016, 0.03, 0.055)  # A line is carried across these.
_OPENINGS = (0.12, 0.25, 0.45)  # A gap this wide is reported.
_FINE_PEN, _BROAD_PEN = 0.02, 0.045
_STUB = 0.06  # A shorter stroke that sticks out is a slip of the pen.
_LETTERS = 0.12  # A smaller piece may be writing, and a stroke that ends by it points from it to the figure.
_PLACES = (
    ("top left", "top", "top right"),
    ("left", "middle", "right"),
    ("bottom left", "bottom", "bottom right"),
)


@dataclass(frozen=True)
class Filled:
    mask: np.ndarray  # (H, W) bool
    lined: bool  # Whether it is mostly bare paper within lines.
    doubtful_holes: int  # Those that might be white parts.


def fill_in(page: Strokes, holes: str | None) -> Filled:
    """The figure of strokes that have a blank rim."""
    strokes = page.contrast > 0
    if holes == "every":
        return Filled(strokes, False, 0)
    size = max(side.stop - side.start for side in box_of(long_pieces(strokes)))
    regions, depths = Regions.between(strokes), depth_in(strokes)
    ridges = depths[strokes & (depths >= ndimage.maximum_filter(depths, 3))]
    width = 2 * float(np.median(ridges)) - 0.5
    pen = min(1.5 * width + 2, _BROAD_PEN * size) if width < _BROAD_PEN * size else _FINE_PEN * size
    regions = regions.bridged([gap * size for gap in _GAPS]) if ridges.min() < pen else regions
    # On a computer, a broad line may as well be the bar of a chair.
    needed = 0.45 if width < _FINE_PEN * size or page.photographed else 0.9
    lined = width < _BROAD_PEN * size and _line_share(regions, regions.walled(pen), pen) > needed
    inked = lined or (page.on_pale and _is_inked(regions, depths, page.pixels))
    pen = pen if lined else min(pen, _FINE_PEN * size)
    shades = np.percentile(page.pixels[depths >= min(3, depths.max())], [3, 97], 0)
    unclear = inked or (page.on_pale and np.ptp(shades, axis=0).max() > 40)
    walled = regions.walled(pen) & inked
    numbers = np.arange(len(walled))
    blank = (numbers > OUTSIDE) & (numbers <= regions.enclosed) & ~walled
    air = blank & (regions.areas > ((0.012 if unclear else 0.004) * size) ** 2) & (holes != "never")
    if judged := holes is None and unclear:
        air = _likely_holes(regions, air, walled, width if lined else None, pen, inked)
    mask = strokes | (walled | blank & ~air)[regions.labels]
    if width < _FINE_PEN * size:
        mask = _without_strays(mask, size, width, inked)
    return Filled(mask, lined, int(air.sum() * judged))


def _likely_holes(
    regions: Regions, loops: np.ndarray, walled: np.ndarray, line: float | None, pen: float, inked: bool
) -> np.ndarray:
    """Of the `loops` within a figure. `line` is its lines' width, if it has only those."""
    # With nothing but its outline and one loop within, a figure has no detail that the loop could be.
    bare = line is not None and np.count_nonzero(walled & (regions.areas > pen**2)) == 1
    holes = loops & ~regions.inhabited(loops) & ~(regions.belly() & inked & (not bare))
    holes = regions.banded(holes, line or pen / 2, 2.3 if bare or not inked else 0.85)
    if line and (loops & ~holes).any():  # Where hubs or eyes are drawn as loops, so are windows.
        holes &= ~regions.set_in(walled & (regions.areas > 0.25 * regions.areas[OUTSIDE + 1 :].sum()), pen)
    return holes


def _line_share(regions: Regions, walled: np.ndarray, pen: float) -> float:
    """How much of the outline has blank paper just within it."""
    outline = exposed((regions.labels == 0) | walled[regions.labels]) & (regions.from_outside < 2)
    outline &= long_pieces(regions.labels != OUTSIDE)
    return float(widened(walled[regions.labels], pen + 1)[outline].mean())


def _is_inked(regions: Regions, depths: np.ndarray, pixels: np.ndarray) -> bool:
    """Whether a dark line runs around the figure, with something lighter within."""
    light = np.maximum(np.maximum(pixels[..., 0], pixels[..., 1]), pixels[..., 2])
    edge = (depths > 0) & (regions.from_outside < 2)
    line = ndimage.minimum_filter(light, 5)[edge]
    inner = ndimage.maximum_filter(light * (regions.from_outside > 2), 23)[edge]
    return bool(np.mean(line < 0.6 * inner) > 0.7)


def _without_strays(mask: np.ndarray, size: int, width: float, inked: bool) -> np.ndarray:
    """Less the strokes that are no part of it. Refuses those that are an outline with a piece missing."""
    body = widened(~widened(~mask, width / 2 + 1.5), width / 2 + 2.5)
    pieces = pieces_of(mask)
    if inked and extents(pieces_of(body)).max() > 0.6 * size:  # Then lines that stand apart are dimensions.
        solid = np.bincount(pieces[body], minlength=pieces.max() + 1) > 0.2 * np.bincount(pieces.ravel())
        mask = mask & (solid | (extents(pieces) < _LETTERS * size))[pieces]
    strokes = pieces_of(mask & ~body)
    lengths = extents(strokes)
    if lengths[lengths > 0.2 * size].sum() > 0.4 * size:
        _refuse_if_open(mask, mask & body, size, width)
    # A sharp tip is as thin as a stroke, but shorter still.
    slips = (lengths < _STUB * size) & (lengths > 2 * width + 3)
    notes = (extents(pieces) < _LETTERS * size)[pieces] & mask
    leaders = np.bincount(strokes[widened(notes, 0.05 * size) & ~notes], minlength=len(lengths)) > 0
    return mask & ~(slips | leaders & (lengths > 2 * width + 3))[strokes] if inked else mask


def _refuse_if_open(mask: np.ndarray, body: np.ndarray, size: int, width: float) -> None:
    pad = round(_OPENINGS[-1] * size / 4) + 2
    halved = np.pad(widened(mask, 1)[::2, ::2], pad)
    regions = Regions.between(halved).bridged([gap * size / 2 for gap in _OPENINGS])
    pockets = regions.walled(0.75 * width + 3) & (np.arange(len(regions.areas)) > regions.enclosed)
    lost = regions.areas * pockets
    remedy = "Close the line, or fill the figure in."
    if lost.max() * 4 > max(0.25 * np.count_nonzero(body), 0.01 * size**2):
        thirds = [
            int(np.clip(3 * (place - side.start) / (side.stop - side.start), 0, 2))
            for place, side in zip(regions.mouth(int(lost.argmax())), box_of(halved), strict=True)
        ]
        raise UnvoxelError(f"The outline is open near the {_PLACES[thirds[0]][thirds[1]]}. {remedy}")
    fine = width < 0.6 * _FINE_PEN * size and np.count_nonzero(body) < 0.3 * np.count_nonzero(mask)
    if fine and ConvexHull(np.argwhere(exposed(halved)), qhull_options="QJ").volume * 4 > 0.15 * size**2:
        raise UnvoxelError(f"The outline is open, so it has no inside. {remedy}")
