"""The shapes to learn from: the meshes, and generated ones of the kinds that artists draw."""

import numpy as np
from scipy.interpolate import PchipInterpolator

from unvoxel_training.data.generated import Mesh, circle, generated_shape, joined, skin, swept
from unvoxel_training.data.sources import Source
from unvoxel_training.data.toys import generated_toy

_LEFT = np.array([-1, 1, 1])


def subject(source: Source) -> Mesh:
    """Takes after the first are stretched a little, mostly so that what is round stays round."""
    random = source.random()
    if source.path is None:
        kinds = _person, _animal, _turned, _toy, generated_shape
        return kinds[random.choice(5, p=[0.27, 0.16, 0.22, 0.17, 0.18])](random)
    vertices, faces = source.mesh(random)
    stretch = random.uniform(0.8, 1.25, 3)[[0, int(random.random() < 0.3), 2]]
    return vertices * (stretch if source.take else 1), faces


def _toy(random: np.random.Generator) -> Mesh:
    toy = generated_toy(random)
    return toy.vertices, toy.faces


def _person(random: np.random.Generator) -> Mesh:
    """Standing, with the arms anywhere from hanging to spread."""
    between = random.uniform
    girth, hips, torso, head = (
        between(0.2, 0.42),
        between(0.45, 1.15),
        between(0.55, 0.85),
        between(0.16, 0.42),
    )
    top, flat = hips + torso, between(0.6, 0.95)
    spine = [[0, between(-0.05, 0.05), height] for height in (hips + 0.1, hips + torso / 2, top - 0.15)]
    trunk = _limb(spine, girth * between(0.75, 1.1, 3), random)
    face = np.array([0, between(-0.08, 0.02), top + girth * 0.4 + head * between(0.6, 1)])
    middle = [
        (trunk[0] * [1, flat, 1], trunk[1]),
        _limb([spine[2], face], np.full(2, min(girth, head) * between(0.35, 0.6)), random),
        _limb([face, face + [0, 0, head * between(0.05, 0.4)]], head * between(0.9, 1.05, 2), random),
    ]
    drop = between(0, 0.15) if random.random() < 0.35 else between(0.5, 1.4)
    along = np.array([np.cos(drop), between(-0.3, 0.1) * drop, -np.sin(drop)]) * between(0.6, 1)
    arm = np.array([girth * 0.85, 0, top - 0.1]) + np.array([[0], [0.5], [0.9], [1]]) * along
    thigh, stance = girth * between(0.33, 0.55), girth * between(0.5, 0.95)
    ankle = np.array([stance, 0, thigh * 0.6])
    paired = [
        _limb(arm, girth * between(0.2, 0.4) * between([1, 0.8, 0.6, 0.7], [1.3, 1, 0.8, 1.2]), random),
        _limb([[girth * 0.5, 0, hips], ankle], thigh * np.array([1, between(0.55, 1)]), random),
        _limb([ankle, ankle - [0, between(0.02, 0.28), 0]], np.full(2, thigh * between(0.6, 0.9)), random),
    ]
    if random.random() < 0.25:  # A skirt or a robe.
        skirt = np.array([[0, 0], [between(1.1, 2), 0], [0.85, 1], [0, 1]]) * [
            girth,
            hips * between(0.4, 0.8),
        ]
        vertices, faces = swept(circle(48), skirt)
        middle.append((vertices * [1, flat**0.5, 1] + [0, 0, hips + 0.15 - skirt[2, 1]], faces))
    return _figure(middle, paired, face, head, random)


