"""A figure's outline as smooth curves, so that its pixels leave no ridges on the object."""

import numpy as np
from scipy import ndimage

from unvoxel.core.kernels import kernel

_SCALES = (1.5, 3, 6, 12)  # Along the curve, in the drawing's own pixels.
_LEEWAY = 0.75  # How far it may stray, in the same. Corners would stray further, so they stay sharp.
_STEPS = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])


def outline_of(mask: np.ndarray, grain: float) -> np.ndarray:
    """(N, 2, 2) the start and end of each segment, in pixels. The image's own were `grain` of those."""
    loops = [_smoothed(loop, grain) for loop in _loops(mask)]
    return np.concatenate([np.stack([loop, np.roll(loop, -1, 0)], 1) for loop in loops])


def distances_to(segments: np.ndarray, shape: tuple[int, ...], reach: float = 2.0) -> np.ndarray:
    """float32 of this `shape`: how far each whole-numbered place is within the outline, up to `reach`."""
    squares, crossed = np.full(shape, reach**2, np.float32), np.zeros(shape, np.bool_)
    _measure(np.ascontiguousarray(segments), reach, squares, crossed)
    return np.sqrt(squares) * np.where(np.logical_xor.accumulate(crossed, 1), np.float32(1), np.float32(-1))


def _loops(mask: np.ndarray) -> list[np.ndarray]:
    """Each closed outline, as (n, 2) the middles of the pixel sides along it."""
    padded = np.pad(mask, 1)
    # A side is named by its pixel and the way that it runs, which has the pixel on the left.
    bare = np.stack([padded & ~np.roll(padded, -_STEPS[way - 1], (0, 1)) for way in range(4)], 2)
    names = np.flatnonzero(bare)
    *at, ways = np.unravel_index(names, bare.shape)
    pixels, outwards = np.column_stack(at), _STEPS[ways - 1]
    ahead = pixels + _STEPS[ways]
    turns_out, goes_on = padded[tuple((ahead + outwards).T)], padded[tuple(ahead.T)]
    next_pixels = np.select([turns_out[:, None], goes_on[:, None]], [ahead + outwards, ahead], pixels)
    next_ways = (ways + np.select([turns_out, goes_on], [-1, 0], 1)) % 4
    following = dict(
        enumerate(names.searchsorted(np.ravel_multi_index((*next_pixels.T, next_ways), bare.shape)).tolist())
    )
    middles, loops = pixels - 0.5 + outwards / 2, []
    while following:
        loop = list(following.popitem())
        while (side := following.pop(loop[-1])) != loop[0]:
            loop.append(side)
        loops.append(middles[loop])
    return loops


def _smoothed(loop: np.ndarray, grain: float) -> np.ndarray:
    """Each stretch as smooth as it can be within the leeway."""

    def blurred(values: np.ndarray, scale: float) -> np.ndarray:
        return ndimage.gaussian_filter1d(values, scale, 0, mode="wrap", truncate=3)

    best, trust = loop, np.ones(len(loop))
    for scale in (each * grain for each in _SCALES if each * grain * 8 < len(loop)):
        smooth = blurred(loop, scale)
        smooth += blurred(loop - smooth, scale)  # Gives back what the first blur took off each curve.
        ahead, moves = np.roll(smooth, -1, 0) - np.roll(smooth, 1, 0), smooth - loop
        aside = abs(moves[:, 0] * ahead[:, 1] - moves[:, 1] * ahead[:, 0])
        strays = aside > _LEEWAY * grain * np.linalg.norm(ahead, axis=1)
        strays |= np.linalg.norm(ahead, axis=1) < 0.7  # At the tip of a line, it shortens and does not stray.
        if best is not loop:
            trust *= 1 - blurred(
                ndimage.maximum_filter1d(strays * 1.0, int(3 * scale), mode="wrap"), scale / 2
            )
        best = best + trust[:, None] * (smooth - best)
    return best


@kernel
def _measure(segments: np.ndarray, reach: float, squares: np.ndarray, crossed: np.ndarray) -> None:
    """Lower the squared distances around each segment, and flip the first place past it in each row."""
    rows, columns = squares.shape
    for index in range(len(segments)):
        u, v = segments[index, 0, 0], segments[index, 0, 1]
        end_u, end_v = segments[index, 1, 0], segments[index, 1, 1]
        du, dv = end_u - u, end_v - v
        for row in range(max(int(min(u, end_u) - reach), 0), min(int(max(u, end_u) + reach) + 1, rows)):
            if (u <= row) != (end_u <= row):
                past = max(int(np.ceil(v + (row - u) * dv / du)), 0)
                if past < columns:
                    crossed[row, past] = not crossed[row, past]
            first, last = int(min(v, end_v) - reach), int(max(v, end_v) + reach)
            for column in range(max(first, 0), min(last + 1, columns)):
                along = min(max(((row - u) * du + (column - v) * dv) / (du * du + dv * dv + 1e-12), 0), 1)
                square = (row - u - along * du) ** 2 + (column - v - along * dv) ** 2
                squares[row, column] = min(squares[row, column], square)
