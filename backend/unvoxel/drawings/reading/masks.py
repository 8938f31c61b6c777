"""Small operations on (H, W) boolean images."""

from collections.abc import Sequence

import numpy as np
from PIL import Image
from scipy import ndimage

from unvoxel.core.grids import box_of


def depth_in(mask: np.ndarray) -> np.ndarray:
    """float32 pixels to the nearest that is not in it, or past its rim."""
    return ndimage.distance_transform_edt(np.pad(mask, 1))[1:-1, 1:-1].astype(np.float32)


def pieces_of(mask: np.ndarray) -> np.ndarray:
    """Labels from 1. Pixels that share a corner are joined, as those of a thin line do."""
    return ndimage.label(mask, np.ones((3, 3)))[0]


def largest(mask: np.ndarray) -> np.ndarray:
    pieces = pieces_of(mask)
    return pieces == np.bincount(pieces.ravel(), minlength=2)[1:].argmax() + 1


def filled(mask: np.ndarray) -> np.ndarray:
    """Without holes. SciPy's own takes a pass for each pixel of depth."""
    return ndimage.label(np.pad(~mask, 1, constant_values=True))[0][1:-1, 1:-1] != 1


def is_rectangle(mask: np.ndarray) -> bool:
    """A page that was photographed a little askew is one too."""
    return bool(mask[box_of(mask)].mean() > 0.9)


def resized(
    values: np.ndarray, shape: Sequence[int] | np.ndarray, how: int = Image.Resampling.HAMMING
) -> np.ndarray:
    """A bool or uint8 picture at (rows, columns)."""
    if values.dtype == bool:
        return resized(values * np.uint8(255), shape, how) > 127
    return np.asarray(Image.fromarray(values).resize((max(int(shape[1]), 1), max(int(shape[0]), 1)), how))


def extents(labels: np.ndarray) -> np.ndarray:
    """For each label from 0, the longer side of its box. That of 0 counts as 0."""
    boxes = ndimage.find_objects(labels)
    return np.array([0, *(max(side.stop - side.start for side in box) if box else 0 for box in boxes)])
