"""Lays charts out on a square texture by their true outlines, so that small ones fill the gaps of large."""

from typing import NamedTuple

import numpy as np

from unvoxel.core.errors import UnvoxelError
from unvoxel.core.kernels import helper, kernel, whole
from unvoxel.core.raster import columns_touched, rows_touched
from unvoxel.core.vectors import row, scaled

GUTTER = 2  # The fewest cells between two charts. A cell has 2 texels a side up to 512 pixels, and else 4.
SWATCH = 4  # The side of a patch of one colour: a whole block of a compressed texture.
SMALLEST, LARGEST = 16, 4096  # Sides of a texture that is given none.
POOR_USE, GOOD_USE = 0.62, 0.67  # Shares of a texture that charts cover.
SHRINKING = (1.0, 0.92, 0.84)  # A chart that just fails to fit may be this much smaller than the others.
RETRIED = 5000  # Charts that are placed again at slightly other sizes, in all, while the use is not good.
LEEWAY = 0.08  # How much other.
ALIKE = 0.85  # A chart at least this share of the size of the last will not fit where that did not.
_TURNS = np.array([[[1, 0], [0, 1]], [[0, 1], [-1, 0]], [[-1, 0], [0, -1]], [[0, -1], [1, 0]]])


class Charts(NamedTuple):
    flat: np.ndarray  # (3F, 3) float64, chart by chart, each from its own origin, with z = 0
    starts: np.ndarray  # (C + 1,) the first face of each
    sizes: np.ndarray  # (C, 2)
    areas: np.ndarray  # (C,)


class Layout(NamedTuple):
    places: np.ndarray  # (C, 3) int64: each chart's column and row in cells, and its quarter turns
    scales: np.ndarray  # (C,) cells to a unit


class Sheet(NamedTuple):
    """The texture in cells of a few texels, and scratch arrays for the chart in hand."""

    free: np.ndarray  # (N, N) int16: how many cells in a row are free from here on or, negated, taken
    masks: np.ndarray  # (2, N, N) bool: the cells that the chart touches; then turned, with its gutter
    runs: np.ndarray  # (N * N, 3) int16: the row, start and length of each stretch of the latter


