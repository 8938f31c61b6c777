"""Cuts polygons into triangles. Merged block faces are often concave, where a fan would spill over."""

import numpy as np

from unvoxel.core.limits import MAX_CONCAVE_CORNERS, MAX_TRIANGLES, check_count
from unvoxel.formats.cursor import damaged


def triangulate(
    vertices: np.ndarray, corners: np.ndarray, sizes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Triangles (T, 3) as indices into `corners`, and the polygon of each (T,).

    `corners` (C,) index `vertices` (V, 3), polygon after polygon, and `sizes` (P,) count them.
    """
    if len(corners) and (corners.min() < 0 or corners.max() >= len(vertices)):
        raise damaged("a face names a vertex that is not there")
    counts = (sizes - 2).clip(0)
    check_count(counts.sum(), MAX_TRIANGLES, "triangles", "Decimate it first.")
    polygons = np.repeat(np.arange(len(sizes)), counts)
    starts, firsts = np.cumsum(sizes) - sizes, np.cumsum(counts) - counts
    second = starts[polygons] + np.arange(len(polygons)) - firsts[polygons] + 1
    triangles = np.column_stack([starts[polygons], second, second + 1])
    if counts.max(initial=0) < 2:
        return triangles, polygons

    with np.errstate(all="ignore"):  # Vertices at NaN are reported later, in words.
        a, b, c = vertices[corners[triangles.T]]
        spans = np.cross(b - a, c - a)
        normals = np.column_stack([np.bincount(polygons, part, len(sizes)) for part in spans.T])
        backward = (spans * normals[polygons]).sum(1) < -1e-6 * (normals**2).sum(1)[polygons]
        for polygon in np.unique(polygons[backward]):
            check_count(sizes[polygon], MAX_CONCAVE_CORNERS, "corners on one face", "Export it triangulated.")
            outline = vertices[corners[starts[polygon] : starts[polygon] + sizes[polygon]]]
            ears = _clip_ears(outline, normals[polygon])
            triangles[firsts[polygon] : firsts[polygon] + len(ears)] = starts[polygon] + ears
    return triangles, polygons


def _clip_ears(outline: np.ndarray, normal: np.ndarray) -> np.ndarray:
    """(N - 2, 3) indices into `outline` (N, 3), which runs anticlockwise about `normal`."""
    axis = np.abs(normal).argmax()
    points = outline[:, (axis + 1) % 3] + 1j * np.sign(normal[axis]) * outline[:, (axis + 2) % 3]
    slack = 1e-6 * np.abs(points - points[0]).max()
    left, ears = list(range(len(points))), []
    at = misses = 0
    while len(left) > 2:
        at %= len(left)
        ear = [left[at - 1], left[at], left[(at + 1) % len(left)]]
        # An outline that crosses itself may have no ear; any triangle will do then.
        if misses >= len(left) or _is_ear(points[ear], points[left], slack):
            ears.append(ear)
            del left[at]
            misses = len(left) if misses > len(left) else 0
        else:
            at, misses = at + 1, misses + 1
    return np.array(ears)


def _is_ear(corners: np.ndarray, points: np.ndarray, slack: float) -> bool:
    """Whether `corners` (3,) turn left around none of the other `points` (N,), all complex numbers."""
    sides = corners[[1, 2, 0]] - corners
    turn = (sides[0].conjugate() * sides[1]).imag
    if abs(turn) <= slack * np.abs(sides).max():
        return True
    offsets = points[:, None] - corners
    within = ((sides.conjugate() * offsets).imag >= -slack * np.abs(sides)).all(1)
    return bool(turn > 0 and not (within & (np.abs(offsets).min(1) > slack)).any())
