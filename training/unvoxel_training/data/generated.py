"""Random shapes with what scanned and low-poly meshes lack: true curves, crisp edges and thin rods."""

import numpy as np
from scipy.spatial.transform import Rotation

Mesh = tuple[np.ndarray, np.ndarray]  # (V, 3) float64 vertices and (F, 3) int faces
_ROUND = 48  # Segments of a circle.


def generated_shape(random: np.random.Generator) -> Mesh:
    """A few overlapping parts, each set on the surface of those before it. Most follow the axes."""
    vertices, faces = _part(random)
    for _ in range(random.integers(0, 7)):
        is_rod = random.random() < 0.3
        part, part_faces = _rod(random) if is_rod else _part(random)
        part = part * (1 if is_rod else random.uniform(0.25, 0.8))
        part = np.roll(part, random.integers(3), 1)
        if random.random() < (0.6 if is_rod else 0.2):
            turn = random.normal(size=3) if random.random() < 0.4 else np.eye(3)[random.integers(3)]
            part = Rotation.from_rotvec(turn * random.uniform(0, np.pi)).apply(part)
        place = random.dirichlet(np.ones(3)) @ vertices[faces[random.integers(len(faces))]]
        part += place * (random.random(3) < 0.75)
        vertices, faces = joined([(vertices, faces), (part, part_faces)])
    return vertices, faces


def _part(random: np.random.Generator) -> Mesh:
    """An outline swept along a profile, about 2 long."""
    outline = _outline(random)
    vertices, faces = swept(outline, _profile(random))
    width = random.uniform(0.4, 1)
    depth = width if random.random() < 0.6 else random.uniform(0.15, 1)
    return vertices * [width, depth, random.uniform(0.15, 1)], faces


def _outline(random: np.random.Generator) -> np.ndarray:
    """(n, 2) anticlockwise: a circle, a square, a rounded square, a polygon or a wedge."""
    kind = random.choice(5, p=[0.47, 0.3, 0.1, 0.06, 0.07])
    if kind == 1:
        return np.array([[1.0, 1], [-1, 1], [-1, -1], [1, -1]])
    if kind == 4:
        return np.array(
            [[1.0, random.uniform(-1, 1)], [random.uniform(-1, 0.5), 1], [-1, 1], [-1, -1], [1, -1]]
        )
    ring = circle(random.choice([3, 6, 8]) if kind == 3 else _ROUND)
    return np.sign(ring) * abs(ring) ** random.uniform(0.3, 0.7) if kind == 2 else ring


def _profile(random: np.random.Generator) -> np.ndarray:
    """(m, 2) radius and height, from the bottom round the outside to the top."""
    kind = random.choice(7, p=[0.3, 0.1, 0.22, 0.14, 0.14, 0.05, 0.05])
    arc = circle(_ROUND)[np.arange(-_ROUND // 4, _ROUND // 4 + 1)]
    if kind == 0:  # A prism.
        return np.array([[0.0, -1], [1, -1], [1, 1], [0, 1]])
    if kind == 1:  # A cone.
        return np.array([[0, -1], [1, -1], [random.uniform(0, 0.8), 1], [0, 1]])
    if kind == 2:  # A ball or a dome.
        return arc if random.random() < 0.75 else np.concatenate([[[0, 0]], arc[_ROUND // 4 :]])
    if kind == 5:  # A ring.
        return circle(24)[np.arange(25) % 24] * [random.uniform(0.1, 0.35), 0.5] + [0.75, 0]
    inner = random.uniform(0.5, 0.88)
    if kind == 6:  # A tube.
        return np.array([[inner, -1], [1, -1], [1, 1], [inner, 1], [inner, -1]])
    heights = np.linspace(-1, 1, 24)
    radii = 0.7 + random.uniform(0, 0.3) * np.sin(heights * random.uniform(1, 4) + random.uniform(0, 7))
    wall = np.stack([radii, heights], 1)
    if kind == 3:  # A turned post.
        return np.concatenate([[[0, -1]], wall, [[0, 1]]])
    return np.concatenate([[[0, -1]], wall, wall[:2:-1] * [inner, 1], [[0, heights[3]]]])  # A mug.


def _rod(random: np.random.Generator) -> Mesh:
    """A thin limb from the origin: round or square, perhaps bent and tapered."""
    along = np.linspace(0, 1, 16)[:, None]
    bend = random.uniform(0.3, 2.5) if random.random() < 0.35 else 1e-3
    length = random.uniform(0.6, 1.6)
    sine, cosine, zero = np.sin(along * bend), np.cos(along * bend), 0 * along
    spine = np.hstack([1 - cosine, zero, sine]) * length / bend
    outline = circle(16) if random.random() < 0.7 else circle(8)[1::2] * np.sqrt(2)
    radii = random.uniform(0.04, 0.16) * (1 - along * random.choice([0, 0, 0.5]))
    rings = spine[:, None] + radii[:, None] * (
        outline[:, :1] * np.hstack([cosine, zero, -sine])[:, None] + outline[:, 1:] * [0, 1, 0]
    )
    ends = np.broadcast_to(spine[[0, -1], None], (2, *rings.shape[1:]))
    return skin(np.concatenate([ends[:1], rings, ends[1:]]))


def circle(segments: int) -> np.ndarray:
    angles = np.arange(segments) * 2 * np.pi / segments
    return np.stack([np.cos(angles), np.sin(angles)], 1)


def swept(outline: np.ndarray, profile: np.ndarray) -> Mesh:
    """An (n, 2) outline, scaled and raised by each of (m, 2) radii and heights."""
    return skin(np.insert(profile[:, :1, None] * outline, 2, profile[:, 1:], 2))


def skin(rings: np.ndarray) -> Mesh:
    """Triangles between successive (m, n, 3) rings."""
    here = np.arange(rings.shape[0] * rings.shape[1]).reshape(rings.shape[:2])
    after = np.roll(here, -1, 1)
    quads = np.stack([here[:-1], after[:-1], after[1:], here[1:]], 2).reshape(-1, 4)
    return rings.reshape(-1, 3), np.concatenate([quads[:, :3], quads[:, [0, 2, 3]]])


def joined(parts: list[Mesh]) -> Mesh:
    starts = np.cumsum([0, *(len(vertices) for vertices, _ in parts)])
    faces = [faces + start for (_, faces), start in zip(parts, starts, strict=False)]
    return np.concatenate([vertices for vertices, _ in parts]), np.concatenate(faces)