def pack(
    chart: np.ndarray,
    flat: np.ndarray,
    density: float,
    side: int | None = None,
    swatches: int = 0,
    patient: bool = True,
) -> tuple[np.ndarray, int]:
    """Place corners `flat` (F, 3, 2) of faces in `chart` (F,), as large as they fit.

    Returns the corners in texels, and the texture's side. Unless that is given, it is a power of two that
    gives about `density` texels to their unit. Rows at the top stay free for `swatches`.
    Being `patient` gains a few points of use on awkward charts, for up to a fifth of a second.
    """
    least = (chart.max(initial=-1) + 1) * (4 * GUTTER) ** 2 + swatches * SWATCH**2
    (a, b), (c, d) = np.moveaxis(flat[:, 1:] - flat[:, :1], 0, 2)
    areas = np.bincount(chart, np.abs(a * d - b * c) / 2)
    if side is None:
        needed = np.sqrt(areas.sum() * density**2 / POOR_USE + 8 * least if len(chart) else least)
        side = int(np.clip(2 ** np.ceil(np.log2(needed)), SMALLEST, LARGEST))
    cell = 2 if side <= 512 else 4
    cells, rows = side // cell, (side - SWATCH * -(-swatches * SWATCH // side)) // cell
    if len(areas) > rows // (GUTTER + 1) * (cells // (GUTTER + 1)):
        remedy = "Raise the texture's size" if side < LARGEST else "Split it"
        raise UnvoxelError(f"This model has too many parts for a texture of {side} pixels. {remedy}.")
    if not len(chart):
        return flat, side
    charts, flat = _at_origin(chart, flat, areas)
    places, scales = _tightest(charts, cells, rows, min(RETRIED // len(areas), 120) * patient)
    turns, boxes = _TURNS[places[:, 2]], np.floor(charts.sizes * scales[:, None]) + 1
    origins = places[:, :2] - np.einsum("ci,cij->cj", boxes, turns.clip(None, 0))
    turned = np.einsum("fki,fij->fkj", flat, (turns * scales[:, None, None])[chart])
    return (turned + origins[chart, None] + GUTTER / 2) * cell, side


def _at_origin(chart: np.ndarray, flat: np.ndarray, areas: np.ndarray) -> tuple[Charts, np.ndarray]:
    """Also returns the moved corners in the faces' own order."""
    order = np.argsort(chart, kind="stable")
    starts = np.flatnonzero(np.diff(chart[order], prepend=-1))
    corners = flat[order].reshape(-1, 2)
    low, high = np.minimum.reduceat(corners, 3 * starts), np.maximum.reduceat(corners, 3 * starts)
    flat = flat - low[chart, None]
    listed = np.pad(flat[order].reshape(-1, 2), ((0, 0), (0, 1)))
    return Charts(listed, np.append(starts, len(chart)), high - low, areas), flat


def _tightest(charts: Charts, cells: int, rows: int, retries: int) -> Layout:
    """The layout that covers most of a square of `cells`, within its first `rows`."""
    masks, runs = np.empty((2, cells, cells), bool), np.empty((cells * cells, 3), np.int16)
    bulk, full = charts.sizes.prod(1) + charts.sizes.max(1) ** 2 / 4, cells / np.sqrt(charts.areas.sum())
    found: dict[float, Layout] = {}  # By the share that is used.

    def fits(scales: np.ndarray, priority: np.ndarray) -> bool:
        free = np.tile(np.arange(cells, 0, -1, dtype=np.int16), (cells, 1))
        free[rows:] *= -1
        layout = Layout(np.empty((len(bulk), 3), np.int64), scales)
        order = np.argsort(-priority, kind="stable")
        if fitted := _place_all(charts, order, Sheet(free, masks, runs), layout):
            found[charts.areas @ layout.scales**2 / cells**2] = layout
        return fitted

    widest = (cells - GUTTER - 1) / charts.sizes.max() / SHRINKING[-1]
    low, high = 0.0, min(widest, full)
    while high > 1.02 * low:
        scale = max((low + high) / 2, 0.9 * high)
        low, high = (scale, high) if fits(np.full(len(bulk), scale), bulk) else (low, scale)
    random = np.random.default_rng(0)  # A few large charts are a puzzle, which small changes may solve.
    for _ in range(retries):
        if max(found) < GOOD_USE * rows / cells:
            scale = min(full * np.sqrt(max(found)) * random.uniform(1.02, 1.08), widest)
            shares = random.uniform(1 - LEEWAY, 1 + LEEWAY, len(bulk))
            fits(scale * shares, bulk * shares**4)
    return found[max(found)]


@kernel
def _place_all(charts: Charts, order: np.ndarray, sheet: Sheet, layout: Layout) -> bool:
    """At the layout's scales, which it lowers where it must."""
    floor, searched = 0, np.inf  # Charts of about the area `searched` found no room below `floor`.
    for chart in order:
        if charts.sizes[chart, 0] * charts.sizes[chart, 1] < ALIKE * searched:
            floor, searched = 0, charts.sizes[chart, 0] * charts.sizes[chart, 1]
        scale = layout.scales[chart]
        for share in SHRINKING:
            layout.scales[chart] = share * scale
            floor = _place(charts, chart, share * scale, sheet, whole(max(floor, 0)), layout.places[chart])
            if floor >= 0:
                break
        if floor < 0:
            return False
    return True


@helper
def _place(charts: Charts, chart: int, scale: float, sheet: Sheet, floor: int, place: np.ndarray) -> int:
    """Take the place and turn in which its top is lowest. Returns a floor for the next, or -1 if it fails."""
    width, height = int(charts.sizes[chart, 0] * scale) + 1, int(charts.sizes[chart, 1] * scale) + 1
    top = len(sheet.free) + 1
    if max(width, height) + GUTTER >= top:
        return -1
    _draw(charts, chart, scale, sheet.masks[0], width, height)
    for turn in range(4):
        count, across, up = _turn(sheet, width, height, turn)
        x, y = _lowest(sheet, count, across, floor, top - up)
        if x >= 0:
            place[0], place[1], place[2], top = x, y, turn, y + up
    if top > len(sheet.free):
        return -1
    for run in range(_turn(sheet, width, height, place[2])[0]):
        start = sheet.runs[run, 1] + place[0]
        _take(sheet.free[sheet.runs[run, 0] + place[1]], start, start + sheet.runs[run, 2])
    return max(place[1] - 2 * max(width, height), 0)


@helper
def _draw(charts: Charts, chart: int, scale: float, mask: np.ndarray, width: int, height: int) -> None:
    for y in range(height):
        for x in range(width):
            mask[y, x] = False
    for first in range(3 * charts.starts[chart], 3 * charts.starts[chart + 1], 3):
        a, b = scaled(row(charts.flat, first), scale), scaled(row(charts.flat, first + 1), scale)
        c = scaled(row(charts.flat, first + 2), scale)
        bottom, top = rows_touched(a, b, c)
        for y in range(bottom, min(top, height)):
            left, right = columns_touched(a, b, c, y)
            for x in range(max(left, 0), min(right, width)):
                mask[y, x] = True


@helper
def _turn(sheet: Sheet, width: int, height: int, turn: int) -> tuple[int, int, int]:
    """List the runs of the turned chart with its gutter. Returns their number, and its width and height."""
    across, up = (height, width) if turn % 2 else (width, height)
    drawn, turned, count = sheet.masks[0], sheet.masks[1], 0
    for y in range(up + GUTTER):
        end = -1  # Of the last run.
        for x in range(across):
            u, v = (y, across - 1 - x) if turn % 2 else (x, y)
            turned[y, x] = y < up and (drawn[height - 1 - v, width - 1 - u] if turn >= 2 else drawn[v, u])
            if turned[y, x] or turned[max(y - 1, 0), x] or turned[max(y - GUTTER, 0), x]:
                if x > end:
                    sheet.runs[count, 0], sheet.runs[count, 1] = y, x
                    count += 1
                end = x + 1 + GUTTER
                sheet.runs[count - 1, 2] = end - sheet.runs[count - 1, 1]
    return count, across + GUTTER, up + GUTTER


@helper
def _lowest(sheet: Sheet, count: int, width: int, bottom: int, top: int) -> tuple[int, int]:
    """The first column and row, from `bottom` to below `top`, where all runs are free. Else -1."""
    run = count // 2  # The one that failed last is tried first.
    for y in range(bottom, top):
        x = passed = 0
        while x + width <= len(sheet.free):
            free = sheet.free[y + sheet.runs[run, 0], x + sheet.runs[run, 1]]
            if free < sheet.runs[run, 2]:
                x, passed = x + abs(free), 0
                continue
            run, passed = run + 1 if run + 1 < count else 0, passed + 1
            if passed == count:
                return x, y
    return -1, -1


@helper
def _take(free: np.ndarray, start: int, end: int) -> None:
    """In one row. Counts change from `end` back to the start of the stretch before the run."""
    count = min(free[end], 0) if end < len(free) else 0
    was_free = start > 0 and free[start - 1] > 0
    for x in range(end - 1, -1, -1):
        if x < start and (free[x] > 0) != was_free:
            break
        count -= 1
        free[x] = start - x if x < start and was_free else count
