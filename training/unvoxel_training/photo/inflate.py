"""The baseline that needs no learning: a silhouette blown up like a balloon."""

import numpy as np
from scipy import ndimage

from unvoxel.photo.camera import DEPTH, SEEN_DEPTH, SIDE
from unvoxel.pictures.cutout import Cutout

_PLUMPNESS = 1.0  # Of a round ball. The best for IoU on the validation meshes.


def inflated(cutout: Cutout) -> np.ndarray:
    """GRID bool: all the balls that fit in the outline, with their seen side at the true mean depth."""
    touched = cutout.touched(SIDE)
    radii = ndimage.distance_transform_edt(np.pad(touched, 1))[1:-1, 1:-1][touched] - 0.4
    pixels = np.argwhere(touched)
    gaps = ((pixels[:, None] - pixels) ** 2).sum(2)
    halves = np.zeros(touched.shape)
    halves[touched] = _PLUMPNESS * np.sqrt((radii**2 - gaps).max(1))
    middle = SEEN_DEPTH + halves[touched].mean()
    return touched[..., None] & (abs(np.arange(DEPTH) + 0.5 - middle) < halves[..., None] + 0.5)
