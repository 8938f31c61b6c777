"""The smooth curves that stair-stepped outlines stand for, as one plane for each of their edges."""

from typing import NamedTuple

import numpy as np

from unvoxel.surface.outlines import Outlines

BLUR_PASSES = 10  # Each averages an edge with its two neighbours.
RESTORING_ROUNDS = 3  # Blurring shrinks circles, so what it took away is blurred and put back.
CENTRE_MARGIN = 0.1  # Blocks between a border and the centres on either side of it.
DOT_MARGIN = 0.35  # The same where a lone block, such as an eye, lies along a curve.
JUNCTION_COSINE = 0.6


class Curves(NamedTuple):
    anchors: np.ndarray  # (E, 3), the middle of each edge, in the skin's grid
    normals: np.ndarray  # (E, 3), of the planes, into the edge's own colour
    offsets: np.ndarray  # (E,), normal · point on each plane
    neighbours: np.ndarray  # (E, 2), the edges before and after; the edge itself at a sharp corner


def fit_curves(outlines: Outlines, rigid: np.ndarray) -> Curves:
    """`rigid` (E,) marks the edges that stay as they are."""
    own = np.arange(len(rigid))
    preceding = np.empty_like(own)
    preceding[outlines.following] = own
    inward = _inward(outlines, preceding)
    smooth = _smooth_joints(outlines, inward, preceding) & ~rigid & ~rigid[outlines.following]
    behind, ahead = np.where(smooth[preceding], preceding, own), np.where(smooth, outlines.following, own)
    middles = (outlines.inner + outlines.outer) / 2 + 0.5
    at_corner = (behind == own) | (ahead == own)  # These stay where they are, but may turn.
    points = _smoothed(middles, np.where(at_corner, own, behind), np.where(at_corner, own, ahead))
    normals = _smoothed(inward, behind, ahead) + 1e-3 * inward
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)

    # Two colours must agree on their border. The one that runs on smoothly for longer decides.
    reach = _reach(behind) * _reach(ahead)
    yields = (reach < reach[outlines.twin])[:, None]
    points = np.where(yields, points[outlines.twin], points)
    normals = np.where(yields, -normals[outlines.twin], normals)
    margin = np.where(np.minimum(reach, reach[outlines.twin]) == 1, DOT_MARGIN, CENTRE_MARGIN)
    slack = np.maximum(_dot(normals, outlines.inner - outlines.outer) / 2 - margin, 0)
    offsets = _dot(normals, middles) + _dot(normals, points - middles).clip(-slack, slack)
    anchors = outlines.inner + 0.5 + (outlines.up + outlines.side) / 2
    return Curves(anchors, normals, offsets, np.stack([behind, ahead], 1))


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", a, b)


def _inward(outlines: Outlines, preceding: np.ndarray) -> np.ndarray:
    """(E, 3) from the outer block to the inner one.

    In a groove that is a diagonal, which halves the groove. But where a level stripe only dips into a
    groove, as it does all round a ball, it stays level.
    """
    inward = outlines.inner - outlines.outer
    along_axis = np.abs(inward).sum(1) == 1
    found = []
    for step in (preceding, outlines.following):
        edge = step
        for _ in range(3):
            edge = np.where(along_axis[edge], edge, step[edge])
        found.append(inward[edge] * along_axis[edge, None])
    level = ~along_axis & (_dot(found[0], found[1]) == 1) & (_dot(found[0], inward) == 1)
    return np.where(level[:, None], found[0], inward)


def _smooth_joints(outlines: Outlines, inward: np.ndarray, preceding: np.ndarray) -> np.ndarray:
    """(E,) whether the outline runs on smoothly after each edge: straight on, or by way of a stair step."""
    own, following = np.arange(len(inward)), outlines.following
    turns = (inward != inward[following]).any(1)
    first, last = (
        _chain_end(np.where(turns[preceding], own, preceding)),
        _chain_end(np.where(turns, own, following)),
    )
    pair = np.concatenate([outlines.inner, outlines.outer], 1)
    is_new = (pair != pair[preceding]).any(1)  # An outline passes two blocks twice as it rounds an edge.
    run = np.bincount(last, is_new, len(own))[last]
    before, after = inward[preceding[first]], inward[following[last]]
    is_step = (run <= 1) & (_dot(before, after) > 0)
    # Over uneven ground even a straight border takes steps of two, and in all three directions.
    uneven = (outlines.up[preceding[first]] != outlines.up[following[last]]).any(1)
    leaves_plane = _dot(np.cross(before, after), inward) != 0
    is_step |= (run <= 2) & uneven & (_dot(before, after) > 0)
    is_step |= (run <= 1) & leaves_plane & (_dot(before, after) >= 0)
    gentle = (_dot(inward, inward[following]) > 0) & (np.minimum(run, run[following]) <= 2)
    smooth = ~turns | is_step | is_step[following] | gentle
    ends_line = (run <= 1) & (run[following] <= 1) & smooth[preceding[first]] & smooth[last[following]]
    return (smooth | ends_line) & ~(turns & _stops_at_junction(outlines, inward, preceding))


def _stops_at_junction(outlines: Outlines, inward: np.ndarray, preceding: np.ndarray) -> np.ndarray:
    """(E,) whether a third colour begins after each edge, and the outline takes a new course there."""
    courses = []
    for edge, step in ((np.arange(len(inward)), preceding), (outlines.following, outlines.following)):
        course = inward[edge] + inward[step[edge]] + inward[step[step[edge]]] + inward[step[step[step[edge]]]]
        courses.append(course / (np.linalg.norm(course, axis=1, keepdims=True) + 1e-9))
    outer = outlines.labels[outlines.twin]
    return (outer != outer[outlines.following]) & (_dot(*courses) < JUNCTION_COSINE)


def _chain_end(step: np.ndarray) -> np.ndarray:
    """Where following `step` (E,) stands still, for chains of up to 1024 edges."""
    for _ in range(10):
        step = step[step]
    return step


def _reach(step: np.ndarray) -> np.ndarray:
    """(E,) how many edges, up to 5, the outline stays smooth for in one direction."""
    count = (step != np.arange(len(step))).astype(int)
    for _ in range(2):
        count, step = count + count[step], step[step]
    return count + 1


def _smoothed(values: np.ndarray, behind: np.ndarray, ahead: np.ndarray) -> np.ndarray:
    """Smooth `values` (E, 3) along the outlines."""
    result = np.zeros(values.shape)
    for _ in range(RESTORING_ROUNDS):
        rest = (values - result).astype(np.float32)
        for _ in range(BLUR_PASSES):
            rest = (rest.take(behind, 0) + rest.take(ahead, 0) + rest + rest) / 4
        result += rest
    return result
