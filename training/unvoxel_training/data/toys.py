"""Random toys: rounded parts, alike on the left and right, as plush animals and plastic figures are."""

from functools import cache

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from unvoxel.blocks.source import SourceMesh

_FLIP = np.array([-1, 1, 1])


def generated_toy(random: np.random.Generator) -> SourceMesh:
    """A body that faces -Y, mostly with a head, and limbs and knobs on both."""
    boxy = random.random() < 0.3
    body = np.zeros(3), random.uniform([0.55, 0.5, 0.45], [0.9, 1.3, 1.1])
    trunks = [body]
    if random.random() < 0.8:
        radii = random.uniform(0.35, 0.7) * random.uniform(0.88, 1.12, 3)
        direction = np.array([0, -random.uniform(0, 0.6) * body[1][1] / body[1][2], 1])
        trunks.append((_on_surface(body, direction) + [0, 0, random.uniform(0.4, 0.8) * radii[2]], radii))
    parts = [centre + _blob(radii, boxy, random) for centre, radii in trunks]
    palette = np.array([random_colour(random) for _ in range(3)])
    paints = [0, random.choice([0, 0, 1])][: len(parts)]
    for _ in range(random.integers(2, 8)):
        added = _limbs(trunks[random.integers(len(trunks))], boxy, random)
        parts, paints = parts + added, paints + [random.choice([0, 0, 1, 2])] * len(added)
    vertices, (ball, faces) = np.concatenate(parts), _ball()
    vertices[:, 2] = np.maximum(vertices[:, 2], vertices[:, 2].min() + random.uniform(0, 0.2))
    colours = np.broadcast_to(palette[paints].repeat(len(faces), 0)[:, None], (len(parts) * len(faces), 3, 3))
    return SourceMesh(
        vertices, np.vstack([faces + number * len(ball) for number in range(len(parts))]), colours
    )


def random_colour(random: np.random.Generator) -> np.ndarray:
    colour = random.uniform(0.1, 0.95, 3) ** 2.2
    return (colour + (colour.mean() - colour) * random.choice([0, 0.5, 0.95])).astype(np.float32)


def _limbs(trunk: tuple[np.ndarray, np.ndarray], boxy: bool, random: np.random.Generator) -> list[np.ndarray]:
    """One part on the trunk's middle plane, or a pair to its sides."""
    paired = random.random() < 0.7
    direction = (
        random.normal([1.2, -0.2, -0.1], [0.4, 1, 1])
        if paired
        else random.normal([0, -0.5, 0.2], [0, 1, 0.4])
    )
    radii = trunk[1].mean() * random.uniform(0.14, 0.42) * random.uniform([0.6, 0.8, 0.8], [1.1, 1.2, 2.4])
    turn = Rotation.from_euler("xy", [random.uniform(0, np.pi), paired * random.normal(0, 0.4)])
    part = turn.apply(_blob(radii, boxy, random)) + _on_surface(
        trunk, direction * trunk[1], random.uniform(0.85, 1.1)
    )
    return [part, part * _FLIP] if paired else [part]


def _on_surface(trunk: tuple[np.ndarray, np.ndarray], direction: np.ndarray, reach: float = 1) -> np.ndarray:
    centre, radii = trunk
    return centre + reach * direction / np.linalg.norm(direction / radii)


def _blob(radii: np.ndarray, boxy: bool, random: np.random.Generator) -> np.ndarray:
    """(V, 3) an egg, or a box or a drum with rounded edges."""
    ball = _ball()[0]
    power = random.uniform(2, 6 if boxy else 2.6)
    sides = abs(ball) if random.random() < 0.5 else np.column_stack([ball[:, 0], np.hypot(*ball[:, 1:].T)])
    points = ball / np.linalg.norm(sides, power, axis=1, keepdims=True)
    return points * (1 + random.normal(-0.05, 0.1) * points[:, 2:] * [1, 1, 0]) * radii


@cache
def _ball() -> tuple[np.ndarray, np.ndarray]:
    ball = trimesh.creation.icosphere(2)
    return np.array(ball.vertices), np.array(ball.faces)
