"""Finds the nearest spots on a surface, so that values can pass from one mesh to another of similar shape."""

from dataclasses import dataclass, replace

import numpy as np
from mathutils.bvhtree import BVHTree

from .layers import Layers


@dataclass(frozen=True)
class Spots:
    triangles: np.ndarray  # (N,)
    places: np.ndarray  # (N, 3)


class Surface:
    def __init__(self, vertices: np.ndarray, triangles: np.ndarray) -> None:
        self.triangles, self.corners = triangles, vertices[triangles].astype(float)  # (T, 3), (T, 3, 3)
        # The tree works in single precision, with tolerances that suit a size near 1.
        self.centre, self.size = vertices.mean(0), float(np.ptp(vertices, axis=0).max()) or 1.0
        self.tree = BVHTree.FromPolygons(
            ((vertices - self.centre) / self.size).tolist(), triangles.tolist(), all_triangles=True
        )

    def nearest(self, points: np.ndarray) -> Spots:
        hits = list(map(self.tree.find_nearest, ((points - self.centre) / self.size).tolist()))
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

    def layers_at(self, points: np.ndarray, layers: Layers) -> Layers:
        """Those of its vertices, at the spots nearest to `points` (N, 3)."""
        spots = self.nearest(points)
        return {
            name: replace(each, values=self.blend(each.values[self.triangles], spots))
            for name, each in layers.items()
        }


def limb_layers(
    vertices: np.ndarray,
    faces: np.ndarray,
    layers: Layers,
    points: np.ndarray,
    limbs: tuple[np.ndarray, np.ndarray] | None,
) -> Layers:
    """A mesh's layers at `points` (N, 3), each from its own limb. `limbs` are the faces' and the points'."""
    of_faces, of_points = limbs or (np.zeros(len(faces)), np.zeros(len(points)))
    found = {name: np.empty((len(points), each.values.shape[1])) for name, each in layers.items()}
    for limb in np.unique(of_points):
        own = of_points == limb
        for name, each in Surface(vertices, faces[of_faces == limb]).layers_at(points[own], layers).items():
            found[name][own] = each.values
    return {name: replace(each, values=found[name]) for name, each in layers.items()}


def moved(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(N, 3) through a (4, 4) matrix."""
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def some(points: np.ndarray, most: int) -> np.ndarray:
    """At most so many, evenly through the array."""
    return points[np.linspace(0, len(points) - 1, min(most, len(points))).astype(int)]
