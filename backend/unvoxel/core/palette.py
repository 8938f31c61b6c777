"""Palettes, and turning colours into their labels."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from unvoxel.core.colour import GREY, perceived
from unvoxel.core.limits import MAX_COLOURS


@dataclass(frozen=True)
class Material:
    """How a palette entry reflects light, in the terms of glTF and Blender's Principled BSDF."""

    metallic: float = 0.0
    roughness: float = 0.6
    emission: float = 0.0  # Strength of light given off, in the entry's own colour.
    transmission: float = 0.0
    ior: float = 1.5


HAZY = 0.8  # A blended surface with no more alpha than this is glass.


def blended(material: Material, alpha: float) -> Material:
    """The material at this `alpha`: glass that neither blurs nor bends what lies behind it."""
    if not 0 <= alpha <= min(HAZY, 1 - material.transmission):
        return material
    return replace(
        material, transmission=round(1 - alpha, 2), roughness=min(material.roughness, 0.05), ior=1.05
    )


@dataclass(frozen=True)
class Palette:
    """What each label looks like. Row 0 stands for empty and is never shown."""

    colours: np.ndarray  # (P, 3) uint8, sRGB
    materials: dict[int, Material] = field(default_factory=dict)  # By label; the others are Material().


GREY_PALETTE = Palette(np.array([(0, 0, 0), GREY], np.uint8))

# A reduced palette stops growing once colours are about this near their entry, in `perceived` units.
_CLOSE_ENOUGH = 0.035
_MOST_REDUCED = 256
_SAMPLES = 20_000


def label_colours(
    colours: np.ndarray,
    kinds: np.ndarray | None = None,
    materials: Sequence[Material] = (),
    most: int = MAX_COLOURS,
) -> tuple[np.ndarray, Palette]:
    """Labels (N,) uint16 and their palette, for sRGB `colours` (N, 3) uint8.

    `kinds` (N,) index `materials`. Colours are kept exactly unless there are more than `most`.
    """
    distinct = {material: i for i, material in enumerate(dict.fromkeys([Material(), *materials]))}
    keys = colours[:, 0].astype(np.int64) << 16 | colours[:, 1].astype(np.int64) << 8 | colours[:, 2]
    if kinds is not None and len(distinct) > 1:
        keys |= np.array([distinct[material] for material in materials], np.int64)[kinds] << 24
    keys, rows, counts = np.unique(keys, return_inverse=True, return_counts=True)
    if len(keys) > most:
        keys, merged = np.unique(_reduce(keys, counts, min(most, _MOST_REDUCED)), return_inverse=True)
        rows = merged[rows]
    by_kind = list(distinct)
    special = {int(row) + 1: by_kind[keys[row] >> 24] for row in np.flatnonzero(keys >> 24)}
    return rows.astype(np.uint16) + np.uint16(1), Palette(_unpack(np.append(0, keys)), special)


def _unpack(keys: np.ndarray) -> np.ndarray:
    return (keys[:, None] >> [16, 8, 0] & 255).astype(np.uint8)


def _reduce(keys: np.ndarray, counts: np.ndarray, most: int) -> np.ndarray:
    """For each key, the one of at most `most` keys that stands for it."""
    from scipy.spatial import KDTree

    # A fourth coordinate keeps different materials apart.
    points = np.column_stack([perceived(_unpack(keys)), keys >> 24])  # (N, 4)
    # The square root lets a small patch of its own colour, such as an eye, hold against a large one.
    weights = np.sqrt(counts)
    groups = [np.arange(0, len(keys), 1 + len(keys) // _SAMPLES)]
    errors = [_error(points[groups[0]], weights[groups[0]])]
    while len(groups) < most and max(errors) > 0:
        worst = int(np.argmax(errors))
        group = groups.pop(worst)
        del errors[worst]
        side = _halve(points[group], weights[group])
        for half in (group[side], group[~side]):
            groups.append(half)
            errors.append(_error(points[half], weights[half]))
    means = [np.average(points[group], 0, weights[group]) for group in groups]
    chosen = np.unique(KDTree(points).query(means)[1])
    return keys[chosen[KDTree(points[chosen]).query(points)[1]]]


def _error(points: np.ndarray, weights: np.ndarray) -> float:
    """How much a group would gain from being split; 0 once it is close enough."""
    distances = np.linalg.norm(points - np.average(points, 0, weights), axis=1)
    if np.average(distances, weights=weights) < _CLOSE_ENOUGH and distances.max() < 4 * _CLOSE_ENOUGH:
        return 0.0
    return float(weights @ distances**3)


def _halve(points: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(N,) bool, two-means started from the mean and the point farthest from it."""
    first = np.average(points, 0, weights)
    second = points[np.linalg.norm(points - first, axis=1).argmax()]
    for _ in range(8):
        side = (points - (first + second) / 2) @ (second - first) > 0
        first, second = (np.average(points[half], 0, weights[half]) for half in (~side, side))
    return side
