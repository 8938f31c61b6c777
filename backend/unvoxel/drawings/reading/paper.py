"""Telling strokes from the paper, which may be clear, of any colour, grainy or unevenly lit."""

from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage

from unvoxel.core.grids import box_of, exposed, rim_of, spread_out, widened
from unvoxel.drawings.reading.masks import depth_in, extents, filled, is_rectangle, largest, pieces_of

# Differences of colour, out of 255:
FAINTEST = 9  # No weaker stroke counts, even on clean paper.
_COARSEST_GRAIN = 10
_STEP = 7  # Between a thumbnail's pixels. Light changes more slowly, and a figure's edge faster.
_BEND = 2.5  # The edge of a shadow is steeper than that, but sets in this gently.
_SHADOW = 24
_PALE, _GREY = 100, 60  # White paper, in any light, is at least this bright and at most this tinted.
_THUMBNAIL = 112
_MOUNT = 0.7  # Of the page. A rectangle this large may be a frame, or a sheet on a desk,
_MOUNTED = 0.2  # if it holds a figure that is this long.
_FRAME = 0.06  # The broadest frame.


class Strokes(NamedTuple):
    contrast: np.ndarray  # (H, W) uint8, and 0 where there is no stroke
    pixels: np.ndarray  # (H, W, 3) uint8, as under even light
    on_pale: bool = False  # Whether a colouring could have left parts in the paper's colour.


def strokes_on(pixels: np.ndarray, opacity: np.ndarray | None) -> Strokes:
    """Without any frame or desk around them."""
    strokes = _on_paper(pixels) if opacity is None else _on_clear(pixels, opacity)
    pieces = pieces_of(strokes.contrast > 0)
    outer = pieces == extents(pieces).argmax()
    if not pieces.any() or min(np.divide(outer[box_of(outer)].shape, outer.shape)) < _MOUNT:
        return strokes
    if not is_rectangle(mount := filled(outer)):
        return strokes
    rings = np.rint(depth_in(mount)).astype(int)
    inked = np.bincount(rings[outer], minlength=rings.max() + 1) / np.bincount(rings.ravel()).clip(1)
    bare = np.flatnonzero(inked[2 : round(_FRAME * max(outer.shape))] < 0.3) + 2
    if len(bare):
        inner = strokes._replace(contrast=strokes.contrast * (rings > bare[0]))
    elif (within := rings > _FRAME / 6 * max(outer.shape)).any() and _is_pale(
        np.median(strokes.pixels[exposed(within)], 0)
    ):
        inner = _on_paper(spread_out(strokes.pixels, within))
    else:
        return strokes
    # A cupboard's door is a rectangle within a rectangle.
    pieces = pieces_of(inner.contrast > 0)
    large = np.flatnonzero(extents(pieces) > _MOUNTED * max(outer.shape))
    return strokes if all(is_rectangle(filled(pieces == n)) for n in large) else inner


def plain_colour(pixels: np.ndarray) -> np.ndarray | None:
    """(3,) the paper's colour, if the image was made on a computer. Figures may touch the rim."""
    colours, counts = np.unique(rim_of(pixels), axis=0, return_counts=True)
    order = np.argsort(-counts)[:2]
    colours, shares = colours[order], counts[order] / counts.sum()
    if shares[0] > 0.9:
        return colours[0]
    if shares.sum() < 0.9 or np.ptp(colours, axis=0).max() < _GREY:  # A gradient, or checks.
        return None
    # A tightly cropped figure reaches all four sides, and parts the paper.
    whole = [largest((pixels == colour).all(2)) for colour in colours]
    spans = [piece[box_of(piece)].shape == piece.shape and rim_of(piece).mean() < 0.8 for piece in whole]
    return colours[int(spans == [True, False])]


def opaque_in(pixels: np.ndarray, opacity: np.ndarray, line: int = 0) -> np.ndarray:
    """(H, W) bool. Black that lets anything through is a shadow, unless it is a `line` of that half width."""
    red, green, blue = np.moveaxis(pixels, 2, 0)
    shadow = (opacity > 0) & (opacity < 240) & (np.maximum(np.maximum(red, green), blue) < _SHADOW)
    return (opacity >= 128) & ~(shadow & widened(~widened(~shadow, line), 2 * line))


def _on_clear(pixels: np.ndarray, opacity: np.ndarray) -> Strokes:
    # Beside solid parts, what is half clear is a glow or a shadow. Without them it is a soft pencil.
    opaque = opaque_in(pixels, opacity, 2)
    solid = np.count_nonzero(~widened(~opaque, 2)) > np.count_nonzero(opacity >= 128) / 2
    contrast = opacity * (opaque if solid else opacity > opacity.max() // 8)
    return Strokes(contrast, np.where(contrast[..., None] > 0, pixels, np.uint8(255)))


def _on_paper(pixels: np.ndarray) -> Strokes:
    colour = plain_colour(pixels)
    paper = _blank_sheet(pixels) if colour is None else np.broadcast_to(colour, pixels.shape)
    red, green, blue = np.moveaxis(np.maximum(pixels, paper) - np.minimum(pixels, paper), 2, 0)
    contrast = np.maximum(np.maximum(red, green), blue)
    floor = np.maximum(ndimage.maximum_filter(contrast, 7) // 8, FAINTEST)  # Beside a stroke, a JPEG rings.
    if colour is None:  # Paper has a grain, and along a shadow's edge its colour is unsure.
        grain = FAINTEST + 4.0 * min(np.median(rim_of(contrast)), _COARSEST_GRAIN)
        floor = np.maximum(floor, grain + ndimage.morphological_gradient(paper[..., 1], 21))
    contrast *= contrast > floor
    pale = _is_pale(np.median(paper[::16, ::16], (0, 1)))
    if pale and colour is None:
        pixels = (pixels * (np.float32(250) / paper.clip(1))).clip(0, 255).astype(np.uint8)
    return Strokes(contrast, pixels, pale)


def _is_pale(colour: np.ndarray) -> bool:
    return bool(colour.min() > _PALE and np.ptp(colour) < _GREY)


def _blank_sheet(pixels: np.ndarray) -> np.ndarray:
    """(H, W, 3) uint8: the colours that change gently from the rim inwards, carried on behind the figures."""
    image = Image.fromarray(pixels)
    thumbnail = np.asarray(image.reduce(-(-max(image.size) // _THUMBNAIL)))
    small = ndimage.median_filter(thumbnail, (5, 5, 1))  # Takes the lines off it.
    bends = abs(small - ndimage.uniform_filter(small, (3, 3, 1), np.float32)).max(2)
    gentle = ndimage.morphological_gradient(small, (2, 2, 1)).max(2) < _STEP
    steady = ndimage.label(gentle | (ndimage.maximum_filter(bends, 2) < _BEND))[0]
    bare = steady == np.bincount(rim_of(steady), minlength=2)[1:].argmax() + 1
    # Next to a figure, and among close lines, the thumbnail has taken some of their colour.
    bare &= ~widened((steady == 0) | (abs(thumbnail - small.astype(int)).max(2) > _STEP), 1)
    blank = Image.fromarray(spread_out(small, bare | ~bare.any()))
    return np.asarray(blank.resize(image.size, Image.Resampling.BILINEAR))
