"""Looking up upright points in the photo."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy import ndimage
from torch.nn.functional import grid_sample

from unvoxel.photo.camera import Camera, to_cells
from unvoxel.photo.cutout import Cutout
from unvoxel.surface.raster import columns_touched, rows_touched, weights_at
from unvoxel.surface.vectors import kernel, row

_OUTLINE = 320  # Pixels across the maps of the outline and of depth.
_ROUNDING = 1.2  # In those pixels. A segmenter's wobbles would become ridges along the view.


@dataclass(frozen=True)
class View:
    """A cut-out and the camera that saw it."""

    cutout: Cutout
    camera: Camera

    @cached_property
    def mask(self) -> np.ndarray:
        """The frame, as bool."""
        return self.cutout.framed(_OUTLINE)[1] > 0.5

    @cached_property
    def _insets(self) -> np.ndarray:
        inside, outside = (ndimage.distance_transform_edt(side) for side in (self.mask, ~self.mask))
        return ndimage.gaussian_filter(np.where(self.mask, inside - 0.5, 0.5 - outside), _ROUNDING) / _OUTLINE

    def places(self, points: np.ndarray) -> np.ndarray:
        """(N, 3) upright points as row, column and depth, in frames."""
        return to_cells(self.camera.project(points), 1)

    def inset(self, places: np.ndarray) -> np.ndarray:
        """(N,) how far within the outline, in frames; negative outside it."""
        beyond = (abs(places[:, :2] - 0.5) - 0.5).clip(0)
        return sampled(self._insets[..., None], places[:, :2])[:, 0] - beyond[:, 0] - beyond[:, 1]

    def depth_map(self, vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
        """The frame, as the depth of a mesh's nearest surface; infinite where it has none."""
        depths = np.full((_OUTLINE, _OUTLINE), np.inf, np.float32)
        _draw(np.ascontiguousarray(self.places(vertices) * [_OUTLINE, _OUTLINE, 1]), faces, depths.T)
        return depths

    def overlap(self, vertices: np.ndarray, faces: np.ndarray) -> float:
        """The IoU of a mesh's outline with the cut-out, from 0 to 1."""
        covered = np.isfinite(self.depth_map(vertices, faces))
        return np.count_nonzero(covered & self.mask) / np.count_nonzero(covered | self.mask)


def sampled(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    """(N, C) float32 from a map (*shape, C), interpolated at (N, 2 or 3) places from 0 to 1 across it."""
    maps = torch.from_numpy(np.asarray(values, np.float32)).movedim(-1, 0)[None]
    grid = torch.from_numpy(np.asarray(2 * places[:, ::-1] - 1, np.float32))
    grid = grid.view(*[1] * places.shape[1], *places.shape)
    return grid_sample(maps, grid, padding_mode="border", align_corners=False).flatten(2)[0].T.numpy()


def shortfall(values: np.ndarray, peaks: np.ndarray, places: np.ndarray, rays: int) -> np.ndarray:
    """(N,) a smooth amount to add to a field's `values`, so that each ray reaches its `peaks` somewhere.

    The frame is divided into `rays` by `rays` of them.
    """
    own = (places[:, :2] * rays).astype(int).clip(0, rays - 1) @ [rays, 1]
    least = np.full(rays**2, np.inf, np.float32)
    np.minimum.at(least, own, np.float32(peaks - values))
    lacking = np.where(np.isfinite(least), least, 0).clip(0, 2).reshape(rays, rays)
    lacking = ndimage.gaussian_filter(ndimage.maximum_filter(lacking, 3), 1.5)
    return sampled(lacking[..., None], places[:, :2])[:, 0]


def spread_out(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """`values` with each entry that is not `known` copied from the nearest that is."""
    return values[tuple(ndimage.distance_transform_edt(~known, return_distances=False, return_indices=True))]


@kernel
def _draw(points: np.ndarray, faces: np.ndarray, depths: np.ndarray) -> None:
    for face in range(len(faces)):
        a, b, c = row(points, faces[face, 0]), row(points, faces[face, 1]), row(points, faces[face, 2])
        first, last = rows_touched(a, b, c)
        for y in range(max(first, 0), min(last, len(depths))):
            left, right = columns_touched(a, b, c, y)
            for x in range(max(left, 0), min(right, len(depths))):
                u, v, w = weights_at(a, b, c, x + 0.5, y + 0.5)
                if min(u, v, w) >= -1e-6 and u + v + w > 0.5:
                    depths[y, x] = min(depths[y, x], u * a[2] + v * b[2] + w * c[2])
