"""Lays new quads on the old mesh, with their edges on its borders and sharp edges. A quad is about 1 wide.

A *patch* is a piece of the old mesh that no border of colour, material or UVs and no sharp edge crosses.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from mathutils.kdtree import KDTree

from ..scene.nearest import Spots, Surface

SHARP_COSINE = np.cos(np.radians(25))  # Flatter edges are split for shading only, and not worth following.
BENT_COSINE = np.cos(np.radians(35))
PULL, CREASE_PULL = 0.9, 0.4  # How far a vertex goes to a border, and to a crease within a patch.
ON_LINE = 0.2
INSETS = (0.0, 0.03, 0.2, 0.5, 1.0)  # Shares of the way from a corner to its quad's middle.


class Lines:
    """Finds the nearest of some points that lie close together along (N, 2, 3) segments."""

    def __init__(self, segments: np.ndarray) -> None:
        along = segments[:, 1] - segments[:, 0]
        counts = (8 * np.linalg.norm(along, axis=1)).astype(int) + 1
        owners = np.arange(len(counts)).repeat(counts)
        shares = (np.arange(len(owners)) - (counts.cumsum() - counts)[owners]) / counts[owners]
        far = np.full((1, 3), 1e9)  # So that there always is one.
        self.tree = _tree_of(np.vstack([segments[owners, 0] + shares[:, None] * along[owners], far]))

    def nearest(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(N, 3) places and (N,) distances."""
        places = np.array([self.tree.find(point)[0][:] for point in points.tolist()]).reshape(-1, 3)
        return places, np.linalg.norm(places - points, axis=1)


