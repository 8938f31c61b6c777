"""Which of a sheet's figures is which view, and which way the side and top views face."""

import numpy as np
from scipy import ndimage

from unvoxel.drawings.reading.figure import Figure
from unvoxel.drawings.reading.masks import is_rectangle
from unvoxel.drawings.reading.page import RIVAL

_SAME = 1.13  # Sides that two views share differ by less than this factor.
_SYMMETRIC = 0.8  # A front's outline has this IoU with its mirror image,
_OPPOSITE = 0.86  # and this with that of the back.
_EARLIER = 0.03  # People draw the front first, which is worth this much symmetry.
_MORE_DETAIL = 1.1  # A face has this many times the detail of a back.
_CLEARER = 0.04  # Of the range of colours. With this difference, a side view's two ends are told apart.
_INK = 0.2  # Of the same. What is darker may be a line, or the gap between two legs.
_TOES = 0.035  # Of the height. Feet stick out this much further in front than behind.


def rivals(figures: list[Figure]) -> list[Figure]:
    """Those that could be views, in reading order. Writing, swatches and dimension lines could not."""
    areas = {each: int(each.mask.sum()) for each in figures}
    shaped = [each for each in figures if not is_rectangle(each.mask) and each.mask.mean() > 0.15]
    most = max((areas[each] for each in shaped), default=0)
    if most < RIVAL * max(areas.values(), default=0):
        shaped, most = figures, max(areas.values())
    # A box's views are rectangles too, but they are as tall or as wide as the others.
    shaped = [each for each in shaped if areas[each] > RIVAL * most]
    kept = [
        each
        for each in figures
        if each in shaped
        or areas[each] > 2 * RIVAL * most
        and any(_same(each.height, other.height) or _same(each.width, other.width) for other in shaped)
    ]
    tallest = max((np.ptp(each.window[:, 0]) for each in kept), default=1)
    first = min((each.window[1, 0] for each in kept), default=0)
    return sorted(kept, key=lambda each: (round((each.window[1, 0] - first) / tallest), each.window[0, 1]))


def propose(figures: list[Figure]) -> dict[str, Figure]:
    """By view, for `rivals`. It is empty if they are not clearly the views of one thing."""
    if len(figures) < 2:
        return {"front": figures[0]} if figures else {}
    rows = [[other for other in figures if _same(each.height, other.height)] for each in figures]
    row = max(rows, key=lambda row: (len(row) > 1, sum(each.mask.sum() for each in row)))
    if len(row) == 1:
        return _stacked(figures)
    front = max(row, key=lambda each: _symmetry(each) - _EARLIER * min(row.index(each), 1))
    if front.mirrors(front) < _SYMMETRIC:
        return {}
    ends = [
        each
        for each in row
        if each is front
        or _same(each.width, front.width)
        and each.mirrors(front) > _OPPOSITE
        and _symmetry(each) > _symmetry(front) - 0.1
    ]
    front = max(ends, key=lambda each: _detail(each) * (_MORE_DETAIL if each is ends[0] else 1))
    views = {"front": front}
    # Among the frames of a walk, or a row of colour schemes, only a plainer figure is the back.
    back = min(ends, key=lambda each: (each is front, _detail(each)))
    if len(ends) == 2 or _MORE_DETAIL * _detail(back) < _detail(front):
        views["back"] = back
    if others := [each for each in row if each not in ends]:
        # Three-quarter views lie between: a person is narrowest from the side, and a car widest.
        narrower = any(each.width < front.width for each in others) and front.height > front.width / _SAME
        views["side"] = side = (min if narrower else max)(others, key=lambda each: each.width)
        for each in (each for each in figures if each not in row):
            if _spans(each, front.width, side.width) or _spans(each, side.width, front.width):
                views.setdefault("top", each)
    return views


def _stacked(figures: list[Figure]) -> dict[str, Figure]:
    """Two views that share only their width. A top view is symmetric along the object's length."""
    if len(figures) != 2 or not _same(figures[0].width, figures[1].width):
        return {}
    top = max(figures, key=lambda each: _symmetry(each.posed(False, 90)))
    other = figures[top is figures[0]]
    if _symmetry(top.posed(False, 90)) < _SYMMETRIC:
        return {}
    return {"front" if _symmetry(other) > 0.95 else "side": other, "top": top}


def lies_along(top: Figure, side: Figure, front: Figure | None) -> bool:
    """Whether the top view is drawn with the object's length across the page."""
    return _same(top.width, side.width) and not (front and _spans(top, front.width, side.width))


def faces_right(side: Figure, front: Figure | None, back: Figure | None) -> bool | None:
    """None where the drawings do not tell."""
    if front is None:
        return None
    if abs(toes := _toes_to_the_right(side, front)) > _TOES:
        return toes > 0
    if not (side.coloured and front.coloured):
        return None
    # What the front shows down its middle, the side view shows along its leading edge.
    lead = _nearer_right(side, front) - (_nearer_right(side, back) if back and back.coloured else 0)
    return lead > 0 if abs(lead) > _CLEARER else None


def _toes_to_the_right(side: Figure, front: Figure) -> float:
    """How much further the feet stick out to the right, for the height. 0 unless it stands on two legs."""
    legs = ndimage.label(front.mask[int(0.85 * front.height)])[1]
    ankle = np.flatnonzero(min(side.mask[int(0.8 * side.height) : int(0.93 * side.height) + 1], key=sum))
    foot = np.flatnonzero(side.mask[int(0.93 * side.height) :].any(0))
    if legs != 2 or side.height < 2 * side.width or not len(ankle) or np.ptp(ankle) >= len(ankle):
        return 0
    return float((foot[-1] - ankle[-1]) - (ankle[0] - foot[0])) / side.height


def _nearer_right(side: Figure, end: Figure) -> float:
    """How much more the middle of the front or back is like the side view's right edge than its left."""
    middle = _strips(end, [0.4, 0.5, 0.6])
    left, right = (
        abs(_strips(side, shares)[:, :, None] - middle[:, None]).max(3).min((1, 2))
        for shares in ([0.1, 0.2, 0.3], [0.7, 0.8, 0.9])
    )
    return float(np.mean((left - right) * (middle.max(2).min(1) > _INK)))


def _strips(figure: Figure, shares: list[float]) -> np.ndarray:
    """(rows, shares, 3) its colours at these shares of the way across each row."""
    mask, pixels = figure.small()
    first, last = mask.argmax(1), mask.shape[1] - 1 - mask[:, ::-1].argmax(1)
    columns = np.rint(first[:, None] + np.outer(last - first, shares)).astype(int)
    return np.take_along_axis(pixels, columns[..., None], 1)


def _symmetry(figure: Figure) -> float:
    """Of its outline and its colours, up to 1."""
    pixels = figure.small()[1]
    return figure.mirrors(figure) - float(abs(pixels - pixels[:, ::-1]).mean())


def _detail(figure: Figure) -> float:
    """How much its colours change, in the upper part if it is upright."""
    rows = slice(figure.height // 3 if figure.height > 1.2 * figure.width else None)
    mask, pixels = figure.mask[rows], figure.pixels[rows].astype(np.int16)
    changes = abs(pixels[1:, 1:] - pixels[:-1, :-1]).max(2)
    return float(changes[mask[1:, 1:] & mask[:-1, :-1]].sum() / max(mask.sum(), 1))


def _spans(figure: Figure, width: int, height: int) -> bool:
    return _same(figure.width, width) and _same(figure.height, height)


def _same(one: float, other: float) -> bool:
    return max(one, other) < _SAME * min(one, other) + 1
