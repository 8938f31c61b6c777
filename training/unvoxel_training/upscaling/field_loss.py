"""How wrong a whole field is, once its patches have been blended as they are for the artist."""

from functools import cache

import numpy as np
import torch
from torch import Tensor

from unvoxel.core.grids import CORNERS
from unvoxel.field.bricks import FIRST_BRICK, REACH, Layout
from unvoxel.field.on_device import upload
from unvoxel.field.patches import corner_fade
from unvoxel.upscaling.odm_windows import FACTOR

_SIDE = FACTOR + 1  # A brick and the first samples of the next ones, so that no slope is left out.
_NEAR, _SHADED = 0.5, 0.35  # How far from either surface, in blocks, distances and normals still count.
_STEEPNESS = 12  # Of the step from outside to inside, for an overlap that has a gradient.


def blended(patches: Tensor, layout: Layout) -> Tensor:
    """(B, FACTOR ** 3) from (N, 8, FACTOR ** 3): as `PatchBlend`, in few enough steps for a gradient."""
    corners, fade = layout.corners.on(patches.device), corner_fade(FACTOR, 3).on(patches.device)
    totals = patches.new_zeros(layout.count, FACTOR**3).index_add(
        0, corners.flatten(), (patches * fade).flatten(0, 1)
    )
    covered = patches.new_zeros(layout.count, 8, 1).scatter_(0, corners[..., None], 1.0)
    near = totals[FIRST_BRICK:] / (covered[FIRST_BRICK:] * fade).sum(1)
    return torch.cat([near.new_tensor([[-REACH], [REACH]]).expand(-1, FACTOR**3), near])


def surface_errors(field: Tensor, truth: Tensor, layout: Layout) -> Tensor:
    """(3,) of distances, slopes and normals near either surface, summed over (B, FACTOR ** 3) bricks."""
    gaps = torch.minimum(truth.abs(), field.detach().abs())
    place = ((_nearness(gaps, _NEAR) + 0.05) * (field - truth).abs()).sum()
    rows = np.flatnonzero((gaps[FIRST_BRICK:].amin(1) < _SHADED).cpu().numpy())
    bricks, samples = _window()
    places = upload(
        layout.bricks_near(layout.blocks[rows], CORNERS).T[bricks] * FACTOR**3 + samples, field.device
    )
    (middles, slopes), (true_middles, true_slopes) = (
        _between(each.flatten().index_select(0, places.flatten()).view(_SIDE, _SIDE, _SIDE, -1))
        for each in (field, truth)
    )
    gaps = torch.minimum(true_middles.abs(), middles.detach().abs())
    slope = (_nearness(gaps, _NEAR) * (slopes - true_slopes).abs().sum(0)).sum()
    chords = ((_normals(slopes) - _normals(true_slopes)).square().sum(0) + 1e-4).sqrt()
    return torch.stack([place, slope, (_nearness(gaps, _SHADED) * chords).sum()]) / FACTOR**3


def overlap(field: Tensor, truth: Tensor, layout: Layout) -> Tensor:
    """A smooth IoU, within the filled blocks. It asks for more of a thin part whose place is in doubt."""
    rows = upload(FIRST_BRICK + np.flatnonzero(layout.filled), field.device)
    deep = (np.count_nonzero(layout.lattice.filled) - len(rows)) * FACTOR**3
    held = torch.sigmoid(_STEEPNESS * field.index_select(0, rows))
    wanted = (0.5 + FACTOR * truth.index_select(0, rows)).clamp_(0, 1)
    shared = (held * wanted).sum()
    return (deep + shared) / (deep + held.sum() + wanted.sum() - shared + 1)


def _nearness(gaps: Tensor, reach: float) -> Tensor:
    return (1 - gaps / reach).clamp_(min=0)


def _between(values: Tensor) -> tuple[Tensor, Tensor]:
    """(f, f, f, n) values and (3, f, f, f, n) slopes, midway between (_SIDE, _SIDE, _SIDE, n) samples."""
    sums = values
    slopes: list[Tensor] = []
    for axis in range(3):
        slopes = [each.narrow(axis, 0, FACTOR) + each.narrow(axis, 1, FACTOR) for each in slopes]
        low, high = sums.narrow(axis, 0, FACTOR), sums.narrow(axis, 1, FACTOR)
        sums, slopes = low + high, [*slopes, high - low]
    return sums / 8, torch.stack(slopes) * (FACTOR / 4)


def _normals(slopes: Tensor) -> Tensor:
    """Shorter where the field is nearly level."""
    return slopes * (slopes.square().sum(0) + 0.01).rsqrt()


@cache
def _window() -> tuple[np.ndarray, np.ndarray]:
    """For each of the _SIDE ** 3 samples, which of CORNERS holds it, and (_SIDE ** 3, 1) where."""
    blocks, samples = np.divmod(np.indices((_SIDE,) * 3).reshape(3, -1).T, FACTOR)
    return blocks @ (4, 2, 1), (samples @ (FACTOR**2, FACTOR, 1))[:, None]
