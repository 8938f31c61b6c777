"""Fewer faces for the same shape: sweeps of edge collapses under a rising limit of error."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from unvoxel.field.mirrors import Mirrors
from unvoxel.surface.simplify.collapse import Rules
from unvoxel.surface.simplify.editable import FROZEN, Editable, compacted, editable, face_labels
from unvoxel.surface.simplify.fair import faired
from unvoxel.surface.simplify.flips import flip_edges
from unvoxel.surface.simplify.lid import LABEL_BITS, LID, with_lid, without_lid
from unvoxel.surface.simplify.quadrics import WEIGHT
from unvoxel.surface.simplify.rounded import favour_rounded_edges
from unvoxel.surface.simplify.sweeps import sweep, sweep_ranges
from unvoxel.surface.simplify.untangle import without_intersections

# Errors are root mean squares around each vertex. A small model is seen from close by, so it gets less.
TOLERANCE_PER_BLOCK = 0.0004  # Of the model's diagonal,
TOLERANCES = (0.007, 0.016)  # within these bounds, in blocks.
# The limit in each sweep, in tolerances.
THINNING = (0.25, 0.35, 0.4)
BEFORE_FAIRING = (0.4, 0.5, 0.6, 0.7, 0.8)
AFTER_FAIRING = (0.4, 0.6, 0.8, 1.0)
FOLIAGE = (0.6, 1.0)  # In place of both, and of fairing,
FOLIAGE_TOLERANCE = 0.05  # and in place of the tolerance.
FAIRING_REACH = 10.0  # Tolerances that fairing may move a vertex.
GROWTH = 1.15  # Of the limit, from sweep to sweep, on the way to a budget.
# On that way colour borders yield faster than the shape from the first error, and go at the second.
BORDERS_YIELD, BORDERS_GO = 0.1, 0.35


class Limits(NamedTuple):
    """What simplifying must respect."""

    walls: np.ndarray  # (2, 3) float64. Nothing passes these coordinates, and what is on them stays there.
    seams: int  # Bit 3 side + axis for each wall whose outline is kept.
    keep_centres: bool
    budget: int | None = None
    crispness: float = 1.0  # From 0, which leaves the shape as it is, to 1.
    rounded: bool = False  # Whether outer edges are rounded, and must stay so.
    is_foliage: bool = False
    mirrors: Mirrors = ()  # Only the part beyond them is given. The other limits are those of the whole.
    frozen: np.ndarray | None = None  # Indices of vertices that neither move nor go, if there are no mirrors.
    coarsest: float = 1.0  # The most error on the way to the budget, as a share of the diagonal.

    @property
    def part_walls(self) -> np.ndarray:
        """`walls`, with the mirrors in place of the low ones behind them."""
        walls = self.walls.copy()
        for axis, plane, _ in self.mirrors:
            walls[0, axis] = plane
        return walls


class Simplified(NamedTuple):
    vertices: np.ndarray  # (V, 3) float32
    faces: np.ndarray  # (F, 3) int32
    labels: np.ndarray | None  # (F,) int32, or None if the borders had to go
    tolerance: float  # The error that was allowed in the end, in blocks.


def simplify(
    vertices: np.ndarray,
    faces: np.ndarray,
    labels: np.ndarray,
    limits: Limits,
    progress: Callable[[float], None] = lambda done: None,
) -> Simplified:
    """Simplify a closed mesh of `vertices` (V, 3) float32 and `faces` (F, 3) int32 with `labels` (F,).

    To save memory, `vertices` and `faces` are overwritten.
    """
    planes = {axis: plane for axis, plane, _ in limits.mirrors}
    mirrors = sum(1 << axis for axis in planes)
    limits = limits._replace(seams=limits.seams & ~mirrors)
    sides = [2 * (at.max() - planes[k]) if k in planes else np.ptp(at) for k, at in enumerate(vertices.T)]
    diagonal = float(np.linalg.norm(sides))
    tolerance = float(np.clip(TOLERANCE_PER_BLOCK * diagonal, *TOLERANCES))
    tolerance = FOLIAGE_TOLERANCE if limits.is_foliage else tolerance
    mesh = editable(*with_lid(vertices, faces, labels, planes), limits.part_walls, limits.seams, mirrors)
    if limits.frozen is not None:
        mesh.pins[limits.frozen] |= FROZEN
    if limits.rounded and not limits.is_foliage:
        favour_rounded_edges(mesh)
    mesh = _thin(mesh, limits, tolerance, progress)

    def improve(mesh: Editable) -> Editable:
        progress(0.5)
        if limits.is_foliage:
            return _refine(mesh, limits, tolerance, FOLIAGE)
        mesh = _refine(mesh, limits, tolerance, BEFORE_FAIRING)
        progress(0.75)
        reach = FAIRING_REACH * tolerance * limits.crispness
        mesh = faired(mesh, reach, limits.seams, limits.keep_centres, limits.rounded)
        return _settle(_refine(mesh, limits, tolerance, AFTER_FAIRING), limits, tolerance)

    mesh = without_intersections(mesh, improve)
    if limits.budget:
        mesh, tolerance = _to_budget(mesh, limits, tolerance, limits.coarsest * max(diagonal, 1), progress)
    vertices, faces, labels = without_lid(mesh.points, mesh.origin.reshape(-1, 3), face_labels(mesh))
    return Simplified(vertices, faces, labels if tolerance <= BORDERS_GO else None, tolerance)


def _to_budget(
    mesh: Editable, limits: Limits, tolerance: float, most: float, progress: Callable[[float], None]
) -> tuple[Editable, float]:
    """Raise the tolerance as far as needed, or to `most`. Seams stay, for other tiles to meet."""
    own, across = mesh.region.repeat(3), mesh.region[mesh.twin // 3]
    outline = np.flatnonzero((own >> LABEL_BITS > across >> LABEL_BITS) & (across != LID))
    mesh.pins[mesh.origin[np.append(outline, mesh.twin[outline])]] |= FROZEN
    while _surplus(mesh, limits) and tolerance < most:
        progress(1.0)
        tolerance *= GROWTH
        if tolerance > BORDERS_GO:
            mesh.region[mesh.region != LID] &= ~LID
            mesh.border[:] = 0
        elif tolerance > BORDERS_YIELD:
            mesh.border[:, :WEIGHT] /= GROWTH**2
        mesh = without_intersections(mesh, partial(_settle, limits=limits, tolerance=tolerance))
    return mesh, tolerance


def _surplus(mesh: Editable, limits: Limits) -> int:
    """How many collapses a compact mesh is from its budget."""
    allowed = (limits.budget or 0) >> len(limits.mirrors)
    return max(int(np.count_nonzero(mesh.region != LID)) - allowed + 1, 0) // 2


def _thin(mesh: Editable, limits: Limits, tolerance: float, progress: Callable[[float], None]) -> Editable:
    """Drop the many vertices that say next to nothing, and move none."""
    errors = [(share * tolerance) ** 2 for share in THINNING]
    series = [Rules(error, error / 4, False, limits.keep_centres) for error in errors]
    sweep_ranges(mesh, series, _surplus(mesh, limits), lambda done: progress(0.5 * done))
    mesh.cheapest[:] = 0
    return compacted(mesh)


def _refine(mesh: Editable, limits: Limits, tolerance: float, shares: tuple[float, ...]) -> Editable:
    """A sweep for each share of the tolerance, with flips after the last and every third before it."""
    surplus = _surplus(mesh, limits)
    for done, share in enumerate(shares, 1):
        rules = Rules((share * tolerance) ** 2, 1e-8, True, limits.keep_centres)
        surplus -= sweep(mesh, rules, surplus)
        if (len(shares) - done) % 3 == 0:
            flip_edges(mesh, 2 * share * tolerance, limits.keep_centres)
            mesh = compacted(mesh)
    return mesh


def _settle(mesh: Editable, limits: Limits, tolerance: float) -> Editable:
    """Refine until next to nothing changes."""
    while True:
        count = len(mesh.region)
        mesh = _refine(mesh, limits, tolerance, (1.0, 1.0))
        if len(mesh.region) >= 0.97 * count:
            return mesh
