"""Gentle changes to the predicted field, so that the hard bounds seldom have to leave a mark."""

import numba
import numpy as np

from unvoxel.shape.bricks import FIRST_BRICK, Bricks, PatchBlend
from unvoxel.shape.lattice import MARGIN, SIDES, Lattice
from unvoxel.shape.rods import hold_thin_parts

_CENTRE_DEPTH = 0.03  # How far each block centre is eased to its own side.
_VOLUME_SLACK = 0.08  # The share of the blocks' volume that a result may gain or lose.
_SOLE_REACH = 0.15  # How much deeper than the lowest one a bottom block is pushed to reach the ground.
_RIDGE = 0.12  # How deep a thin part must be to hold together between samples.
_GRAZE = 0.3  # How far from the shape all samples of a block that it touches can be.
_SOFTEST = 0.6  # Standard deviation of the blur at softness 1, in blocks.
_BLUR_PASS = 0.25  # The most that one pass blurs; more would reach past a patch.


def towards_promises(bricks: Bricks, lattice: Lattice, stands: bool) -> None:
    """Change the bricks in place. If the shape `stands`, it is about to be cut flat at the ground."""
    if lattice.fit == "inside":
        _lift_thin_parts(bricks, lattice.filled)
        return
    _keep_volume(bricks, lattice.filled)
    hold_thin_parts(bricks, lattice)
    _ease_past_centres(bricks, lattice.filled)
    if stands:
        _reach_ground(bricks, lattice.filled)


def soften(bricks: Bricks, lattice: Lattice, softness: float) -> Bricks:
    """Round the field's edges by blurring it."""
    passes = int(np.ceil((softness * _SOFTEST / _BLUR_PASS) ** 2))
    side = 2 * bricks.factor
    for _ in range(passes):
        blur = _blur_matrix(side, softness * _SOFTEST / np.sqrt(passes) * bricks.factor)
        blend = PatchBlend(bricks.index, len(bricks.values), bricks.factor)
        for cells in lattice.cell_batches():
            patches = blur @ (bricks.patches(cells) @ blur.T)
            blend.add(cells, (blur @ patches.reshape(len(cells), side, -1)).reshape(patches.shape))
        bricks = blend.result()
    return bricks


def _blur_matrix(side: int, deviation: float) -> np.ndarray:
    """(side, side) Gaussian weights, narrowed near the ends so that a slope stays as it is."""
    places = np.arange(side)
    gaps = abs(places[:, None] - places)
    weights = np.exp(-0.5 * (gaps / deviation) ** 2) * (gaps <= np.minimum(places, places[::-1])[:, None])
    return (weights / weights.sum(1, keepdims=True)).astype(np.float32)


def _keep_volume(bricks: Bricks, filled: np.ndarray) -> None:
    """Grow or shrink the shape evenly until its volume is near that of the blocks."""
    near = bricks.index >= FIRST_BRICK
    values = bricks.values[FIRST_BRICK:]
    expected, slack = np.count_nonzero(filled & near), _VOLUME_SLACK * np.count_nonzero(filled)
    for _ in range(3):
        shares = (values * bricks.factor + 0.5).clip(0, 1)
        excess = shares.sum() / bricks.factor**3 - expected
        if abs(excess) <= slack * 1.1:
            break
        area = np.count_nonzero((shares > 0) & (shares < 1)) / bricks.factor**2
        growth = np.float32(np.clip((np.clip(excess, -slack, slack) - excess) / max(area, 1), -0.1, 0.1))
        values += growth


def _ease_past_centres(bricks: Bricks, filled: np.ndarray) -> None:
    """Where the surface passes on the wrong side of a block centre, move it over in a wide, shallow bump."""
    blocks = np.argwhere(bricks.index >= FIRST_BRICK)
    middle = slice(bricks.factor // 2 - 1, bricks.factor // 2 + 1)
    centres = bricks.values[bricks.index[tuple(blocks.T)], middle, middle, middle].mean((1, 2, 3))
    sides = np.where(filled[tuple(blocks.T)], 1, -1)
    lacking = _CENTRE_DEPTH - sides * centres
    wrong = lacking > 0
    _add_bumps(bricks.values, bricks.index, blocks[wrong] + 0.5, (sides * lacking)[wrong])


def _reach_ground(bricks: Bricks, filled: np.ndarray) -> None:
    """Push the flatter parts of the underside just through the ground, where they will be cut off."""
    x, y = np.nonzero(filled[:, :, MARGIN])
    middle = slice(bricks.factor // 2 - 1, bricks.factor // 2 + 1)
    above = bricks.values[bricks.index[x, y, MARGIN], middle, middle, 0]
    below = bricks.values[bricks.index[x, y, MARGIN - 1], middle, middle, -1]
    lacking = (_CENTRE_DEPTH - (above + below).mean((1, 2)) / 2).clip(0)
    points = np.stack([x + 0.5, y + 0.5, np.full(len(x), MARGIN - 0.25)], 1)
    _add_bumps(
        bricks.values, bricks.index, points, 1.2 * np.minimum(lacking, lacking.min(initial=1) + _SOLE_REACH)
    )


@numba.njit(cache=True, nogil=True)
def _add_bumps(values: np.ndarray, index: np.ndarray, points: np.ndarray, heights: np.ndarray) -> None:
    """Add bumps that fade out over one block, so that equal ones a block apart sum to a plateau."""
    f = values.shape[1]
    first, weights = np.empty(3, np.int64), np.empty((3, 2 * f))
    for bump in range(len(points)):
        for axis in range(3):
            first[axis] = round((points[bump, axis] - 1) * f)
            for i in range(2 * f):
                weights[axis, i] = np.cos(((first[axis] + i + 0.5) / f - points[bump, axis]) * np.pi / 2) ** 2
        for i, j, k in np.ndindex(2 * f, 2 * f, 2 * f):
            x, y, z = first[0] + i, first[1] + j, first[2] + k
            brick = index[x // f, y // f, z // f]
            if brick >= FIRST_BRICK:
                values[brick, x % f, y % f, z % f] += (
                    heights[bump] * weights[0, i] * weights[1, j] * weights[2, k]
                )


def _lift_thin_parts(bricks: Bricks, filled: np.ndarray) -> None:
    """With `inside` the shape touches every block, so thicken it where a thin part would fade away."""
    blocks = np.argwhere(filled & (bricks.index >= FIRST_BRICK))
    peaks = bricks.values.reshape(len(bricks.values), -1).max(1)
    around = np.vstack([(0, 0, 0), SIDES])
    heights = peaks[bricks.index[tuple((blocks[:, None] + around).T)]]  # (7, N)
    lacking = np.maximum(_RIDGE - heights.max(0), -_GRAZE - heights[0])
    _add_bumps(bricks.values, bricks.index, blocks[lacking > 0] + 0.5, lacking[lacking > 0])
