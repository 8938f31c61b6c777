"""The planes in which a model is its own mirror image."""

from typing import NamedTuple

import numpy as np

from unvoxel.blocks.grid import Blocks
from unvoxel.core.grids import exposed
from unvoxel.field.lattice import MARGIN
from unvoxel.field.surroundings import Surroundings
from unvoxel.options import Options

MOST_UNEVEN_COLOURS = 4000  # A pair of them must fit into one label of the simplifier.


class Mirror(NamedTuple):
    axis: int
    plane: float  # In the blocks' own grid
    even_colours: bool  # Whether they are mirrored too. Only the last of a model's mirrors may lack that.


Mirrors = tuple[Mirror, ...]


def mirrors_of(blocks: Blocks, surroundings: Surroundings, options: Options) -> Mirrors:
    """Uneven colours cost faces, as each side needs the other's borders. So only the first upright plane
    that mirrors the shape may have them.
    """
    lattice, core = surroundings.lattice, (slice(MARGIN, -MARGIN),) * 3
    shapes = [lattice.filled[core]] + ([] if surroundings.locked is None else [surroundings.locked[core]])
    allowed = range(2 if surroundings.stands else 3) if options.symmetry else ()
    axes = [axis for axis in allowed if all(_is_even(grid, axis) for grid in shapes)]
    if not axes:
        return ()
    assert lattice.colours is not None
    labels = lattice.labels[core]
    styles = None if lattice.styles is None else lattice.styles.argmax(1).astype(np.uint8)[labels]
    shown = labels * exposed(shapes[0])
    mirrors: list[Mirror] = []
    for axis in axes:
        if styles is not None and not _is_even(styles, axis):
            continue
        plane = float(surroundings.origin[axis] + labels.shape[axis] / 2)
        even = _is_even(shown, axis) and blocks.has_even_sides(axis, plane)
        if even or (not mirrors and axis < 2 and len(lattice.colours) <= MOST_UNEVEN_COLOURS):
            mirrors.append(Mirror(axis, plane, even))
    return tuple(reversed(mirrors))


def _is_even(grid: np.ndarray, axis: int) -> bool:
    """The ends are compared first, which nearly always settles it at no cost."""
    layers = np.moveaxis(grid, axis, 0)
    return all(np.array_equal(layers[:count], layers[::-1][:count]) for count in (1, len(layers) // 2))
