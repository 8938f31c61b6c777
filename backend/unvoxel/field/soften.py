"""Blurring the field, which evens out a rough guess."""

from functools import lru_cache

import numpy as np

from unvoxel.field.bricks import Bricks
from unvoxel.field.on_device import Table, device_batches
from unvoxel.field.patches import PatchBlend, by_corner

_SOFTEST = 0.6  # Standard deviation of the blur at softness 1, in blocks.
_BLUR_PASS = 0.25  # The most that one pass blurs; more would reach past a patch.


def soften(bricks: Bricks, softness: float) -> Bricks:
    """Blur each mixed cell's patch, and blend the patches again."""
    passes = int(np.ceil((softness * _SOFTEST / _BLUR_PASS) ** 2))
    f, device = bricks.factor, bricks.device
    for _ in range(passes):
        line, plane = (blur.on(device) for blur in _blurs(f, softness * _SOFTEST / np.sqrt(passes) * f))
        corners, blend = bricks.layout.corners.on(device), PatchBlend(bricks.layout, f, device)
        for batch in device_batches(len(corners), device):
            patches = bricks.values.index_select(0, corners[batch].flatten())
            # From by corner to by layer along x, each layer by corner; and back.
            layers = patches.view(-1, 2, 4, f, f * f).permute(1, 3, 0, 2, 4).reshape(2 * f, -1)
            layers = (line @ layers).view(-1, 4 * f * f) @ plane.T
            blend.add(batch, layers.view(2, f, -1, 4, f * f).permute(2, 0, 3, 1, 4).reshape(-1, 8, f**3))
        bricks = blend.result()
    return bricks


@lru_cache(maxsize=4)
def _blurs(factor: int, deviation: float) -> tuple[Table, Table]:
    """Gaussian weights along a patch and over a layer of it, narrowed near the ends so that a slope stays."""
    places = np.arange(2 * factor)
    gaps = abs(places[:, None] - places)
    weights = np.exp(-0.5 * (gaps / deviation) ** 2) * (gaps <= np.minimum(places, places[::-1])[:, None])
    line, order = (weights / weights.sum(1, keepdims=True)).astype(np.float32), by_corner(factor, 2).ravel()
    return Table(line), Table(np.kron(line, line)[np.ix_(order, order)])
