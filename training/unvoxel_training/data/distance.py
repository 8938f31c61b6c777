"""Signed distances to meshes that may leak, overlap themselves or have no thickness.

As in Smith et al., all that can be seen along an axis from outside is empty, and the rest is solid. Where a
mesh is wound consistently, hidden hollows are found too: rays reach them by leaving each part they enter.
"""

from dataclasses import dataclass

import numpy as np

from unvoxel.core.kernels import compiled, compiled_loosely, helper
from unvoxel.core.mesh import scaled_normals
from unvoxel.core.vectors import Vector, cross, dot, length, row, scaled, sub
from unvoxel_training.data.rays import ray_hits

_SEEN = 8  # Added to a sample's votes when a ray from it leaves the grid.
_VOTES_NEEDED = 5  # Of six rays, so that one through a leak does no harm.


@dataclass(frozen=True)
class Distances:
    values: np.ndarray  # (X, Y, Z) float32, positive inside
    nearest: np.ndarray  # (X, Y, Z) int32: which of S points of the surface is nearest, or -1 if none is near
    faces: np.ndarray  # (S + 1,) each point's face
    thickness: np.ndarray  # (S + 1,) of each point's part, in voxels; 1 if it is any thicker


def signed_distances(
    vertices: np.ndarray, faces: np.ndarray, shape: tuple[int, ...], reach: float
) -> Distances:
    """From voxel centres to a mesh given in voxels, cut off at `reach`."""
    normals = scaled_normals(vertices, faces)
    votes = np.zeros(shape, np.uint8)
    all_hits, fronts = [], []
    for axis in range(3):
        u, v = (other for other in range(3) if other != axis)
        rays, depths, hit_faces = hits = ray_hits(vertices[:, [u, v, axis]], faces, shape[u], shape[v])
        entering = normals[hit_faces, axis] < 0
        _vote(np.moveaxis(votes, axis, 2), rays, depths, entering)
        fronts.append(entering[np.diff(rays, prepend=-1) > 0])
        all_hits.append(hits)
    well_wound = np.concatenate([*fronts, [False]]).mean() > 0.9
    outside = votes >= (_VOTES_NEEDED if well_wound else _SEEN)

    points, seed_faces, thickness = _outer_hits(all_hits, outside)
    nearest = _nearest_seeds(points, np.array(shape), reach + 1)
    distances = _distances(nearest, points, seed_faces, vertices[faces.ravel()], reach)
    signed = np.where(outside, -distances, distances)
    return Distances(signed, nearest, np.append(seed_faces, 0), np.append(thickness, 1))


def _outer_hits(all_hits: list[tuple[np.ndarray, ...]], outside: np.ndarray) -> list[np.ndarray]:
    """The hits next to an outside sample: (S, 3) points, (S,) faces, and (S,) thicknesses up to 1."""
    found = []
    for axis, (rays, depths, faces) in enumerate(all_hits):
        lines = np.moveaxis(outside, axis, 2)
        u, v = np.divmod(rays, lines.shape[1])
        before = np.floor(depths - 0.5).astype(int)
        gap = rays * lines.shape[2] + before
        open_before, open_after = lines[u, v, before], lines[u, v, before + 1]
        outer = open_before & (np.diff(gap, prepend=-1) > 0) | open_after & (np.diff(gap, append=-1) != 0)
        points = np.insert(np.stack([u, v], 1) + 0.5, axis, depths, 1)
        spans = depths[np.searchsorted(gap, gap, "right") - 1] - depths[np.searchsorted(gap, gap)]
        found.append((points[outer], faces[outer], np.where(open_before & open_after, spans, 1)[outer]))
    return [np.concatenate(parts) for parts in zip(*found, strict=True)]


