"""What a network sees of an ODM, and how its patches become fine ODMs."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from unvoxel.core.kernels import compiled
from unvoxel.field.bricks import REACH
from unvoxel.field.lattice import MARGIN, Lattice
from unvoxel.field.on_device import Table, device_batches, upload
from unvoxel.field.patches import add_to_rows, by_corner, corner_fade
from unvoxel.upscaling.odm import FineOdms, depth_maps, smooth_odms
from unvoxel.upscaling.symmetry import Symmetry, centred_offsets

FACTOR = 4  # Predicted samples along a block's side.
PATCH = 2 * FACTOR  # A patch covers the 2 x 2 pixels around a corner.
WIDE, NEAR = 16, 8  # Sides of the windows, in pixels.
DEEPEST = 4.0  # The bound on a depth correction, in blocks.
_LEVELS = 8  # Relative depths are cut off here; the background counts as this deep.

# Depth and coverage far around; close by, three depth layers and the far side; then one flag.
_CHANNELS = [centred_offsets(WIDE, 2)] * 2 + [centred_offsets(NEAR, 2)] * 4 + [centred_offsets(1, 2)]
_BY_CORNER = Table(np.stack([by_corner(FACTOR, 2), by_corner(FACTOR, 2) + PATCH**2], 1).ravel())
SYMMETRY = Symmetry(_CHANNELS, [centred_offsets(PATCH, 2)] * 2)
INPUT_SCALES = np.repeat([0.15, 0.5, 1, 1, 1, 0.25, 4], [len(channel) for channel in _CHANNELS])
OUTPUTS = 2 * PATCH**2  # Depths behind the corner's nearest pixel, then silhouettes.


class OdmWindows:
    """The windows of all six views: one per pixel corner that touches a covered pixel."""

    def __init__(self, lattice: Lattice) -> None:
        self._depths, self._lengths = tuple(depth_maps(lattice.filled)), np.array(lattice.labels.shape)
        self._spans = np.array([lattice.spans(axis) for axis in range(3)])
        coverage, corners, bases = [], [], []
        for axis, (depths, length) in enumerate(zip(self._depths, self._lengths, strict=True)):
            coverage.append(lattice.with_ends(depths[0] < length, [k for k in range(3) if k != axis]))
            nearest = np.minimum(depths, np.roll(depths, 1, 1))
            nearest = np.minimum(nearest, np.roll(nearest, 1, 2))
            side, u, v = np.nonzero(nearest < length)
            corners.append(np.stack([np.full_like(side, axis), side, u, v], 1))
            bases.append(nearest[side, u, v])
        self._coverage = tuple(coverage)  # Per axis (U, V) int8
        self.corners = np.concatenate(corners)  # (N, 4): axis, side, u, v
        self.bases = np.concatenate(bases)  # (N,) the depth that each patch is measured from

    def windows(self, chosen: slice | np.ndarray) -> np.ndarray:
        """(n, F) int8 for the chosen corners."""
        corners, bases = self.corners[chosen], self.bases[chosen]
        windows = np.empty((len(bases), len(INPUT_SCALES)), np.int8)
        _gather(self._depths, self._coverage, self._lengths, corners, bases, windows)
        windows[:, -1] = self._spans[corners[:, 0]] & (bases == MARGIN)
        return windows

    def blend(self, predict: Callable[[slice], Tensor], device: torch.device) -> FineOdms:
        """Fine ODMs from the (n, OUTPUTS) patches that are predicted for each run of corners."""
        index, corner_tiles = self._tiles()
        rows, bases = upload(corner_tiles, device), upload(self.bases.astype(np.float32), device)
        fade = corner_fade(FACTOR, 2).on(device)
        totals = torch.zeros(corner_tiles.max() + 1, 3 * FACTOR**2, device=device)
        for run in device_batches(len(rows), device):
            patches = predict(run)
            patches = patches.gather(1, _BY_CORNER.on(device).expand_as(patches)).view(-1, 4, 2, FACTOR**2)
            depths, silhouettes = patches.clamp(-1, DEEPEST)[:, :, 0], patches[:, :, 1]
            # A depth at the bound only says "further back", so it yields to a patch that can reach.
            weights = (DEEPEST - 0.5 - depths).clamp_(1e-3, 1).mul_(fade)
            parts = weights * (depths + bases[run, None, None]), fade * (silhouettes + REACH), weights
            add_to_rows(totals, rows[run], torch.cat(parts, 2))
        tiles = totals.T.contiguous().view(3, FACTOR, FACTOR, -1)
        tiles[0].div_(tiles[2].clamp_(min=1e-12))
        tiles[1].sub_(REACH)
        return smooth_odms(FineOdms(index, tiles[:2]), radius=1, threshold=0.3)

    def _tiles(self) -> tuple[list[np.ndarray], np.ndarray]:
        """Number the pixels that patches cover. Returns `FineOdms.index`, and (N, 4) each corner's tiles."""
        index, rows, count = [], [], 0
        for axis, depths in enumerate(self._depths):
            _, width, height = depths.shape
            corners = self.corners[self.corners[:, 0] == axis, 1:] @ (width * height, height, 1)
            pixels = corners[:, None] - (height + 1, height, 1, 0)
            covered = np.zeros(depths.shape, bool)
            covered.put(pixels, True)
            index.append(np.zeros(depths.shape, np.int64))
            index[-1][covered] = count + 1 + np.arange(np.count_nonzero(covered))
            count += np.count_nonzero(covered)
            rows.append(index[-1].take(pixels))
        return index, np.concatenate(rows)


@compiled
def _gather(
    all_depths: tuple[np.ndarray, ...],
    all_coverage: tuple[np.ndarray, ...],
    lengths: np.ndarray,
    corners: np.ndarray,
    bases: np.ndarray,
    out: np.ndarray,
) -> None:
    rim = (WIDE - NEAR) // 2
    for row in range(len(corners)):
        axis, side, base, window = corners[row, 0], corners[row, 1], bases[row], out[row]
        depths, coverage = all_depths[axis].reshape(2, -1), all_coverage[axis].reshape(-1)
        height, far_end = all_coverage[axis].shape[1], lengths[axis] - base
        first = (corners[row, 2] - WIDE // 2) * height + corners[row, 3] - WIDE // 2
        for i in range(WIDE):
            # Under the ground a line starts in the margin of the one before, and line 0 is all margin.
            start = max(first + i * height, 0)
            line, covered = depths[side, start:], coverage[start:]
            for j in range(WIDE):
                window[i * WIDE + j] = min(max(line[j] - base, -_LEVELS), _LEVELS)
                window[WIDE**2 + i * WIDE + j] = covered[j]
        for i in range(NEAR):
            opposite = depths[1 - side, first + (rim + i) * height + rim :]
            for j in range(NEAR):
                place, depth = 2 * WIDE**2 + i * NEAR + j, window[(rim + i) * WIDE + rim + j]
                for layer in range(3):
                    window[place + layer * NEAR**2] = depth < layer
                window[place + 3 * NEAR**2] = min(max(far_end - opposite[j], 0), _LEVELS)
