"""Finding the upright plane that mirrors an object's left onto its right."""

from dataclasses import replace

import numpy as np

from unvoxel.blocks.palette import perceived
from unvoxel.photo.camera import SIDE, Camera, from_cells, to_cells
from unvoxel.photo.cutout import Cutout
from unvoxel.photo.model import Guess
from unvoxel.photo.stand import field_at, filled_points

_POINTS = 1000
_NUDGES = np.radians(np.arange(-18, 19, 3))  # Tried about each of the two axes that the network found.
_TRUST = 0.25  # The cost of a radian of nudge, squared, in shares of the shape.
_COLOUR_WEIGHT = 0.4
_ALIKE = 0.1  # In Oklab.


def mirror_plane(guess: Guess, cutout: Cutout) -> tuple[Camera, float]:
    """The camera, turned so that the plane is square to X, and the plane's X."""
    solid = guess.field > 0
    pixels = np.argwhere(solid.any(2))
    fronts = solid.argmax(2) + 0.5  # (SIDE, SIDE)
    seen = from_cells(np.column_stack([pixels + 0.5, fronts[tuple(pixels.T)]]))
    looks = perceived(cutout.framed(SIDE)[0].reshape(-1, 3)).reshape(SIDE, SIDE, 3) * [0.5, 1, 1]
    own = looks[tuple(pixels.T)]
    by_chance = _alike(own, np.random.default_rng(0).permutation(own)).mean()

    def judged(turn: float, nudge: float) -> tuple[float, Camera, float]:
        """How well the shape covers its mirror image, and the colours agree where the photo shows both."""
        camera = replace(guess.camera, turn=(turn + nudge + np.pi / 2) % np.pi - np.pi / 2)
        points = np.random.default_rng(0).permutation(filled_points(guess.field, camera))[:_POINTS]
        middle = float(points[:, 0].mean())
        covered = (field_at(guess.field, _reflected(points, camera, middle)) > 0).mean()
        places = _reflected(camera.unproject(seen), camera, middle) * SIDE
        at = tuple(places[:, :2].astype(int).clip(0, SIDE - 1).T)
        both = solid.any(2)[at] & (places[:, 2] < fronts[at] + 2)
        agreement = (both * (_alike(own, looks[at]) - by_chance)).mean()
        return covered + _COLOUR_WEIGHT * agreement - _TRUST * nudge**2, camera, middle

    trials = [judged(guess.camera.turn + quarter, nudge) for quarter in (0, np.pi / 2) for nudge in _NUDGES]
    return max(trials, key=lambda trial: trial[0])[1:]


def _reflected(points: np.ndarray, camera: Camera, middle: float) -> np.ndarray:
    """(N, 3) the places in the frame of upright points' mirror images."""
    return to_cells(camera.project(points * [-1, 1, 1] + [2 * middle, 0, 0]), 1)


def _alike(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.exp(-((a - b) ** 2).sum(1) / _ALIKE**2)