@dataclass(frozen=True)
class Old:
    """A closed mesh of triangles."""

    vertices: np.ndarray  # (V, 3)
    triangles: np.ndarray  # (T, 3)
    looks: np.ndarray  # (T, 3, K) everything that the corners show
    sharp_edges: np.ndarray  # (E, 2) vertices

    @cached_property
    def surface(self) -> Surface:
        return Surface(self.vertices, self.triangles)

    @cached_property
    def twins(self) -> np.ndarray:
        return _twin_sides(self.triangles)

    @cached_property
    def is_sharp(self) -> np.ndarray:
        """(3T,) bool."""
        normals = unit_normals(self.vertices[self.triangles])
        bent = (normals.repeat(3, 0) * normals[self.twins // 3]).sum(1) < SHARP_COSINE
        return bent & np.isin(
            _keys(*np.sort(sides_of(self.triangles)).T), _keys(*np.sort(self.sharp_edges).T)
        )

    @cached_property
    def patches(self) -> np.ndarray:
        """(T,) a number for each."""
        at_starts, at_ends = (
            each.reshape(len(self.twins), -1) for each in (self.looks, np.roll(self.looks, -1, 1))
        )
        jumps = abs(at_starts - at_ends[self.twins]).max(1) > 1e-5
        joined = np.flatnonzero(~(jumps | jumps[self.twins] | self.is_sharp))
        patches, one, other = np.arange(len(self.triangles)), joined // 3, self.twins[joined] // 3
        while (patches[one] != patches[other]).any():
            np.minimum.at(patches, patches[one], patches[other])
            while (patches != patches[patches]).any():
                patches = patches[patches]
        return patches

    @cached_property
    def creases(self) -> Lines:
        return Lines(self.vertices[sides_of(self.triangles)[self.is_sharp]])

    def borders(self) -> tuple[Lines, np.ndarray]:
        """Between patches, and (N, 3) their corners."""
        sides = sides_of(self.triangles)[self.patches.repeat(3) != self.patches[self.twins // 3]]
        along = np.diff(self.vertices[sides], axis=1)[:, 0]
        onward = np.zeros_like(self.vertices)
        np.add.at(onward, sides[:, 0], along / np.linalg.norm(along, axis=1, keepdims=True).clip(1e-9))
        is_corner = (np.linalg.norm(onward, axis=1) > 1) | (
            np.bincount(sides[:, 0], minlength=len(onward)) > 2
        )
        return Lines(self.vertices[sides]), self.vertices[is_corner]


def fitted(old: Old, points: np.ndarray, quads: np.ndarray, twins: np.ndarray | None) -> np.ndarray:
    """New (V, 3) places for the `points` of (Q, 4) `quads`. Their `twins` (V,) across x = 0 stay twins."""
    start = _mirrored(points, old.surface.nearest(points).places, twins)
    places, gaps = old.creases.nearest(start)
    goals = np.where(gaps[:, None] < CREASE_PULL, places, start)
    patches = old.patches[old.surface.nearest(start[quads].mean(1)).triangles]
    between = sides_of(quads)[patches.repeat(4) != patches[_twin_sides(quads) // 4]]
    if len(between):
        _onto_borders(old, start, between, goals)
    return _unspoilt(start, _mirrored(start, goals, twins), quads, twins)


def _onto_borders(old: Old, start: np.ndarray, between: np.ndarray, goals: np.ndarray) -> None:
    """Set the `goals` of the vertices on the (N, 2) sides `between` patches."""
    borders, corners = old.borders()
    chosen, counts = np.unique(between[:, 0], return_counts=True)
    places, gaps = borders.nearest(start[chosen])
    goals[chosen[gaps < PULL]] = places[gaps < PULL]
    slides, tree = (gaps < PULL) & (counts == 2), _tree_of(start[chosen])
    for corner in corners:
        _, nearest, gap = tree.find(corner)
        if gap < PULL:
            goals[chosen[nearest]], slides[nearest] = corner, False
    for _ in range(3):  # Where the sides zigzag, both ends of one come to the same place. So spread them out.
        sums = 2 * goals
        np.add.at(sums, between[:, 0], goals[between[:, 1]])
        goals[chosen[slides]] = borders.nearest(sums[chosen[slides]] / 4)[0]


def _mirrored(start: np.ndarray, goals: np.ndarray, twins: np.ndarray | None) -> np.ndarray:
    """Of two twins, the one that goes further leads."""
    if twins is None:
        return goals
    ways = np.linalg.norm(goals - start, axis=1) + 1e-6 * np.sign(start[:, 0])
    goals = np.where((ways < ways[twins])[:, None], goals[twins] * (-1, 1, 1), goals)
    goals[twins == np.arange(len(twins)), 0] = 0
    return goals


def _unspoilt(
    start: np.ndarray, goals: np.ndarray, quads: np.ndarray, twins: np.ndarray | None
) -> np.ndarray:
    """Vertices hold back where a quad would turn over or lose a side."""
    shares, facing = np.ones((len(start), 1)), unit_normals(start[quads])
    for share in (0.7, 0.4, 0, 0, 0):
        corners = (start + shares * (goals - start))[quads]
        shortest = np.linalg.norm(corners - np.roll(corners, 1, 1), axis=2).min(1)
        spoilt = quads[(shortest < 0.1) | ((unit_normals(corners) * facing).sum(1) < 0.3)]
        shares[spoilt] = shares[spoilt if twins is None else twins[spoilt]] = share
    return start + shares * (goals - start)


def corner_spots(old: Old, corners: np.ndarray, middles: Spots) -> Spots:
    """For (Q, 4, 3) corners: as near to each as can be, within the patch at its quad's middle."""
    spots = Spots(middles.triangles.repeat(4), middles.places.repeat(4, 0))
    corners, waiting = corners.reshape(-1, 3), np.arange(len(spots.triangles))
    for inset in INSETS:
        found = old.surface.nearest(corners[waiting] + inset * (spots.places[waiting] - corners[waiting]))
        own = old.patches[found.triangles] == old.patches[spots.triangles[waiting]]
        spots.triangles[waiting[own]], spots.places[waiting[own]] = found.triangles[own], found.places[own]
        if not len(waiting := waiting[~own]):
            break
    return spots


def sharp_sides(old: Old, points: np.ndarray, quads: np.ndarray) -> np.ndarray:
    """(N, 2) the sides that lie on a crease, or that bend in its place close by."""
    sides, normals = sides_of(quads), unit_normals(points[quads])
    bent = (normals.repeat(4, 0) * normals[_twin_sides(quads) // 4]).sum(1) < BENT_COSINE
    reach = np.where(bent, PULL, ON_LINE)
    near = (sides[:, 0] < sides[:, 1]) & (old.creases.nearest(points)[1][sides].max(1) < reach)
    return sides[near][old.creases.nearest(points[sides[near]].mean(1))[1] < reach[near]]


def twins_of(points: np.ndarray) -> np.ndarray | None:
    """(V,) each one's mirror image across x = 0, if all have one."""
    _, twins, gaps = zip(*map(_tree_of(points).find, (points * (-1, 1, 1)).tolist()), strict=True)
    return np.array(twins) if max(gaps) < 0.01 else None


def sides_of(faces: np.ndarray) -> np.ndarray:
    """(F K, 2) for (F, K) faces."""
    return np.stack([faces, np.roll(faces, -1, 1)], 2).reshape(-1, 2)


def area_vectors(corners: np.ndarray) -> np.ndarray:
    """(F, 3) for (F, 3, 3) triangles or (F, 4, 3) quads."""
    return np.cross(corners[:, 2] - corners[:, 0], corners[:, -1] - corners[:, 1]) / 2


def unit_normals(corners: np.ndarray) -> np.ndarray:
    normals = area_vectors(corners)
    return normals / np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-20)


def _tree_of(points: np.ndarray) -> KDTree:
    tree = KDTree(len(points))
    for index, point in enumerate(points.tolist()):
        tree.insert(point, index)
    tree.balance()
    return tree


def _twin_sides(faces: np.ndarray) -> np.ndarray:
    """For each of the faces' sides, the one that runs back along it, or -1."""
    starts, ends = sides_of(faces).T
    own, back = _keys(starts, ends), _keys(ends, starts)
    order = own.argsort()
    found = order[np.searchsorted(own[order], back).clip(max=len(own) - 1)]
    return np.where((own[found] == back) & (found[found] == np.arange(len(own))), found, -1)


def _keys(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    return starts.astype(np.int64) << 32 | ends
