"""How finely to mesh a field."""

from unvoxel.core.errors import UnvoxelError
from unvoxel.core.limits import MAX_DENSE_TRIANGLES
from unvoxel.field.surroundings import Surroundings
from unvoxel.options import Options

# Triangles before simplifying: so few that each would show, and so many that they cost much.
_FEW, _MANY = 12_000, 4_000_000
_SPARE = 8  # Dense triangles for each one that a budget allows.


def meshing_scale(surroundings: Surroundings, options: Options) -> int:
    """The scale to march at. Refuses a model that would be too large."""

    def triangles(scale: int) -> int:
        return len(surroundings.lattice.mixed_cells) * 2 * (scale + 1) ** 2

    scale = options.scale
    if options.faces != 0:
        # The networks predict four samples a block, so simplifying drops nearly all that a finer mesh adds.
        # The exception is the crease beside blocks that stay blocky.
        needed = max(_FEW, _SPARE * (options.faces or 0)) if surroundings.locked is None else _MANY
        if (
            surroundings.tile_axes and surroundings.locked is None
        ):  # Large and small tiles need the same rims.
            needed = 0
        if scale > 4 and triangles(scale) > needed:
            scale //= 2
        while scale > 4 and triangles(scale) > _MANY:
            scale //= 2
    if triangles(scale) > MAX_DENSE_TRIANGLES:
        raise UnvoxelError(
            f"At scale {scale} this model would need over {MAX_DENSE_TRIANGLES:,} triangles before "
            "simplifying, which is the limit. Lower the scale, or split the model."
        )
    return scale
