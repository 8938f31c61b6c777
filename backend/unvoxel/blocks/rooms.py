"""Which sealed hollows are rooms, and stay. The others are filled: nobody would ever see their walls."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from unvoxel.blocks.flood import SHUT, spread
from unvoxel.blocks.grid import Blocks
from unvoxel.blocks.pieces import pieces, without_cavities
from unvoxel.core.grids import exposed

_BLOCK, _OUTSIDE = 0, 1  # Among the numbers of spaces. Hollows have the higher ones.
# Stray blocks and gaps in a solid make cramped hollows, with over this many block sides for each empty cell.
_CRAMPED = 1.5
# Such hollows stay only while they have few sides in all: this many, or this share of the model's outer ones.
_CHEAP_SIDES, _CHEAP_SHARE = 1000, 0.25


def with_hollows_filled(blocks: Blocks) -> Blocks:
    """The blocks with every sealed hollow filled that neither holds something nor is seen through glass."""
    filled = blocks.filled
    if (solid := without_cavities(filled)) is filled:
        return blocks
    unwanted = solid & ~filled
    if blocks.fit == "keep":  # A voxeliser leaves hollows where the shape is solid.
        glass = [label for label, material in blocks.palette.materials.items() if material.transmission]
        if glass:
            unwanted &= without_cavities(filled & ~np.isin(blocks.labels, glass))
        if unwanted.any():
            unwanted &= ~_furnished(np.pad(blocks.labels, 1))[1:-1, 1:-1, 1:-1]
    labels = blocks.labels.copy()
    spread(labels, ~unwanted * SHUT)
    return replace(blocks, labels=labels)


def _furnished(labels: np.ndarray) -> np.ndarray:
    """(X, Y, Z) bool: the hollows that hold something, and are no junk. The grid has an empty margin."""
    starts, numbers = pieces(labels > 0)
    numbers[::2], numbers[1::2] = _OUTSIDE + np.unique(numbers[::2], return_inverse=True)[1], _BLOCK
    spaces = numbers.astype(np.int32).repeat(np.diff(starts, append=labels.size)).reshape(labels.shape)
    count = numbers.max() + 1
    sides, walls = np.zeros(count, np.int64), np.full(count, spaces.size)
    for _, before, after, lengths in _runs_of_blocks(spaces):
        sides += np.bincount(np.append(before, after), minlength=count)
        outer = (before == _OUTSIDE) | (after == _OUTSIDE)
        np.minimum.at(walls, np.maximum(before, after)[outer], lengths[outer])
    walls[walls == spaces.size] = 0  # A hollow within another has no outer wall.
    holding = np.isin(np.arange(count), _holders(labels, spaces, walls))
    cramped = holding & (sides > _CRAMPED * np.bincount(spaces.ravel()))
    is_cheap = sides[cramped].sum() <= max(_CHEAP_SIDES, _CHEAP_SHARE * sides[_OUTSIDE])
    return (holding & (is_cheap | ~cramped))[spaces]


def _holders(labels: np.ndarray, spaces: np.ndarray, walls: np.ndarray) -> np.ndarray:
    """The hollows with a thing in them, given how thick the thinnest of each one's `walls` is.

    A thing has the hollow on both sides along two axes, as a table has. Against a wall, it has a corner in
    the hollow and a colour that the outside has not.
    """
    between, bare = np.zeros((2, *spaces.shape), np.uint8)
    beside = np.zeros_like(spaces)
    for axis, (firsts, before, after, lengths) in enumerate(_runs_of_blocks(spaces)):
        spanned = (before == after) & (before > _OUTSIDE)
        steps = np.zeros(spaces.size, np.int8)
        steps[firsts[spanned]], steps[(firsts + lengths)[spanned]] = 1, -1
        lines = between.swapaxes(axis, 2)
        lines += steps.cumsum(dtype=np.uint8).reshape(lines.shape)
        neighbours = np.maximum(np.roll(spaces, 1, axis), np.roll(spaces, -1, axis))
        bare += neighbours > _OUTSIDE
        np.maximum(beside, neighbours, out=beside)
    solid = spaces != _OUTSIDE
    things = (spaces == _BLOCK) & (beside > _OUTSIDE) & ((between >= 2) | (bare == 3))
    things[things] = (between[things] >= 2) | ~np.isin(labels[things], labels[exposed(solid)])
    if not things.any():
        return np.zeros(0, np.int32)
    from scipy import ndimage  # Slow to import, and most models do without it.

    # A dent in a shell is a bump on its inside, but lies no deeper than the rest of the wall.
    hollows, depths = beside[things], ndimage.distance_transform_cdt(solid)[things]
    return hollows[depths > walls[hollows]]


def _runs_of_blocks(spaces: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
    """Along each axis, swapped with z: (R,) the runs' flat starts, spaces before and after, and lengths."""
    for axis in range(3):
        flat = spaces.swapaxes(axis, 2).ravel()
        firsts, ends = (np.flatnonzero(flat[1:] != flat[:-1]) + 1).reshape(-1, 2).T
        yield firsts, flat[firsts - 1], flat[ends], ends - firsts
