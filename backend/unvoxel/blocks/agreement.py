"""The size and the place of the blocks that most of a mesh's faces agree on."""

from typing import NamedTuple

import numpy as np

from unvoxel.blocks.find_lattice import MANY_FACES, LatticePose, Survey, boxes_of, extent_of, is_picture
from unvoxel.blocks.source import SourceMesh

TOLERANCE = 0.03  # In blocks. Artists part faces by less only so that they do not flicker.
_VOTERS = 1024  # Faces.
_FEWEST_SQUARES = 100  # Triangles, before equal squares are taken for the sides of blocks.
_MAJORITY = 0.55
_HALVING = 0.15  # Blocks half as large must suit this much more of the faces.
_LONGEST = 1024  # Blocks along a model. Small enough blocks would fit anything.
_PHASES = 64


class Step(NamedTuple):
    sides: np.ndarray  # (3,) of a block, along the survey's axes
    is_certain: bool  # Whether the mesh shows single blocks, as faces or as pixels.
    has_pixels: bool  # Whether pixels stand for blocks.


def agreed_step(mesh: SourceMesh, survey: Survey, block_size: float | None) -> Step | None:
    """None if the faces have no common measure, or do not have `block_size` as one."""
    faces = np.flatnonzero(survey.alignment.face_axes >= 0)
    faces = faces[:: len(faces) // _VOTERS | 1]
    low, high = boxes_of(survey.triangles[faces])
    across = survey.alignment.face_axes[faces, None] != np.arange(3)
    widths, weights = (high - low) * across, survey.alignment.areas[faces, None] * across  # (N, 3)
    if block_size is not None:
        fits = len(faces) and _shares(widths, weights, np.array([block_size]))[0] > _MAJORITY
        return Step(np.full(3, block_size), True, False) if fits else None
    longest, pixels = extent_of(survey.triangles).max(), survey.typical_texels
    square = _common_square(widths if mesh.uvs is None else _repeats(widths, mesh.uvs[faces]), weights)
    side = square or _common_measure(widths, weights, longest)
    is_shown = square or len(faces) >= MANY_FACES
    if side and (pixels is None or (is_shown and is_picture(side, longest / side, len(faces), pixels))):
        return Step(np.full(3, side), bool(square), False)
    if pixels is None:
        return None
    if side and survey.texels is None and side > 0.45 * pixels.min():  # Textures stretched over boxes.
        return Step(np.full(3, side / max(np.rint(side / np.median(pixels)), 1)), False, True)
    return Step(pixels, True, True)


def _repeats(widths: np.ndarray, uvs: np.ndarray) -> np.ndarray:
    """`widths` (N, 3), or those of one copy of the texture, where faces were merged and it repeats."""
    low, high = boxes_of(uvs)
    counts = np.sort(high - low, 1)
    is_tiled = (off_whole(counts) < 0.01).all(1) & (counts[:, 0] > 0.5)
    return widths / np.where(
        is_tiled[:, None], np.where(widths < widths.max(1)[:, None], *counts.T[..., None]), 1
    )


def _commonest(widths: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Up to six of `widths` (N, 3). Long faces would outvote the small ones, which show a block best."""
    used = widths > 0
    bins = np.unique(np.rint(np.log(widths[used]) / 0.02), return_inverse=True)[1]
    votes = np.bincount(bins, np.sqrt(weights[used]))
    return (np.bincount(bins, widths[used]) / np.bincount(bins))[np.argsort(-votes)[:6]]


def _common_square(widths: np.ndarray, weights: np.ndarray) -> float | None:
    """The side of the square that most faces are, if walls and floors both have it."""
    for side in _commonest(widths, weights)[:3]:
        single = np.abs(widths / side - 1) < TOLERANCE
        squares = single.sum(1) == 2
        held, total = weights[squares].sum(0), weights.sum(0)
        if (
            squares.sum() >= _FEWEST_SQUARES
            and held.sum() > _MAJORITY * total.sum()
            and (4 * held > total).all()
        ):
            return float(widths[single].mean())
    return None


def _common_measure(widths: np.ndarray, weights: np.ndarray, longest: float) -> float | None:
    """The largest side that nearly all `widths` (N, 3) are multiples of, in a model so long."""
    sides = (_commonest(widths, weights)[:, None] / [1, 2, 3, 4]).ravel()
    shares = _shares(widths, weights, sides) * (sides > longest / _LONGEST)
    if shares.max(initial=0) < _MAJORITY:
        return None
    halving = _HALVING * min(len(widths) / MANY_FACES, 1)  # Among a few boxes, none is the odd one.
    side = sides[np.where(shares < _MAJORITY, -np.inf, shares + halving * np.log2(sides)).argmax()]
    counts = np.rint(widths / side) * (off_whole(widths / side) < TOLERANCE)
    return float((widths * counts).sum() / (counts**2).sum())


def _shares(widths: np.ndarray, weights: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """(S,) for each of `sides`, how much of `widths` (N, 3) is a multiple of it, along the worst axis."""
    counts = (widths / sides[:, None, None]).astype(np.float32)
    weights = np.sqrt(weights)
    misfits = np.einsum("snk,nk->sk", (off_whole(counts) > TOLERANCE) | (counts < 0.5), weights)
    return 1 - (misfits / weights.sum(0).clip(1e-300)).max(1)


def off_whole(values: np.ndarray) -> np.ndarray:
    return np.abs(values - np.rint(values))


def agreed_pose(survey: Survey, sides: np.ndarray) -> LatticePose:
    """The lattice of blocks with these `sides` (3,) on which the most faces begin."""
    aligned = survey.alignment.face_axes >= 0
    low, high = (ends / sides for ends in boxes_of(survey.triangles))
    start = np.zeros(3)
    for axis, widths in enumerate((high - low).T):
        # A lake is large but has no height, so the walls say where the levels are.
        is_whole = aligned & (widths > 0.5) & (off_whole(widths) < TOLERANCE)
        weights = survey.alignment.areas * np.where(is_whole, 1, 1e-6)
        phases = np.rint(low[:, axis] * _PHASES).astype(np.int64) % _PHASES
        votes = np.bincount(phases, weights, _PHASES)
        best = (np.roll(votes, -1) + 1.5 * votes + np.roll(votes, 1)).argmax()
        offsets = (low[:, axis] - best / _PHASES + 0.5) % 1 - 0.5
        near = np.abs(offsets) < TOLERANCE
        start[axis] = np.rint(low[:, axis].min()) + best / _PHASES + np.median(offsets[near])
    return LatticePose(survey.alignment.axes, start * sides, sides)
