"""Looking up upright points in the photo."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy import ndimage
from torch.nn.functional import grid_sample

from unvoxel.core.depth_buffer import depth_range
from unvoxel.photo.camera import Camera, to_cells
from unvoxel.pictures.cutout import Cutout

_OUTLINE = 320  # Pixels across the maps of the outline and of depth.
_ROUNDING = 1.2  # In those pixels. A segmenter's wobbles would become ridges along the line of sight.


@dataclass(frozen=True)
class Viewpoint:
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
        return depth_range(self.places(vertices) * [_OUTLINE, _OUTLINE, 1], faces, _OUTLINE)[0]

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
