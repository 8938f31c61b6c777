"""Fewer faces for the same shape: sweeps of edge collapses under a rising limit of error."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from unvoxel.surface.collapse import Rules, collapse_edges
from unvoxel.surface.editable import LABEL_BITS, Editable, compacted, editable
from unvoxel.surface.flips import flip_edges

TOLERANCE = 0.02  # Blocks, root mean square around each vertex.
THINNING = (0.15, 0.2, 0.25, 0.3, 0.35)  # The limit in each quick sweep, in tolerances.
REFINING = (0.35, 0.42, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0, 1.0, 1.0)
GROWTH = 1.15  # Of the limit, from sweep to sweep, on the way to a budget.
COLOURS_GIVE_WAY = 1.0  # Blocks of error at which borders no longer count.
RANGE_VERTICES = 30_000


class Limits(NamedTuple):
    """What simplifying must respect."""

    walls: np.ndarray  # (2, 3) float64. Nothing passes these coordinates, and what is on them stays there.
    seams: int  # Bit 3 side + axis for each wall whose outline is kept.
    keep_centres: bool
    budget: int | None = None


class Simplified(NamedTuple):
    vertices: np.ndarray  # (V, 3) float32
    faces: np.ndarray  # (F, 3) int32
    labels: np.ndarray | None  # (F,) uint16, or None if the borders had to go
    tolerance: float  # The error that was allowed in the end, in blocks.


def simplify(
    vertices: np.ndarray,
    faces: np.ndarray,
    labels: np.ndarray,
    limits: Limits,
    progress: Callable[[float], None] = lambda done: None,
) -> Simplified:
    """Simplify a closed mesh of `vertices` (V, 3) float32 and `faces` (F, 3) int32 with `labels` (F,)."""
    mesh = _thin(editable(vertices, faces, labels, limits.walls, limits.seams), limits, progress)
    for done, share in enumerate(REFINING):
        progress(0.6 + 0.4 * done / len(REFINING))
        mesh = _refine(mesh, limits, share * TOLERANCE, flip=done % 3 == 2)
    mesh, tolerance = _settle(mesh, limits, TOLERANCE), TOLERANCE
    while limits.budget and _surplus(mesh, limits) and tolerance < np.ptp(mesh.points, axis=0).max():
        progress(1.0)
        tolerance *= GROWTH
        if tolerance > COLOURS_GIVE_WAY:
            mesh.region[:] = mesh.border[:] = mesh.cheapest[:] = 0
        mesh = _settle(mesh, limits, tolerance)
    kept = (mesh.region & (1 << LABEL_BITS) - 1).astype(np.uint16) if tolerance <= COLOURS_GIVE_WAY else None
    return Simplified(mesh.points, mesh.origin.reshape(-1, 3), kept, tolerance)


def _surplus(mesh: Editable, limits: Limits) -> int:
    """How many collapses a compact mesh is from its budget."""
    return max(len(mesh.region) - (limits.budget or 0) + 1, 0) // 2


def _thin(mesh: Editable, limits: Limits, progress: Callable[[float], None]) -> Editable:
    """Drop the many vertices that say next to nothing, on all cores, and move none."""
    count = len(mesh.points)
    # The ranges depend on the mesh alone, so that every machine gives the same result.
    ranges = 2 ** int(np.clip(np.log2(count / RANGE_VERTICES), 0, 4))
    bounds = np.linspace(0, count, ranges + 1).astype(int).tolist()
    surplus = _surplus(mesh, limits)

    def thin_range(first: int, last: int) -> None:
        most = surplus * (last - first) // count
        for share in THINNING:
            limit = (share * TOLERANCE) ** 2
            most -= collapse_edges(
                mesh, Rules(limit, limit / 4, False, limits.keep_centres), first, last, most
            )

    with ThreadPoolExecutor(min(ranges, os.cpu_count() or 1)) as pool:
        for done, _ in enumerate(pool.map(thin_range, bounds, bounds[1:])):
            progress(0.6 * done / ranges)
    mesh.cheapest[:] = 0
    return compacted(mesh)


def _refine(mesh: Editable, limits: Limits, tolerance: float, flip: bool) -> Editable:
    rules = Rules(tolerance**2, 1e-8, True, limits.keep_centres)
    collapse_edges(mesh, rules, 0, len(mesh.points), _surplus(mesh, limits))
    if flip:
        flip_edges(mesh, 2 * tolerance, limits.keep_centres)
    return compacted(mesh)


def _settle(mesh: Editable, limits: Limits, tolerance: float) -> Editable:
    """Refine until next to nothing changes."""
    while True:
        count = len(mesh.region)
        mesh = _refine(mesh, limits, tolerance, flip=True)
        if len(mesh.region) >= 0.98 * count:
            return mesh
