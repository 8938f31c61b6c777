"""Lays charts out on a square texture."""

import numpy as np

from unvoxel.core.errors import UnvoxelError
from unvoxel.core.kernels import kernel

GUTTER = 4  # Texels around each chart. Charts also sit on a grid of this step, as compressed textures do.
SMALLEST, LARGEST = 64, 4096  # Sides of the texture.


def pack(chart: np.ndarray, flat: np.ndarray, density: float) -> tuple[np.ndarray, int]:
    """Place corners `flat` (F, 3, 2) of faces in `chart` (F,), at about `density` texels to their unit.

    Returns the corners in texels, and the texture's side, a power of two.
    """
    flat, sizes = _lying_at_origin(chart, flat)
    needed = np.sqrt((sizes * density + 2 * GUTTER).prod(1).sum())
    side = int(np.clip(2 ** np.ceil(np.log2(needed)), SMALLEST, LARGEST))
    while (places := _places(sizes, 0.0, side)) is None:
        if side >= LARGEST:
            raise UnvoxelError("This model has too many parts for one texture. Split it, or bake no texture.")
        side *= 2
    fits, fails = 0.0, min(side / sizes.max(), side / np.sqrt(sizes.prod(1).sum()))
    while fails > 1.02 * fits:
        density = (fits + fails) / 2
        if (found := _places(sizes, density, side)) is None:
            fails = density
        else:
            fits, places = density, found
    return flat * fits + GUTTER * (places[chart, None] + 1), side


def _lying_at_origin(chart: np.ndarray, flat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Turn each chart to be wider than high, and move it to the origin. Also returns their sizes (C, 2)."""
    order = np.argsort(chart, kind="stable")
    starts = np.flatnonzero(np.diff(chart[order], prepend=-1))
    low, high = (
        np.minimum.reduceat(flat.min(1)[order], starts),
        np.maximum.reduceat(flat.max(1)[order], starts),
    )
    sizes, flat = high - low, flat - low[chart, None]
    turned = np.stack([flat[..., 1], sizes[chart, :1] - flat[..., 0]], -1)
    is_tall = sizes[:, 1] > sizes[:, 0]
    return np.where(is_tall[chart, None, None], turned, flat), np.sort(sizes)[:, ::-1]


def _places(sizes: np.ndarray, density: float, side: int) -> np.ndarray | None:
    """(C, 2) the corner of each chart's box, in gutters, or None if they do not fit."""
    boxes = np.ascontiguousarray(sizes * density // GUTTER, np.int64) + 3
    places = np.empty_like(boxes)
    order = np.lexsort((-boxes[:, 0], -boxes[:, 1]))
    return places if _drop(boxes, order, np.zeros(side // GUTTER, np.int64), places) else None


@kernel
def _drop(boxes: np.ndarray, order: np.ndarray, skyline: np.ndarray, places: np.ndarray) -> bool:
    """Let each box fall to the lowest place on the skyline of those before it."""
    for box in order:
        width, height = boxes[box, 0], boxes[box, 1]
        best_x, best_y = -1, len(skyline) - height + 1
        for x in range(len(skyline) - width + 1):
            if x and skyline[x] >= skyline[x - 1]:
                continue
            y, end = 0, x
            while end < x + width and y < best_y:
                y, end = max(y, skyline[end]), end + 1
            if y < best_y:
                best_x, best_y = x, y
        if best_x < 0:
            return False
        places[box, 0], places[box, 1] = best_x, best_y
        for x in range(best_x, best_x + width):
            skyline[x] = best_y + height
    return True
