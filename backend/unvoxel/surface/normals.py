"""Shading normals: smooth over curves, flat across walls, split at sharp edges."""

from typing import NamedTuple

import numpy as np

from unvoxel.core.kernels import inline, kernel, whole
from unvoxel.core.mesh import scaled_normals
from unvoxel.core.vectors import Vector, add, dot, length, row, scaled, set_row, sub, unit
from unvoxel.field.mirrors import Mirrors
from unvoxel.surface.halfedges import before, corners, face_of, twins
from unvoxel.surface.mirroring import whole_normals

SHARP = np.radians(52)  # An edge that bends more is always sharp,
BLUNT = np.radians(14)  # and one that bends less never is.
ROUNDED_SHARP = np.radians(75)  # For outer edges that were rounded, which may be left as a single chamfer.
CHAMFER = 0.35  # Blocks. A narrower facet there is more likely part of such an edge than a flat.
UNSEEN_COSINE = np.cos(np.radians(1.5))  # A smaller gradient across a wall does not show.
FACET_COSINE = np.cos(np.radians(6))
# The simplifier leaves no facet of a curved part whose width times its bend passes about this many
# tolerances. One that does was flat to begin with.
BULGE = 25.0


class Facets(NamedTuple):
    """Groups of neighbouring faces that lie in one plane, described for each face."""

    normals: np.ndarray  # (F, 3) float64
    widths: np.ndarray  # (F,) float64, in bulges


def corner_normals(
    vertices: np.ndarray, faces: np.ndarray, tolerance: float, rounded: bool = False, mirrors: Mirrors = ()
) -> np.ndarray:
    """(F, 3, 3) float32 for a closed mesh that was simplified to within `tolerance`."""
    twin = twins(faces)
    facets = _facets(vertices, faces, twin, tolerance)
    if mirrors:  # Facets grow in an order, which would favour one side.
        own = slice(len(faces) >> len(mirrors))
        facets = Facets(
            whole_normals(facets.normals[own], mirrors), np.tile(facets.widths[own], 1 << len(mirrors))
        )
    if rounded:
        facets.widths[facets.widths * BULGE * tolerance < CHAMFER] /= 3
    across = twin.reshape(-1, 3) // 3  # (F, 3)
    bend = np.arccos(np.einsum("fi,fki->fk", facets.normals, facets.normals[across]).clip(-1, 1))
    between_flats = np.minimum(facets.widths[:, None], facets.widths[across]) * bend > 1
    rises = np.einsum("fi,fki->fk", facets.normals, vertices[faces].mean(1)[across] - vertices[faces])
    sharp = (bend > np.where(rounded & (rises < 0), ROUNDED_SHARP, SHARP)) | (bend > BLUNT) & between_flats
    normals = np.zeros((faces.size, 3), np.float32)
    _blend_corners(vertices, faces.ravel(), twin, sharp.ravel(), facets, normals)
    return normals.reshape(-1, 3, 3)


def _facets(vertices: np.ndarray, faces: np.ndarray, twin: np.ndarray, tolerance: float) -> Facets:
    normals = scaled_normals(vertices, faces)
    areas = np.linalg.norm(normals, axis=1)
    facet, queue = np.full(len(faces), -1), np.empty(len(faces), np.int64)
    _grow_facets(
        vertices, faces.ravel(), twin, normals, np.argsort(-areas, kind="stable"), tolerance, facet, queue
    )
    sides = np.linalg.norm(vertices[faces] - vertices[np.roll(faces, -1, 1)], axis=2)  # (F, 3)
    perimeters = np.bincount(facet, (sides * (facet[twin // 3].reshape(-1, 3) != facet[:, None])).sum(1))
    summed = np.stack([np.bincount(facet, part) for part in normals.T], 1)[facet]
    area = np.linalg.norm(summed, axis=1) + 1e-30
    return Facets(summed / area[:, None], 2 * area / perimeters[facet] / (BULGE * tolerance))


@kernel
def _grow_facets(
    vertices: np.ndarray,
    origin: np.ndarray,
    twin: np.ndarray,
    normals: np.ndarray,
    seeds: np.ndarray,
    tolerance: float,
    facet: np.ndarray,
    queue: np.ndarray,
) -> None:
    """Give each face the first of `seeds` whose plane it reaches without leaving it."""
    for seed in seeds:
        if facet[seed] >= 0:
            continue
        up, base = unit(row(normals, seed)), row(vertices, origin[3 * seed])
        facet[seed], queue[0], waiting = seed, seed, 1
        while waiting:
            waiting -= 1
            face = queue[waiting]
            for edge in range(3 * face, 3 * face + 3):
                other, tip = face_of(twin[edge]), row(vertices, origin[before(twin[edge])])
                in_plane = abs(dot(up, sub(tip, base))) < tolerance
                if facet[other] < 0 and in_plane and dot(up, unit(row(normals, other))) > FACET_COSINE:
                    facet[other], queue[waiting] = seed, other
                    waiting += 1


@kernel
def _blend_corners(
    vertices: np.ndarray,
    origin: np.ndarray,
    twin: np.ndarray,
    sharp: np.ndarray,
    facets: Facets,
    out: np.ndarray,
) -> None:
    """Give one normal to each fan of corners between sharp edges. A wide facet imposes its own."""
    for only_after_sharp in (True, False):
        for first in range(len(origin)):
            if length(row(out, first)) > 0 or (only_after_sharp and not sharp[first]):
                continue
            blend = (0.0, 0.0, 0.0)
            for stage in range(3):  # A plain mean, a mean that favours flat facets, and storing that.
                total, edge = (0.0, 0.0, 0.0), first
                while True:
                    facing = row(facets.normals, face_of(edge))
                    bulge = facets.widths[face_of(edge)] * length(sub(facing, blend)) if stage else 0.0
                    total = add(
                        total, scaled(facing, _angle(vertices, origin, edge) * (1 + (4 * bulge) ** 4))
                    )
                    if stage == 2:
                        set_row(out, edge, blend if _suits(blend, facing, bulge) else facing)
                    edge = whole(twin[before(edge)])
                    if edge == first or sharp[edge]:
                        break
                blend = unit(total)


@inline
def _suits(blend: Vector, facing: Vector, bulge: float) -> bool:
    """Two walls that share a vertex across a thin chamfer cannot both have the blend."""
    return dot(blend, facing) > (0.5 if bulge < 1 else UNSEEN_COSINE)


@inline
def _angle(vertices: np.ndarray, origin: np.ndarray, edge: int) -> float:
    a, b, c = corners(vertices, origin, edge)
    return np.arccos(min(max(dot(unit(sub(b, a)), unit(sub(c, a))), -1.0), 1.0)) + 1e-6
