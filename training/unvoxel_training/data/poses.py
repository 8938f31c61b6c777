"""Setting a mesh on a grid."""

import numpy as np
from scipy.spatial.transform import Rotation


def fit_to_cube(vertices: np.ndarray, resolution: float) -> np.ndarray:
    """(V, 3) in blocks: centred in a cube of `resolution`, which the longest side spans."""
    low, high = vertices.min(0), vertices.max(0)
    # A hair smaller, so that the ends fall in the last blocks and not past them.
    return (vertices - (low + high) / 2) * (0.9995 * resolution / (high - low).max()) + resolution / 2


def typical_pose(vertices: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """(V, 3) in blocks: square to the grid, and mostly at the default resolution.

    Sizes vary, or a network would learn the thickness of every part of a few models by heart. Most keep
    their plan, as real things are so often round or square that this says where their surfaces lie.
    """
    chance, stretch = random.random(), random.uniform(0.8, 1.25, 3)
    if chance < 0.45:
        return fit_to_cube(vertices, random.integers(26, 37))
    resolution = 32 if random.random() < 0.75 else _random_resolution(random)
    return fit_to_cube(vertices * (stretch[[0, 0, 2]] if chance < 0.75 else stretch), resolution)


def any_pose(vertices: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """(V, 3) in blocks, for a model that must cope with everything."""
    return fit_to_cube(random_pose(vertices, random), _random_resolution(random))


def random_pose(vertices: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """(V, 3) stretched a little and sometimes turned. Most stay square to the grid, as most art is."""
    vertices = vertices * random.uniform(0.85, 1.15, 3) if random.random() < 0.4 else vertices
    chance = random.random()
    if chance < 0.72:
        return vertices
    upright = Rotation.from_rotvec([0, 0, random.uniform(0, np.pi)])
    return (upright if chance < 0.85 else Rotation.from_quat(random.normal(size=4))).apply(vertices)


def _random_resolution(random: np.random.Generator) -> int:
    """From 8 to 64 blocks. Windows are local, so the costly large grids need not be common."""
    low, high = random.choice([(8, 24), (24, 41), (41, 65)], p=[0.33, 0.62, 0.05])
    return int(random.integers(low, high))
