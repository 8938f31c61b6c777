"""The smooth curves that stair-stepped borders stand for.

Each edge of a border becomes a short segment of wall between two colours. Borders that meet share their
nodes, so the colours fit together without gaps.
"""

from typing import NamedTuple

import numpy as np

from unvoxel.surface.colour.borders import Borders
from unvoxel.surface.colour.steps import at_node, dots, inward_steps, on_rough_ground, smooth_bends

BLUR_PASSES = 10  # Each averages an edge with its two neighbours.
RESTORING_ROUNDS = 3  # Blurring shrinks circles, so what it took away is blurred and put back.
FURTHEST = 0.49  # Blocks that a node may move. Under a half, so no border passes a centre.
FURTHEST_ON_TERRACES = 0.8  # There the centres lie across a cube from a node, not across a square.
LEAST_FACING = 0.1  # Cosine. A wall never turns its back on its own block.
HOMING = 0.03  # How strongly a node is drawn to where it began, against 1 for its edges.


class Curves(NamedTuple):
    starts: np.ndarray  # (E, 3), in the skin's grid
    ends: np.ndarray  # (E, 3)
    normals: np.ndarray  # (E, 3), of the walls, into the edge's own colour
    offsets: np.ndarray  # (E,), normal · point on each wall
    neighbours: np.ndarray  # (E, 2), the segments before and after
    is_convex: np.ndarray  # (E, 2), the bends with those


def fit_curves(borders: Borders, is_curved: np.ndarray) -> Curves:
    """Smooth the borders. Those round a lone block, such as an eye, stay as they are.

    The edges that are not (E,) `is_curved` will bound nothing, so the others end at them.
    """
    after, before = borders.following, borders.preceding
    is_fixed = at_node(borders, _rings_one_block(borders))  # (E,), the node at the end
    middles = borders.inner + 0.5 + (borders.up + borders.side) / 2
    points, normals = _planes(borders, middles, is_fixed)
    corners = middles + np.cross(borders.up, borders.side) / 2
    ends = np.where(is_fixed[:, None], corners, _nodes(borders, corners, points, normals))
    along = ends - ends[before]
    normals = _square_to(normals, along)
    offsets = dots(normals, ends - along / 2)
    is_convex = dots(normals[after] - normals, along[after] + along) < 0
    neighbours = np.stack([before, after], 1)
    neighbours = np.where(is_curved[neighbours], neighbours, np.arange(len(after))[:, None])
    return Curves(
        ends[before], ends, normals, offsets, neighbours, np.stack([is_convex[before], is_convex], 1)
    )


def _rings_one_block(borders: Borders) -> np.ndarray:
    """(E,) whether each edge's border never leaves its block, which has twelve edges."""
    step = borders.following
    stays = (borders.inner == borders.inner[step]).all(1)
    for _ in range(4):  # Each round doubles the reach.
        stays, step = stays & stays[step], step[step]
    return stays


def _planes(borders: Borders, middles: np.ndarray, is_fixed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A point (E, 3) and a normal (E, 3) of the smooth border at each edge."""
    own, inward = np.arange(len(middles)), inward_steps(borders)
    smooth = smooth_bends(borders, inward) & ~is_fixed
    behind = np.where(smooth[borders.preceding], borders.preceding, own)
    ahead = np.where(smooth, borders.following, own)
    at_corner = (behind == own) | (ahead == own)  # These stay where they are, but may turn.
    points = _smoothed(middles, np.where(at_corner, own, behind), np.where(at_corner, own, ahead))
    normals = _square_to(_smoothed(inward, behind, ahead), points[ahead] - points[behind])

    # The two colours of a border may disagree near a third. The one that runs on smoothly for longer wins.
    say = (_reach(behind) * _reach(ahead)) ** 2.0
    share = (say / (say + say[borders.twin]))[:, None]
    normals = share * normals - (1 - share) * normals[borders.twin]
    normals += inward * np.maximum(LEAST_FACING - dots(normals, inward), 0)[:, None]
    return share * points + (1 - share) * points[borders.twin], _units(normals)


def _square_to(normals: np.ndarray, along: np.ndarray) -> np.ndarray:
    """Unit `normals`, turned square to `along` unless that is too short to have a direction."""
    return _units(normals - along * (dots(normals, along) / (dots(along, along) + 0.01))[:, None])


def _units(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.sqrt(dots(vectors, vectors) + 1e-30)[:, None]


def _smoothed(values: np.ndarray, behind: np.ndarray, ahead: np.ndarray) -> np.ndarray:
    """Smooth `values` (E, 3) along the borders."""
    result = np.zeros(values.shape)
    for _ in range(RESTORING_ROUNDS):
        rest = (values - result).astype(np.float32)
        for _ in range(BLUR_PASSES):
            rest = (rest.take(behind, 0) + rest.take(ahead, 0) + rest + rest) / 4
        result += rest
    return result


def _reach(step: np.ndarray) -> np.ndarray:
    """(E,) how many edges, up to 5, the border stays smooth for in one direction."""
    count = (step != np.arange(len(step))).astype(int)
    for _ in range(2):
        count, step = count + count[step], step[step]
    return count + 1


def _nodes(borders: Borders, corners: np.ndarray, points: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """(E, 3) the ends of the edges, moved from `corners` to fit the planes of all edges that meet there."""

    count = borders.node.max(initial=-1) + 1
    stiffness, pull = np.zeros((count, 3, 3)), np.zeros((count, 3))
    # The sides of a thin line are nearly parallel, and would draw its end out to a needle.
    homing = np.where(dots(normals, normals[borders.following]) < -0.5, 1.0, HOMING)[:, None, None]
    np.add.at(stiffness, borders.node, normals[:, :, None] * normals[:, None, :] + homing * np.eye(3))
    np.add.at(pull, borders.node, normals * dots(normals, points - corners)[:, None])
    moves = np.linalg.solve(stiffness, pull[..., None])[..., 0] * (1 + HOMING)
    is_rough = np.bincount(borders.node, on_rough_ground(borders)) > 0
    furthest = np.where(is_rough, FURTHEST_ON_TERRACES, FURTHEST)
    moves *= (furthest / np.maximum(np.linalg.norm(moves, axis=1), furthest))[:, None]
    return corners + moves[borders.node]
