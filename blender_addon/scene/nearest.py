"""Finds the nearest spots on a surface, so that values can pass from one mesh to another of similar shape."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from mathutils.bvhtree import BVHTree

from .layers import Layers

Limbs = tuple[np.ndarray, np.ndarray] | None  # The limb of each of a surface's triangles, and of each point.


@dataclass(frozen=True)
class Spots:
    triangles: np.ndarray  # (N,)
    places: np.ndarray  # (N, 3)


class Surface:
    def __init__(self, vertices: np.ndarray, triangles: np.ndarray) -> None:
        self.triangles, self.corners = triangles, vertices[triangles].astype(float)  # (T, 3), (T, 3, 3)
        self.centre, self.size = vertices.mean(0), float(np.ptp(vertices, axis=0).max()) or 1.0
        # A tree works in single precision, with tolerances that suit a size near 1.
        self._vertices = ((vertices - self.centre) / self.size).tolist()

    def nearest(self, points: np.ndarray, limbs: Limbs = None) -> Spots:
        """With `limbs`, each point finds a spot on its own."""
        if limbs is None or not limbs[0].any():
            return self._found(self._tree, points)
        spots = Spots(np.empty(len(points), int), np.empty((len(points), 3)))
        for limb in np.unique(limbs[1]):
            faces, own = np.flatnonzero(limbs[0] == limb), limbs[1] == limb
            found = self._found(self._tree_of(self.triangles[faces]), points[own])
            spots.triangles[own], spots.places[own] = faces[found.triangles], found.places
        return spots

    @cached_property
    def _tree(self) -> BVHTree:
        return self._tree_of(self.triangles)

    def _tree_of(self, triangles: np.ndarray) -> BVHTree:
        return BVHTree.FromPolygons(self._vertices, triangles.tolist(), all_triangles=True)

    def _found(self, tree: BVHTree, points: np.ndarray) -> Spots:
        hits = list(map(tree.find_nearest, ((points - self.centre) / self.size).tolist()))
        places = np.array([hit[0][:] for hit in hits]) * self.size + self.centre
        return Spots(np.array([hit[2] for hit in hits]), places)

    def blend(self, values: np.ndarray, spots: Spots) -> np.ndarray:
        """(N, K) at the spots, from `values` (T, 3, K) at the corners. Past a triangle, its slope goes on."""
        corners = self.corners[spots.triangles]
        sides = corners[:, 1:] - corners[:, :1]  # (N, 2, 3)
        normals = np.cross(sides[:, 0], sides[:, 1])
        squared = np.maximum((normals**2).sum(1), np.finfo(float).tiny)[:, None]
        across = np.stack([np.cross(sides[:, 1], normals), np.cross(normals, sides[:, 0])], 1)
        shares = np.einsum("nsd,nd->ns", across, spots.places - corners[:, 0]) / squared
        own = values[spots.triangles]
        blended = own[:, 0] + np.einsum("ns,nsk->nk", shares, own[:, 1:] - own[:, :1])
        return blended.clip(values.min((0, 1)), values.max((0, 1)))

    def layers_at(self, points: np.ndarray, layers: Layers, limbs: Limbs = None) -> Layers:
        """Those of its vertices, at the spots nearest to `points` (N, 3)."""
        spots = self.nearest(points, limbs)
        return {
            name: replace(each, values=self.blend(each.values[self.triangles], spots))
            for name, each in layers.items()
        }


def moved(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(N, 3) through a (4, 4) matrix."""
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def some(points: np.ndarray, most: int) -> np.ndarray:
    """At most so many, evenly through the array."""
    return points[np.linspace(0, len(points) - 1, min(most, len(points))).astype(int)]