@compiled
def _vote(votes: np.ndarray, rays: np.ndarray, depths: np.ndarray, entering: np.ndarray) -> None:
    """Count, for the samples of each ray, the ends from which it has left every part that it entered."""
    end = 0
    for u, v in np.ndindex(votes.shape[:2]):
        first = hit = end
        before = after = 0  # How many parts enclose the sample, as counted from either end.
        while end < len(rays) and rays[end] == u * votes.shape[1] + v:
            after -= 1 if entering[end] else -1
            end += 1
        for w in range(votes.shape[2]):
            while hit < end and depths[hit] < w + 0.5:
                step = 1 if entering[hit] else -1
                before, after, hit = before + step, after + step, hit + 1
            votes[u, v, w] += _SEEN if hit in (first, end) else (before <= 0) + (after <= 0)


@compiled_loosely
def _nearest_seeds(points: np.ndarray, shape: np.ndarray, reach: float) -> np.ndarray:
    """(X, Y, Z) int32: about each sample's nearest point, or -1 beyond `reach`, by sweeps along the axes."""
    nearest = np.full((shape[0], shape[1], shape[2]), -1, np.int32)
    squared = np.full(nearest.shape, reach**2, np.float32)

    def offer(x: int, y: int, z: int, seed: int) -> None:
        gap = (x + 0.5 - points[seed, 0]) ** 2 + (y + 0.5 - points[seed, 1]) ** 2
        gap += (z + 0.5 - points[seed, 2]) ** 2
        if gap < squared[x, y, z]:
            nearest[x, y, z], squared[x, y, z] = seed, gap

    for seed in range(len(points)):
        offer(int(points[seed, 0]), int(points[seed, 1]), int(points[seed, 2]), seed)
    for step in (1, -1):
        for x in range(1, shape[0] - 1) if step > 0 else range(shape[0] - 2, 0, -1):
            for turn in (1, -1):
                for y in range(1, shape[1] - 1) if turn > 0 else range(shape[1] - 2, 0, -1):
                    for i in range(1, shape[2] - 1):
                        z = i if turn == step else shape[2] - 1 - i
                        for seed in (
                            nearest[x - step, y, z],
                            nearest[x, y - turn, z],
                            nearest[x, y, z - turn * step],
                        ):
                            if seed >= 0 and seed != nearest[x, y, z]:
                                offer(x, y, z, seed)
    return nearest


@compiled_loosely
def _distances(
    nearest: np.ndarray, points: np.ndarray, faces: np.ndarray, corners: np.ndarray, reach: float
) -> np.ndarray:
    """Exact distances to the faces of each sample's nearest seed and its neighbours' seeds."""
    distances = np.full(nearest.shape, reach, np.float32)
    for x, y, z in np.ndindex(nearest.shape):
        own = nearest[x, y, z]
        if own < 0:
            continue
        sample = (x + 0.5, y + 0.5, z + 0.5)
        squared, over_face = _to_triangle(sample, corners, faces[own])
        if not over_face:
            last = faces[own]
            for dx, dy, dz in ((1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1)):
                seed = nearest[x + dx, y + dy, z + dz]
                if seed >= 0 and faces[seed] != last and faces[seed] != faces[own]:
                    last = faces[seed]
                    squared = min(squared, _to_triangle(sample, corners, last)[0])
        # A face may run on inside the solid, where it is no surface.
        distances[x, y, z] = min(max(np.sqrt(squared), length(sub(sample, row(points, own))) - 1), reach)
    return distances


@helper
def _to_triangle(point: Vector, corners: np.ndarray, face: int) -> tuple[float, bool]:
    """The squared distance to a triangle, and whether the point lies over its inside."""
    a, b, c = row(corners, 3 * face), row(corners, 3 * face + 1), row(corners, 3 * face + 2)
    normal = cross(sub(b, a), sub(c, a))
    squared, over_face = 1e9, True
    for start, end in ((a, b), (b, c), (c, a)):
        edge, offset = sub(end, start), sub(point, start)
        if dot(cross(edge, offset), normal) < 0:
            along = min(max(dot(offset, edge) / dot(edge, edge), 0.0), 1.0)
            gap = sub(offset, scaled(edge, along))
            squared, over_face = min(squared, dot(gap, gap)), False
    if over_face:
        squared = dot(sub(point, a), normal) ** 2 / dot(normal, normal)
    return squared, over_face
