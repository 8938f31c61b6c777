"""Small operations on (H, W) boolean images."""

import numpy as np
from scipy import ndimage


def depth_in(mask: np.ndarray) -> np.ndarray:
    """float32 pixels to the nearest that is not in it."""
    return ndimage.distance_transform_edt(mask).astype(np.float32)


def pieces_of(mask: np.ndarray) -> np.ndarray:
    """Labels from 1. Pixels that share a corner are joined, as those of a thin line do."""
    return ndimage.label(mask, np.ones((3, 3)))[0]


def largest(mask: np.ndarray) -> np.ndarray:
    pieces = pieces_of(mask)
    return pieces == np.bincount(pieces.ravel(), minlength=2)[1:].argmax() + 1


def long_pieces(mask: np.ndarray) -> np.ndarray:
    """Those that are not much shorter than the longest. Gaps may have broken a figure into several."""
    pieces = pieces_of(mask)
    lengths = extents(pieces)
    return (lengths > 0.4 * lengths.max())[pieces]


def extents(labels: np.ndarray) -> np.ndarray:
    """For each label from 0, the longer side of its box. That of 0 counts as 0."""
    boxes = ndimage.find_objects(labels)
    return np.array([0, *(max(side.stop - side.start for side in box) if box else 0 for box in boxes)])
