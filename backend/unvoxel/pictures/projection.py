"""Projecting a picture onto a mesh: where each point lies in it, whether it shows there, and its colour."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from unvoxel.core.depth_buffer import depth_range
from unvoxel.core.grids import overlap
from unvoxel.core.kernels import inline, kernel
from unvoxel.core.mesh import Surface
from unvoxel.core.vectors import Vector, add, dot, row, scaled, set_row, sub, unit

_NEAREST = 0.05  # Of the distance to the object. A point behind the eye is taken to be this near.


class Seen(NamedTuple):
    """N points of a mesh, as a camera sees them."""

    places: np.ndarray  # (N, 2) rows and columns, from 0 to 1 across the picture
    facing: np.ndarray  # (N,) the cosine between each normal and the way to the camera
    hidden: np.ndarray  # (2, N) the depth of mesh in front of each point, and behind it


@dataclass(frozen=True)
class Projection:
    """A mesh as a picture's camera sees it."""

    camera: np.ndarray  # (4, 4) projective, from the mesh to a place and a depth
    depths: np.ndarray  # (A, B, 3) the mesh's nearest and farthest, or infinities; and 0, to make a picture
    outline_iou: float

    @classmethod
    def of(cls, surface: Surface, camera: np.ndarray, mask: np.ndarray) -> "Projection":
        """`mask` (A, B) is the picture's outline."""
        points = surface.vertices @ camera[:, :3].T + camera[:, 3]
        pixels = points[:, :3] / points[:, 3:].clip(_NEAREST) * (*mask.shape, 1)
        nearest, farthest = depth_range(pixels, surface.faces, max(mask.shape))[
            :, : len(mask), : mask.shape[1]
        ]
        return cls(
            camera,
            np.dstack([nearest, farthest, np.zeros_like(nearest)]),
            overlap(np.isfinite(nearest), mask),
        )

    def see(self, points: np.ndarray, normals: np.ndarray, lift: float = 0.0) -> Seen:
        """(N, 3) points with unit normals. What hides a point is looked for this `lift` off the surface."""
        seen = Seen(np.empty((len(points), 2)), np.empty(len(points)), np.empty((2, len(points))))
        _see(
            self.camera, np.linalg.solve(self.camera, (0, 0, -1, 0)), self.depths, points, normals, lift, seen
        )
        return seen


@kernel
def lay(picture: np.ndarray, places: np.ndarray, shares: np.ndarray, colours: np.ndarray) -> None:
    """Mix (N,) `shares` of an (A, B, 3) picture, at (N, 2) `places`, into (N, 3) `colours`."""
    for n in range(len(places)):
        if shares[n] > 0:
            step = sub(_between_pixels(picture, places[n, 0], places[n, 1]), row(colours, n))
            set_row(colours, n, add(row(colours, n), scaled(step, shares[n])))


@kernel
def _see(
    camera: np.ndarray,
    eye: np.ndarray,
    depths: np.ndarray,
    points: np.ndarray,
    normals: np.ndarray,
    lift: float,
    seen: Seen,
) -> None:
    """`eye` (4,) is homogeneous, so that an orthographic camera's can be a direction."""
    for n in range(len(points)):
        point, normal = row(points, n), row(normals, n)
        seen.places[n, 0], seen.places[n, 1], _ = _projected(camera, point)
        seen.facing[n] = dot(normal, unit(sub((eye[0], eye[1], eye[2]), scaled(point, eye[3]))))
        u, v, depth = _projected(camera, add(point, scaled(normal, lift)))
        nearest = farthest = depth
        if not lift:  # On a slope, the depth at its pixel's centre would hide the point.
            nearest, farthest, _ = _between_pixels(depths, u, v)
        elif 0 <= u < 1 and 0 <= v < 1:
            nearest, farthest, _ = row(depths[int(u * depths.shape[0])], int(v * depths.shape[1]))
        seen.hidden[0, n], seen.hidden[1, n] = depth - nearest, farthest - depth


@inline
def _between_pixels(picture: np.ndarray, u: float, v: float) -> Vector:
    rows, columns = picture.shape[0], picture.shape[1]
    u, v = min(max(u * rows - 0.5, 0.0), rows - 1.0), min(max(v * columns - 0.5, 0.0), columns - 1.0)
    total = (0.0, 0.0, 0.0)
    for i in range(int(u), min(int(u) + 2, rows)):
        for j in range(int(v), min(int(v) + 2, columns)):
            total = add(total, scaled(row(picture[i], j), (1 - abs(u - i)) * (1 - abs(v - j))))
    return total


@inline
def _projected(camera: np.ndarray, point: Vector) -> Vector:
    place = dot(row(camera, 0), point), dot(row(camera, 1), point), dot(row(camera, 2), point)
    distance = max(dot(row(camera, 3), point) + camera[3, 3], _NEAREST)
    return scaled(add(place, (camera[0, 3], camera[1, 3], camera[2, 3])), 1 / distance)
