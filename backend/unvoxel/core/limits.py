"""How large an input may be. Each limit is checked before the memory is asked for."""

import math
from collections.abc import Iterable

from unvoxel.core.errors import UnvoxelError

MAX_SIDE = 4096
MAX_CELLS = 2**28  # Sixteen of MagicaVoxel's largest models.
MAX_FILE_BYTES = 2**31
MAX_PARTS = 100_000  # Nodes of a scene, counting every instance.
MAX_DEPTH = 250  # Of groups within groups in a voxel file. Blender's exporters walk them by recursion.
MAX_POSES = 1_000_000  # Frames of an animation, counting those of every part that changes.
MAX_TRIANGLES = 20_000_000
MAX_CONCAVE_CORNERS = 5000
MAX_FACETS = 30_000_000  # Block faces that a mesh covers, hidden ones included.
MAX_TEXELS = 8192**2
MAX_DENSE_TRIANGLES = 80_000_000  # Of a result before simplifying.
MAX_VOXELS = 2**32  # Of a fine boolean grid.
MAX_COLOURS = 65_535  # What a label can count. More are merged, not refused.


def check_grid(shape: Iterable[float], remedy: str = "Split it into smaller models.") -> None:
    """Refuse a grid that is too long or too large."""
    sides = [float(side) for side in shape]
    if not (max(sides) <= MAX_SIDE and math.prod(sides) <= MAX_CELLS):
        raise UnvoxelError(
            f"The model spans {' x '.join(f'{side:.0f}' for side in sides)} blocks; the limit is "
            f"{MAX_SIDE} along a side and {MAX_CELLS:,} in all. {remedy}"
        )


def check_count(count: int, limit: int, things: str, remedy: str = "Split it into smaller models.") -> None:
    """Refuse more than `limit` of `things`, a plural noun."""
    if count > limit:
        raise UnvoxelError(f"The model has more than {limit:,} {things}, which is the limit. {remedy}")
