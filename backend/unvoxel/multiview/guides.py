"""Guide maps: the depths that plain rules give for drawn silhouettes, which the network blends.

Lengths are in halves of the cube. A view's *reach* is how far the surface stands out from the cube's
middle towards that view, so mirroring swaps a pair of views and changes no value.
"""

import numba
import numpy as np

from unvoxel.core.kernels import compiled_loosely
from unvoxel.multiview.model import FILL

GUIDES = 7
_FAINT = 0.04  # Less coverage than this is background.


def hull_silhouettes(drawn: np.ndarray) -> np.ndarray:
    """(3, S, S) with the empty views of `drawn` filled in, as the extruded silhouettes look from there."""
    size = drawn.shape[-1]
    box = (FILL * size / 2 + 0.5 - abs(np.arange(0.5, size) - size / 2)).clip(0, 1).astype(np.float32)
    present = drawn.any((1, 2))
    bounds = np.where(present[:, None, None], drawn, box[:, None] * box)
    return np.where(present[:, None, None], drawn, np.minimum(bounds, hull_thickness(bounds)))


def hull_thickness(silhouettes: np.ndarray) -> np.ndarray:
    """(3, S, S) in pixels: how much of each ray of a view lies within the two other silhouettes."""
    side, front, top = silhouettes
    return np.stack([top.T @ front, top @ side, front @ side.T])


def guide_maps(silhouettes: np.ndarray) -> np.ndarray:
    """(3, 2, GUIDES, S, S) float32 for the low and the high view along each axis of (3, S, S) coverage.

    In order: the hull's reach in this view, and in the opposite one; what an ellipse in each slice takes
    off it, for both directions of slicing; the height of a circle on each slice; the inflated silhouette.
    """
    return _guide_maps(np.ascontiguousarray(silhouettes, np.float32))


@compiled_loosely
def _guide_maps(silhouettes: np.ndarray) -> np.ndarray:
    size = silhouettes.shape[1]
    # By view and by the index that the lines run along.
    margins = np.zeros((3, 2, 2, size, size), np.float32)
    outer = np.zeros((3, 2, 2, 2, size), np.float32)
    for axis in range(3):
        _runs(silhouettes[axis].T.copy(), margins[axis, 0], outer[axis, 0])
        _runs(silhouettes[axis], margins[axis, 1], outer[axis, 1])
    guides = np.empty((3, 2, GUIDES, size, size), np.float32)
    unit = np.float32(2 / size)
    for axis in range(3):
        u_axis, v_axis = (1 if axis == 0 else 0), (1 if axis == 2 else 2)
        # A ray shows as a line in both other views: one for each u, and one for each v.
        by_u, by_v = outer[v_axis, int(axis > u_axis)], outer[u_axis, int(axis > v_axis)]
        along_u, along_v = margins[axis, 0], margins[axis, 1]
        inflated = _inflated(along_u, along_v)
        for u in range(size):
            for v in range(size):
                circle_u, bulge_u = _arc(along_u[0, v, u], along_u[1, v, u])
                circle_v, bulge_v = _arc(along_v[0, u, v], along_v[1, u, v])
                for side in range(2):
                    hull = min(by_u[side, 0, u], by_v[side, 0, v]) * unit
                    guides[axis, side, 0, u, v] = guides[axis, 1 - side, 1, u, v] = hull
                    guides[axis, side, 2, u, v] = by_v[side, 1, v] * (1 - bulge_u) * unit
                    guides[axis, side, 3, u, v] = by_u[side, 1, u] * (1 - bulge_v) * unit
                    guides[axis, side, 4, u, v] = circle_u * unit
                    guides[axis, side, 5, u, v] = circle_v * unit
                    guides[axis, side, 6, u, v] = inflated[u, v] * unit
    return guides


@numba.njit(fastmath=True, inline="always")
def _arc(before: float, after: float) -> tuple[float, float]:
    """The height of the half circle over a run, in pixels and as a share of its radius."""
    height = np.sqrt(before * after)
    return height, 2 * height / max(before + after, np.float32(1e-3))


@compiled_loosely
def _runs(lines: np.ndarray, margins: np.ndarray, outer: np.ndarray) -> None:
    """Measure the covered runs of (S, S) `lines`, finer than a pixel.

    `margins` (2, S, S) gets each pixel's distance to the start and the end of its run. `outer` (2, 2, S)
    gets, for the first and the last run of each line, its reach and half its length.
    """
    size = len(lines)
    found = np.zeros(size, np.bool_)
    for line in range(size):
        coverage, first = lines[line], 0
        while first < size:
            last = first
            while last < size and coverage[last] > _FAINT:
                last += 1
            if last > first:
                run = coverage[first:last]
                start, end = first + _inset(run), last - _inset(run[::-1])
                for pixel in range(first, last):
                    if start < pixel + 0.5 < end:
                        margins[0, line, pixel] = pixel + 0.5 - start
                        margins[1, line, pixel] = end - pixel - 0.5
                if not found[line]:
                    outer[0, 0, line], outer[0, 1, line] = size / 2 - start, (end - start) / 2
                outer[1, 0, line], outer[1, 1, line] = end - size / 2, (end - start) / 2
                found[line] = True
            first = last + 1
    # An empty line copies the nearest other, so that the guides have no step at the outline.
    known = np.flatnonzero(found)
    for line in range(size if len(known) else 0):
        if not found[line]:
            outer[:, :, line] = outer[:, :, known[np.abs(known - line).argmin()]]


@compiled_loosely
def _inset(run: np.ndarray) -> float:
    """How much of the start of a run is not covered."""
    peak, inset = run.max(), 0.0
    for coverage in run:
        if coverage > 0.95 * peak:
            break
        inset += 1 - coverage / peak
    return inset


@compiled_loosely
def _inflated(along_u: np.ndarray, along_v: np.ndarray) -> np.ndarray:
    """(S, S) heights whose square solves Poisson's equation, which makes a strip into a round rod."""
    size = along_u.shape[1]
    squares, weights = np.zeros((2, size + 2, size + 2), np.float32)
    for u, v in np.ndindex(size, size):
        gaps = along_u[0, v, u], along_u[1, v, u], along_v[0, u, v], along_v[1, u, v]
        if min(gaps) > 0:
            squares[u + 1, v + 1] = 1 / (1 / (gaps[0] * gaps[1]) + 1 / (gaps[2] * gaps[3]))  # An ellipse's.
            stiffness = 0.0
            for gap in gaps:  # The outline may be nearer than the next pixel.
                stiffness += 1 / min(gap, 1)
            weights[u + 1, v + 1] = 1 / stiffness
    pixels, relaxing = np.argwhere(weights > 0), np.float32(2 / (1 + 10 / size))
    for _ in range(size // 3):
        for index in range(len(pixels)):
            u, v = pixels[index, 0], pixels[index, 1]
            around = squares[u - 1, v] + squares[u + 1, v] + squares[u, v + 1] + np.float32(2)
            squares[u, v] += relaxing * ((around + squares[u, v - 1]) * weights[u, v] - squares[u, v])
    return np.sqrt(np.maximum(squares[1:-1, 1:-1], 0))
