"""The smooth curves that stair-stepped outlines stand for.

Each edge of an outline becomes a short segment of wall between two colours. Outlines that meet share their
nodes, so the colours fit together without gaps.
"""

from typing import NamedTuple

import numpy as np

from unvoxel.surface.joints import dots, inward_steps, smooth_joints
from unvoxel.surface.outlines import Outlines

BLUR_PASSES = 10  # Each averages an edge with its two neighbours.
RESTORING_ROUNDS = 3  # Blurring shrinks circles, so what it took away is blurred and put back.
FURTHEST = 0.49  # Blocks that a node may move along an axis. Under a half, so no border passes a centre.
HOMING = 0.03  # How strongly a node is drawn to where it began, against 1 for all its edges.


class Curves(NamedTuple):
    starts: np.ndarray  # (E, 3), in the skin's grid
    ends: np.ndarray  # (E, 3)
    normals: np.ndarray  # (E, 3), of the walls, into the edge's own colour
    neighbours: np.ndarray  # (E, 2), the segments before and after
    is_convex: np.ndarray  # (E, 2), the joints with those


def fit_curves(outlines: Outlines, rigid: np.ndarray) -> Curves:
    """`rigid` (E,) marks the edges that stay as they are."""
    own, inward = np.arange(len(rigid)), inward_steps(outlines)
    smooth = smooth_joints(outlines, inward) & ~rigid & ~rigid[outlines.following]
    behind = np.where(smooth[outlines.preceding], outlines.preceding, own)
    ahead = np.where(smooth, outlines.following, own)
    at_corner = (behind == own) | (ahead == own)  # These stay where they are, but may turn.
    middles = outlines.inner + 0.5 + (outlines.up + outlines.side) / 2
    points = _smoothed(middles, np.where(at_corner, own, behind), np.where(at_corner, own, ahead))
    normals = _units(_smoothed(inward, behind, ahead) + 1e-3 * inward)

    # The two colours of a border may disagree near a third. The one that runs on smoothly for longer wins.
    say = (_reach(behind) * _reach(ahead)) ** 2.0
    share = (say / (say + say[outlines.twin]))[:, None]
    points = share * points + (1 - share) * points[outlines.twin]
    normals = _units(share * normals - (1 - share) * normals[outlines.twin])

    ends = _nodes(outlines, middles + np.cross(outlines.up, outlines.side) / 2, points, normals)
    starts = ends[outlines.preceding]
    along = ends - starts
    through_both = normals - along * (dots(normals, along) / (dots(along, along) + 1e-3))[:, None]
    normals, after = _units(through_both), outlines.following
    is_convex = dots(normals[after] - normals, along[after] + along) < 0
    neighbours = np.stack([outlines.preceding, after], 1)
    return Curves(starts, ends, normals, neighbours, np.stack([is_convex[outlines.preceding], is_convex], 1))


def _units(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.sqrt(dots(vectors, vectors) + 1e-30)[:, None]


def _smoothed(values: np.ndarray, behind: np.ndarray, ahead: np.ndarray) -> np.ndarray:
    """Smooth `values` (E, 3) along the outlines."""
    result = np.zeros(values.shape)
    for _ in range(RESTORING_ROUNDS):
        rest = (values - result).astype(np.float32)
        for _ in range(BLUR_PASSES):
            rest = (rest.take(behind, 0) + rest.take(ahead, 0) + rest + rest) / 4
        result += rest
    return result


def _reach(step: np.ndarray) -> np.ndarray:
    """(E,) how many edges, up to 5, the outline stays smooth for in one direction."""
    count = (step != np.arange(len(step))).astype(int)
    for _ in range(2):
        count, step = count + count[step], step[step]
    return count + 1


def _nodes(outlines: Outlines, corners: np.ndarray, points: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """(E, 3) the ends of the edges, moved from `corners` to fit the planes of all edges that meet there."""

    def mean(values: np.ndarray) -> np.ndarray:
        sums = np.stack([np.bincount(outlines.node, part) for part in values.reshape(len(values), -1).T], 1)
        return (sums / np.bincount(outlines.node)[:, None]).reshape(-1, *values.shape[1:])

    stiffness = mean(normals[:, :, None] * normals[:, None, :]) + HOMING * np.eye(3)  # (N, 3, 3)
    pull = mean(normals * dots(normals, points - corners)[:, None])  # (N, 3)
    moves = np.linalg.solve(stiffness, pull[..., None])[..., 0] * (1 + HOMING)
    return corners + moves.clip(-FURTHEST, FURTHEST)[outlines.node]
