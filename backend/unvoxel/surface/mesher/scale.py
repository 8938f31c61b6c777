"""How finely to mesh a field."""

import numpy as np

from unvoxel.core.errors import UnvoxelError
from unvoxel.core.limits import MAX_DENSE_TRIANGLES
from unvoxel.field.lattice import HAS_CORNER, Lattice
from unvoxel.field.surroundings import Surroundings
from unvoxel.options import Options

# Triangles before simplifying: so few that each would show, and so many that they cost much.
_FEW, _MANY = 12_000, 4_000_000
_SPARE = 8  # Dense triangles for each one that a budget allows.
FEWEST_KNOTS, _CELLS_PER_KNOT = 250, 50  # Foliage has more pieces or holes than this, and has them closer.


def meshing_scale(surroundings: Surroundings, options: Options) -> int:
    """The scale to march at. Refuses a model that would be too large."""

    def triangles(scale: int) -> int:
        return len(surroundings.lattice.mixed_cells) * 2 * (scale + 1) ** 2

    scale = options.scale
    if options.faces != 0:
        # The networks predict four samples a block, so simplifying drops nearly all that a finer mesh adds.
        # The exception is the crease beside blocks that stay blocky.
        needed = max(_FEW, _SPARE * (options.faces or 0)) if surroundings.locked is None else _MANY
        # Large and small models that meet at a flat cut need the same rims.
        has_seams = np.isfinite(surroundings.box).sum() > surroundings.stands
        if has_seams and surroundings.locked is None:
            needed = 0
        if scale > 4 and triangles(scale) > needed:
            scale //= 2
        while scale > 4 and triangles(scale) > _MANY:
            scale //= 2
        if not has_seams and triangles(2) > (options.faces or 0) and _is_foliage(surroundings.lattice):
            scale = max(min(scale, options.scale // 4), 2)
    if triangles(scale) > MAX_DENSE_TRIANGLES:
        raise UnvoxelError(
            f"At scale {scale} this model would need over {MAX_DENSE_TRIANGLES:,} triangles before "
            "simplifying, which is the limit. Lower the scale, or split the model."
        )
    return scale


def _is_foliage(lattice: Lattice) -> bool:
    """Whether the blocks are a tangle, in which each would take scores of faces that nobody can make out.

    Euler's number counts pieces less holes, and each cell adds its share. Where the two cancel for blocks
    joined by their sides, they do not for blocks joined by their corners too.
    """
    if len(lattice.mixed_cells) < 16 * FEWEST_KNOTS:
        return False
    corners = HAS_CORNER.reshape(256, 2, 2, 2)
    edges = sum(corners.all(axis).sum((1, 2)) for axis in (1, 2, 3))
    sides = sum(corners.all(axes).sum(1) for axes in ((1, 2), (1, 3), (2, 3)))
    shares = HAS_CORNER.sum(1) / 8 - edges / 4 + sides / 2 - HAS_CORNER.all(1)  # (256,)
    counts = np.bincount(lattice.cases, minlength=256)
    knots = max(abs(counts @ shares), abs(counts @ shares[::-1]))
    return bool(knots > max(FEWEST_KNOTS, len(lattice.mixed_cells) / _CELLS_PER_KNOT))
