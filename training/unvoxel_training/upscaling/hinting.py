"""Moving a mesh's parts onto whole blocks, as a font is hinted, and as an artist would build it."""

import numpy as np

from unvoxel.core.graphs import linked

_MOST_KNOTS = 14  # Flat faces that are snapped along each axis of a part.
_SMALLEST_FLAT = 1.5  # In block faces.


def hinted(vertices: np.ndarray, faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(F, 3, 3) triangles with each part's ends and flat faces on the lattice, and (F,) which to keep.

    A builder gives every part a whole number of blocks, at least one, and leaves out what is too small.
    """
    triangles, kept = vertices[faces], np.zeros(len(faces), bool)
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    areas = np.linalg.norm(normals, axis=1) / 2 + 1e-12
    normals /= 2 * areas[:, None]
    for own in _parts(vertices, faces):
        points = triangles[own]
        low, high = points.min((0, 1)), points.max((0, 1))
        thin, middle, long = np.sort(high - low)
        if long < 0.6 or middle < 0.22 or (thin < 0.02 and middle < 3):
            continue
        for axis in range(3):
            flat = own[abs(normals[own, axis]) > 0.995]
            places, facing = triangles[flat, :, axis].mean(1), np.sign(normals[flat, axis])
            knots = _knots(places, areas[flat], facing, low[axis], high[axis])
            points[..., axis] = np.interp(points[..., axis], *knots)
        triangles[own], kept[own] = points, True
    return triangles, kept


def _parts(vertices: np.ndarray, faces: np.ndarray) -> list[np.ndarray]:
    """The faces of each connected part."""
    corners = np.unique(vertices.round(5), axis=0, return_inverse=True)[1].ravel()[faces]
    numbers = linked(len(vertices), corners.ravel(), np.roll(corners, 1, 1).ravel())[corners[:, 0]]
    order = np.argsort(numbers, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1)


def _knots(
    places: np.ndarray, areas: np.ndarray, facing: np.ndarray, low: float, high: float
) -> tuple[np.ndarray, np.ndarray]:
    """A rising map along one axis that takes the ends and the largest flat faces to whole numbers."""
    length = max(round(high - low), 1)
    start = round((low + high - length) / 2) if length <= 2 else round(low)
    end = start + length if length <= 2 else max(round(high), start + 1)
    knots = [(low, start, -1), (max(high, low + 1e-6), end, 1)]  # Each from, to, and which way it faces
    planes, numbers = np.unique(2 * np.round(places * 20) + (facing > 0), return_inverse=True)
    totals, moments = np.bincount(numbers, areas), np.bincount(numbers, areas * places)
    for plane in np.argsort(-totals)[: min(_MOST_KNOTS, np.count_nonzero(totals >= _SMALLEST_FLAT))]:
        place, side = moments[plane] / totals[plane], 1 if planes[plane] % 2 else -1
        at = sum(knot[0] < place for knot in knots)
        if at in (0, len(knots)) or min(place - knots[at - 1][0], knots[at][0] - place) < 0.03:
            continue
        before, after = knots[at - 1], knots[at]
        # A plate, between a face that looks down and one that looks up, keeps a block's thickness.
        least, most = before[1] + (before[2] < 0 < side), after[1] - (side < 0 < after[2])
        if least <= most:
            knots.insert(at, (place, min(max(round(place), least), most), side))
    old, new, _ = np.array(knots, float).T
    return old, new + np.arange(len(new)) * 1e-4
