"""Which way an object faces, from its guessed shape."""

import numpy as np

from unvoxel.photo.camera import Camera, to_cells
from unvoxel.photo.model import Guess
from unvoxel.photo.stand import field_at, filled_points

_POINTS = 1500
_TURNS = np.radians(np.arange(-45, 45, 2.0))


def sample_points(guess: Guess, camera: Camera) -> np.ndarray:
    points = filled_points(guess.field, camera)
    return np.random.default_rng(0).permutation(points)[:_POINTS].astype(np.float32)


def symmetry(guess: Guess, camera: Camera) -> tuple[float, float]:
    """The share of the shape that its mirror image across X covers, and the plane's X."""
    points = sample_points(guess, camera)
    middle = points[:, 0].mean()
    mirrored = points * np.float32([-1, 1, 1]) + np.float32([2 * middle, 0, 0])
    return float((field_at(guess.field, to_cells(camera.project(mirrored), 1)) > 0).mean()), float(middle)


def squared(guess, cutout, mirror):
    return guess.camera, None
