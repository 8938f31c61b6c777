"""Looking up upright points in the photo."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy import ndimage
from torch.nn.functional import grid_sample

from unvoxel.photo.camera import Camera, to_cells
from unvoxel.pictures.cutout import Cutout

_OUTLINE = 320  # Pixels across the maps of the outline and of depth.
_ROUNDING = 1.2  # In those pixels. A segmenter's wobbles would become ridges along the line of sight.
_MOST_GROWTH = 2  # In blocks, towards the outline.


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


@dataclass(frozen=True)
class PhotoOutline:
    """A cut-out's outline for a field's N samples. The frame is divided into `rays` by `rays` of them."""

    places: np.ndarray  # (N, 3) as Viewpoint gives them
    insets: np.ndarray  # (N,)
    rays: int

    def shortfall(self, values: np.ndarray, wanted: np.ndarray, usable: np.ndarray) -> np.ndarray:
        own = (self.places[:, :2] * self.rays).astype(int).clip(0, self.rays - 1) @ [self.rays, 1]
        least = np.full(self.rays**2, np.inf, np.float32)
        np.minimum.at(least, own, np.where(usable, np.minimum(wanted - values, _MOST_GROWTH), np.inf))
        return least.reshape(self.rays, self.rays)

    def along_rays(self, picture: np.ndarray) -> np.ndarray:
        return sampled(picture[..., None], self.places[:, :2])[:, 0]


def sampled(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    """(N, C) float32 from a map (*shape, C), interpolated at (N, 2 or 3) places from 0 to 1 across it."""
    maps = torch.from_numpy(np.asarray(values, np.float32)).movedim(-1, 0)[None]
    grid = torch.from_numpy(np.asarray(2 * places[:, ::-1] - 1, np.float32))
    grid = grid.view(*[1] * places.shape[1], *places.shape)
    return grid_sample(maps, grid, padding_mode="border", align_corners=False).flatten(2)[0].T.numpy()
