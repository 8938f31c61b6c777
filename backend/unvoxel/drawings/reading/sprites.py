"""Pixel art: finding its own pixels, also where it was saved enlarged."""

import numpy as np

from unvoxel.core.grids import exposed, rim_of
from unvoxel.drawings.reading.masks import extents, pieces_of
from unvoxel.drawings.reading.paper import Strokes, opaque_in, plain_colour
from unvoxel.pictures.picture import Picture

_EDGE = 32  # Of 255. JPEG's noise within an enlarged pixel is weaker.
_FEWEST_EDGES = 5  # Along each axis. A few rectangles fit some grid by chance.
_SQUARE = 1.05  # An enlarged pixel's sides differ by less.
_IN_STEP = 0.75  # How well the edges keep to a grid, from 0 to 1. Rounding at 250% leaves this much.
# The longest figure, in pixels, that is pixel art: with any edges, with hard ones, and with a palette too.
_TINY, _SMALL, _LARGEST = 32, 64, 128
_PALETTE = 64


def sprite_on(picture: Picture) -> tuple[Strokes, np.ndarray] | None:
    """If it is pixel art: the picture at one entry a pixel, and (2, 2) the corners of that in it."""
    pixels = picture.pixels
    opaque = None if picture.opacity is None else opaque_in(pixels, picture.opacity)
    shown = pixels if opaque is None else np.dstack([pixels * opaque[..., None], opaque * np.uint8(255)])
    window, lines = np.array([(0, 0), pixels.shape[:2]], float), [_grid_lines(shown, axis) for axis in (0, 1)]
    pitches = [each[1] - each[0] for each in lines if len(each) > 1]
    if enlarged := len(pitches) == 2 and max(pitches) < _SQUARE * min(pitches):
        window = np.transpose([each[[0, -1]] for each in lines])
        middles = [
            (each[1:] / 2 + each[:-1] / 2).astype(int).clip(0, length - 1)
            for each, length in zip(lines, pixels.shape, strict=False)
        ]
        shown = shown[np.ix_(*middles)]
    pixels, key = shown[..., :3], plain_colour(shown[..., :3]) if opaque is None else None
    if opaque is not None:
        mask = shown[..., 3] > 0
    elif key is None and not enlarged and max(pixels.shape) > _SMALL:
        return None
    else:
        key = np.median(rim_of(pixels), 0).astype(np.uint8) if key is None else key
        apart = (np.maximum(pixels, key) - np.minimum(pixels, key)).max(2)
        lossy = len(np.unique(apart[apart < _EDGE])) > _FEWEST_EDGES
        mask = apart > _EDGE * lossy
    pale = key is not None and bool(key.min() > 200)
    length = extents(pieces_of(mask)).max()
    # Only crumbs of a soft hairline are opaque, so what is half clear must be small too.
    whole = (
        length if enlarged or picture.opacity is None else extents(pieces_of(picture.opacity > _EDGE)).max()
    )
    if length < 2 or whole > (2 * _LARGEST if enlarged else _LARGEST):
        return None
    colours = len(np.unique(pixels[mask] @ [1 << 16, 1 << 8, 1]))
    # A soft edge is half clear, or half the paper's colour.
    if key is not None:
        hard = np.mean(abs(pixels[exposed(mask)] - key.astype(int)).max(1) < 64) < 0.05
    elif picture.opacity is not None:
        hard = np.mean(picture.opacity[exposed(picture.opacity > 0)] < 255) < 0.3
    if not (enlarged or length <= _TINY or hard and (length <= _SMALL or 2 < colours <= _PALETTE)):
        return None
    return Strokes(mask * np.uint8(255), pixels, pale and colours > 1), window


def _grid_lines(pixels: np.ndarray, axis: int) -> np.ndarray:
    """Where the enlarged pixels meet along an axis, over all of the picture; or nowhere."""
    pixels = np.moveaxis(pixels, axis, 0)
    sampled = pixels[:, :: 1 + pixels.shape[1] // 512]
    steps = np.maximum(sampled[1:], sampled[:-1]) - np.minimum(sampled[1:], sampled[:-1])
    edges = np.flatnonzero(steps.reshape(len(steps), -1).max(1, initial=0) > _EDGE) + 1
    if len(edges) < _FEWEST_EDGES:
        return np.zeros(0)
    span = np.ptp(edges)
    # Pixel art changes along most of its grid's lines, but a sheet has gaps between its figures.
    for count in range(len(edges) // 2, min(4 * len(edges), span // 2) + 1):
        pitch = span / count
        turn = np.exp(2j * np.pi * edges / pitch).mean()
        cells = np.rint((edges - edges[0]) / pitch)
        if abs(turn) > _IN_STEP and len(np.unique(cells)) >= _FEWEST_EDGES:
            pitch, first = np.polyfit(cells, edges, 1)
            if abs(first + pitch * cells - edges).max() < min(pitch / 2.5, 1.6):
                start = (first + pitch / 2) % pitch - pitch / 2
                return start + pitch * np.arange(round((len(pixels) - start) / pitch) + 1)
    return np.zeros(0)
