"""Random surface colours, so that a network learns that a pattern is not a shape."""

import numpy as np

from unvoxel_training.data.toys import random_colour

_LUMINANCE = np.array([0.2126, 0.7152, 0.0722], np.float32)


def random_albedo(own: np.ndarray, points: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """(N, 3) linear colours at (N, 3) `points`, varied from the mesh's `own` colours there."""
    plain = np.ptp(own[::7], axis=0).max() < 0.05
    if plain or random.random() < 0.1:
        albedo = np.tile(random_colour(random), (len(own), 1))
    else:
        albedo = own[:, random.permutation(3)] if random.random() < 0.35 else own.copy()
        albedo *= 0.3 / np.clip((albedo @ _LUMINANCE).mean(), 0.1, 0.5)
    for _ in range(random.choice(4, p=[0.3, 0.3, 0.25, 0.15] if plain else [0.6, 0.25, 0.1, 0.05])):
        albedo[_pattern(points, random)] = random_colour(random)
    return albedo


def waves(points: np.ndarray, frequency: float, random: np.random.Generator, channels: int = 1) -> np.ndarray:
    """(N, channels) smooth noise of about unit deviation."""
    directions = random.normal(0, frequency, (3, 6)).astype(np.float32)
    phases = random.uniform(0, 2 * np.pi, 6).astype(np.float32)
    return np.sin(points @ directions + phases) @ random.normal(0, 0.58, (6, channels)).astype(np.float32)


def _pattern(points: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """(N,) bool: blotches, bands, a spot, or a patch of small print."""
    kind, centre = random.integers(4), points[random.integers(len(points))]
    if kind == 0:
        return waves(points, random.uniform(3, 14), random)[:, 0] > 0.6
    if kind == 1:
        along = (points - centre)[:, random.choice([0, 1, 2, 2])]
        return np.sin(along * random.uniform(4, 45)) > random.uniform(0, 0.9)
    offsets = abs(points - centre)
    if kind == 2:
        return (offsets**2).sum(1) < random.uniform(0.05, 0.25) ** 2
    return (offsets < random.uniform(0.1, 0.3, 3)).all(1) & (waves(points, 60, random)[:, 0] > 0.3)
