"""Keeps edits from pushing one part of a surface through another."""

from collections.abc import Callable
from copy import deepcopy

import numpy as np

from unvoxel.surface.simplify.editable import FROZEN, Editable, real_faces
from unvoxel.surface.simplify.intersections import intersections

RADII = (0.1, 0.3, 0.6, 1.2, 2.5)  # Blocks around a crossing that are left alone, in each new attempt.
_FOR_NOW = 2 * FROZEN  # Among the pins, for vertices that were not frozen before.


def without_intersections(mesh: Editable, edit: Callable[[Editable], Editable]) -> Editable:
    """`edit(mesh)`, done again with the mesh frozen wherever it came to cross itself.

    That is rare, so testing afterwards is far cheaper than testing each collapse.
    """
    frozen, known = np.zeros(len(mesh.points), bool), None
    for radius in RADII:
        trial = deepcopy(mesh)
        trial.pins[frozen] |= FROZEN | _FOR_NOW
        edited = edit(trial)
        places = _crossings(edited)
        if len(places) and known is None:
            known = len(_crossings(mesh))
        if len(places) <= (known or 0):
            edited.pins[edited.pins >= _FOR_NOW] &= FROZEN - 1
            return edited._replace(cheapest=0 * edited.cheapest)
        frozen[_vertices_near(mesh, places, radius)] = True
        frozen &= mesh.pins < FROZEN
    return mesh


def _crossings(mesh: Editable) -> np.ndarray:
    return intersections(mesh.points, real_faces(mesh))


def _vertices_near(mesh: Editable, places: np.ndarray, radius: float) -> np.ndarray:
    """The corners of the faces that may come within `radius` of `places` (N, 3)."""
    from scipy.spatial import KDTree  # Slow to import, and seldom needed.

    faces = real_faces(mesh)
    corners = mesh.points[faces]  # (F, 3, 3)
    middles = corners.mean(1)
    sizes = np.linalg.norm(corners - middles[:, None], axis=2).max(1)
    return faces[KDTree(places).query(middles)[0] < sizes + radius]