def _animal(random: np.random.Generator) -> Mesh:
    between = random.uniform
    girth, legs, length, head = between(0.22, 0.5), between(0.15, 0.8), between(0.3, 0.7), between(0.15, 0.33)
    spine = np.array([[0, y, legs + girth + between(-0.06, 0.06)] for y in (-length, 0, length)])
    trunk = _limb(spine, girth * between(0.8, 1.1, 3), random)
    face = spine[0] + [0, -girth - between(0, 0.3), between(0, 0.8)]
    snout = face + [0, -head * between(0.3, 1.8), -head * between(0, 0.7)]
    tail = spine[2] + np.cumsum(
        [[0, girth * 0.7, girth * 0.4], *random.normal([0, 0.25, 0], [0, 0.1, 0.25], (2, 3))], 0
    )
    middle = [
        (trunk[0] * [between(0.7, 1.05), 1, 1], trunk[1]),
        _limb([spine[0], face], np.array([girth, head]) * between(0.5, 0.85, 2), random),
        _limb([face, snout], head * np.array([1, between(0.4, 0.9)]), random),
        _limb(tail, between(0.03, 0.1) * between(0.5, 1.5, 3), random),
    ]
    thigh, stance = girth * between(0.25, 0.45), girth * between(0.45, 0.65)
    radii = thigh * np.array([1.1, between(0.6, 1), between(0.5, 1)])
    paired = [
        _limb([[stance, y + between(-0.08, 0.08), z] for z in (legs + girth, legs * 0.7, 0)], radii, random)
        for y in (-length, length)
    ]
    return _figure(middle, paired, face, head, random)


def _figure(
    middle: list[Mesh], paired: list[Mesh], face: np.ndarray, head: float, random: np.random.Generator
) -> Mesh:
    """The parts in the `middle` and the `paired` on both sides, perhaps with ears, on flat soles."""
    if random.random() < 0.5:
        angle = random.uniform(0.2, 1.3)
        ear = np.array([np.sin(angle), 0, np.cos(angle)]) * head
        radii = head * random.uniform([0.2, 0.08], 0.35)
        paired = [*paired, _limb([face + 0.8 * ear, face + random.uniform(1.1, 2) * ear], radii, random)]
    vertices, faces = joined([*middle, *paired, *((points * _LEFT, faces) for points, faces in paired)])
    vertices[:, 2] = vertices[:, 2].clip(vertices[:, 2].min() + random.uniform(0, 0.08))
    return vertices, faces


def _turned(random: np.random.Generator) -> Mesh:
    """A vase, a bottle or a chess piece, some with handles."""
    knots = random.integers(3, 9)
    heights = np.cumsum(random.uniform(0.15, 1, knots))
    heights = (heights - heights[0]) * random.uniform(0.9, 4) / np.ptp(heights)
    wall = PchipInterpolator(heights, random.uniform(0.12, 1, knots))
    steps = np.linspace(0, heights[-1], 48)
    parts = [swept(circle(48), np.vstack([[0, 0], np.column_stack([wall(steps), steps]), [0, steps[-1]]]))]
    if random.random() < 0.35:
        low, high = random.uniform([0.15, 0.65], [0.45, 0.92]) * heights[-1]
        out = wall(np.linspace(low, high, 8)).max() + random.uniform(0.2, 0.55)
        path = [[wall(low), 0, low], [out, 0, 0.7 * low + 0.3 * high], [out, 0, high], [wall(high), 0, high]]
        handle = _limb(path, np.full(4, random.uniform(0.05, 0.12)), random)
        parts += [handle, (handle[0] * _LEFT, handle[1])][: random.integers(1, 3)]
    return joined(parts)


def _limb(joints: list | np.ndarray, radii: np.ndarray, random: np.random.Generator) -> Mesh:
    """A smooth tube through (n, 3) `joints` with (n,) `radii` there, and rounded ends."""
    curve = PchipInterpolator(np.linspace(0, 1, len(radii)), np.column_stack([joints, radii]))
    centres, sizes = np.hsplit(curve(np.linspace(0, 1, 10)), [3])
    ahead = np.gradient(centres, axis=0)
    ahead /= np.linalg.norm(ahead, axis=1, keepdims=True)
    ends = np.linspace(0, np.pi / 2, 7)[1:, None]
    rings = np.r_[[0] * 6, 0:10, [9] * 6]
    beyond = np.vstack([-ends[::-1], np.zeros((10, 1)), ends])
    centres = centres[rings] + np.sin(beyond) * sizes[rings] * ahead[rings] * random.uniform(0.8, 1.1)
    across = np.cross(ahead, np.eye(3)[abs(ahead).max(0).argmin()])
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    frames = np.stack([across, np.cross(ahead, across)], 1)[rings]  # (22, 2, 3)
    return skin(centres[:, None] + (np.cos(beyond) * sizes[rings])[:, None] * (circle(24) @ frames))
