"""Finding the upright plane that mirrors an object's left onto its right."""

from dataclasses import replace

import numpy as np

from unvoxel.core.colour import perceived
from unvoxel.photo.camera import SIDE, Camera, from_cells, to_cells
from unvoxel.photo.model import Guess
from unvoxel.photo.stand import field_at, filled_points
from unvoxel.pictures.cutout import Cutout

_POINTS = 1000
# The turns to try, by what the photo shows more of.
_TURNS = {"front": np.radians(np.arange(-45, 46, 3)), "side": np.radians(np.arange(45, 136, 3))}
_TRUST = 0.02  # In the network's turn, in shares of the shape.
_COLOUR_WEIGHTS = {"front": 0.8, "side": 0.0}  # From the side, no point and its mirror image both show.
_ALIKE = 0.1  # In Oklab.


def mirror_plane(guess: Guess, cutout: Cutout, shown: str) -> tuple[Camera, float]:
    """The camera, turned so that the plane is square to X, and the plane's X."""
    solid = guess.field > 0
    pixels = np.argwhere(solid.any(2))
    fronts = solid.argmax(2) + 0.5  # (SIDE, SIDE)
    seen = from_cells(np.column_stack([pixels + 0.5, fronts[tuple(pixels.T)]]))
    looks = perceived(cutout.framed(SIDE)[0].reshape(-1, 3)).reshape(SIDE, SIDE, 3) * [0.5, 1, 1]
    own = looks[tuple(pixels.T)]
    by_chance = _alike(own, np.random.default_rng(0).permutation(own)).mean()

    def judged(turn: float) -> tuple[float, Camera, float]:
        """How well the shape covers its mirror image, and the colours agree where the photo shows both."""
        camera = replace(guess.camera, turn=(turn + np.pi / 2) % np.pi - np.pi / 2)
        points = np.random.default_rng(0).permutation(filled_points(guess.field, camera))[:_POINTS]
        middle = float(points[:, 0].mean())
        covered = (field_at(guess.field, _reflected(points, camera, middle)) > 0).mean()
        places = _reflected(camera.unproject(seen), camera, middle) * SIDE
        at = tuple(places[:, :2].astype(int).clip(0, SIDE - 1).T)
        both = solid.any(2)[at] & (places[:, 2] < fronts[at] + 2)
        agreement = (both * (_alike(own, looks[at]) - by_chance)).mean()
        expected = np.cos(4 * (turn - guess.camera.turn))
        return covered + _COLOUR_WEIGHTS[shown] * agreement + _TRUST * expected, camera, middle

    return max(map(judged, _TURNS[shown]), key=lambda trial: trial[0])[1:]


def _reflected(points: np.ndarray, camera: Camera, middle: float) -> np.ndarray:
    """(N, 3) the places in the frame of upright points' mirror images."""
    return to_cells(camera.project(points * [-1, 1, 1] + [2 * middle, 0, 0]), 1)


def _alike(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.exp(-((a - b) ** 2).sum(1) / _ALIKE**2)
