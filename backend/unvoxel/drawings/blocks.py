"""Drawings as blocks. Pixel art gives one for each pixel, in that pixel's own colour."""

from collections.abc import Callable

import numpy as np
from PIL import Image
from scipy import ndimage

from unvoxel.blocks.from_array import blocks_from_array
from unvoxel.blocks.grid import Blocks, cropped
from unvoxel.core.colour import GREY
from unvoxel.core.errors import UnvoxelError
from unvoxel.core.grids import exposed, spread_out
from unvoxel.core.limits import check_grid
from unvoxel.core.palette import label_colours
from unvoxel.drawings.layout.sheet import Drawing, Sheet
from unvoxel.drawings.paint import flank_axis, pictures_of
from unvoxel.drawings.reading.masks import depth_in, resized

_LONGEST, _COLOURS = 48, 24  # Of the blocks of drawings that are not pixel art.
_ORDER = ("bottom", "top", "left", "side", "back", "front")  # Where views disagree, the later one wins.
_PLUMP = 0.8  # A lone sprite's parts are this deep for their width.


def blocks_of(sheet: Sheet, guess_at: Callable[[np.ndarray], np.ndarray], slab: int | None) -> Blocks:
    """`guess_at` gives the network's field, positive inside, over the sheet's box in (3,) blocks."""
    drawings = sorted(sheet.drawings, key=lambda each: _ORDER.index(each.view))
    outlines = [each for each in drawings if each is sheet.outlines[each.axis]]
    if slab and len(outlines) > 1:
        raise UnvoxelError("A slab is made from one view, with or without its back. Leave the others out.")
    counts = np.rint(sheet.sides / sheet.sides.max() * _LONGEST).astype(int).clip(1)
    if sheet.is_pixel_art:
        for each in outlines:
            counts[each.across] = each.mask.shape
    masks = {each.axis: _mask(each, counts[each.across]) for each in outlines}
    lone = outlines[0].axis if len(outlines) == 1 else None
    if lone is not None:
        counts[lone] = slab or counts.max()
    check_grid(tuple(counts))
    if lone is not None and (slab or sheet.is_pixel_art):
        halves = slab * masks[lone] if slab else _inflated(masks[lone])
        field = np.moveaxis(
            halves - abs(np.arange(counts[lone]) - (counts[lone] - 1) / 2)[:, None, None], 0, lone
        )
    else:
        field = guess_at(counts)
    filled = _held(field, masks)
    colours = _colours(filled, drawings, masks)
    if not sheet.is_pixel_art:
        labels, palette = label_colours(colours[filled], most=_COLOURS)
        colours[filled] = palette.colours[labels]
    blocks = cropped(blocks_from_array(np.concatenate([colours, filled[..., None] * np.uint8(255)], 3)))
    return Blocks(blocks.labels, blocks.palette)


def _mask(drawing: Drawing, shape: np.ndarray) -> np.ndarray:
    """A line that is thinner than a block still fills one."""
    if drawing.sprite:
        return resized(drawing.mask, shape, Image.Resampling.NEAREST)
    coverage = drawing.coverage(tuple(shape))
    return coverage > 0.5 * ndimage.maximum_filter(coverage, 3).clip(0.1)


def _inflated(mask: np.ndarray) -> np.ndarray:
    """(A, B) half the thickness, as if each part were a rod."""
    insets = depth_in(mask) - 0.5
    squares = np.zeros(mask.shape, np.float32)
    for radius in np.unique(np.rint(2 * insets[mask]) / 2):
        from_axis = ndimage.distance_transform_edt(insets < radius - 0.25)
        squares = np.maximum(squares, radius**2 - from_axis**2)
    return np.where(mask, np.maximum(_PLUMP * np.sqrt(squares), 0.51), 0)


def _held(field: np.ndarray, masks: dict[int, np.ndarray]) -> np.ndarray:
    """(X, Y, Z) bool with each of the outlines. The last is exact, even if the others contradict it."""
    insides = [np.broadcast_to(np.expand_dims(mask, axis), field.shape) for axis, mask in masks.items()]
    votes = np.sum(insides, 0)
    filled = (field > 0) & (votes == len(masks))
    likeliness = (
        ndimage.gaussian_filter(field, 0.7) + 100 * votes
    )  # Blurred, so that a ray's block joins others.
    for axis, inside in zip(masks, insides, strict=True):
        best = likeliness > likeliness.max(axis, keepdims=True) - 1e-3
        bare = inside & ~filled.any(axis, keepdims=True) & insides[-1]
        filled |= best & bare & ((votes == len(masks)) | (inside is insides[-1]))
    return filled


def _colours(filled: np.ndarray, drawings: list[Drawing], masks: dict[int, np.ndarray]) -> np.ndarray:
    """(X, Y, Z, 3) uint8. Each view colours the blocks that it sees, and those pass it on to the rest."""
    colours, known = np.full((*filled.shape, 3), GREY, np.uint8), np.zeros_like(filled)
    coloured, flank = [each for each in drawings if each.pixels is not None], flank_axis(drawings)
    # A view first stands in for its opposite, unless that would put a face on the back of a head.
    turned = [(each, -each.side) for each in coloured if each.axis == flank or len(masks) == 1]
    for drawing, side in turned + [(each, each.side) for each in coloured]:
        axis = drawing.axis
        picture = _picture(drawing, masks[axis].shape, is_exact=drawing is coloured[-1])
        ahead = np.flip(np.flip(filled, axis).cumsum(axis), axis) if side > 0 else filled.cumsum(axis)
        seen = filled & (ahead == 1)
        colours[seen] = np.broadcast_to(np.expand_dims(picture, axis), colours.shape)[seen]
        known |= seen
    return spread_out(colours, known) if known.any() else colours


def _picture(drawing: Drawing, shape: tuple[int, ...], is_exact: bool) -> np.ndarray:
    """(A, B, 3) uint8 at one pixel a block, running on past the outline."""
    assert drawing.pixels is not None
    if drawing.sprite:
        # A sprite's dark edge would run across the other views as a seam.
        inner = drawing.mask & ~exposed(drawing.mask)
        known = drawing.mask if is_exact or not inner.any() else inner
        return resized(spread_out(drawing.pixels, known), shape, Image.Resampling.NEAREST)
    # The median leaves out lines of ink, which would come back as specks.
    samples = resized(pictures_of(drawing)[0], np.multiply(shape, 5), Image.Resampling.NEAREST)
    return np.median(samples.reshape(shape[0], 5, shape[1], 5, 3), (1, 3)).astype(np.uint8)
