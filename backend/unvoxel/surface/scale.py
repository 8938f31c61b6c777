"""How finely to mesh a field."""

from unvoxel.errors import UnvoxelError
from unvoxel.limits import MAX_DENSE_TRIANGLES
from unvoxel.options import Options
from unvoxel.shape.lattice import Lattice

_LARGE = 4_000_000  # Triangles before simplifying.


def meshing_scale(lattice: Lattice, options: Options) -> int:
    """The scale to march at. Refuses a model that would be too large."""

    def triangles(scale: int) -> int:
        return len(lattice.mixed_cells) * 2 * (scale + 1) ** 2

    scale = options.scale
    # The networks predict four samples a block. Simplifying drops what a finer mesh adds, so scenes skip it.
    while options.faces != 0 and scale > 4 and triangles(scale) > _LARGE:
        scale //= 2
    if triangles(scale) > MAX_DENSE_TRIANGLES:
        raise UnvoxelError(
            f"At scale {scale} this model would need over {MAX_DENSE_TRIANGLES:,} triangles before "
            "simplifying, which is the limit. Lower the scale, or split the model."
        )
    return scale
