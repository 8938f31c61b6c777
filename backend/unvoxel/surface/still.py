"""Gives the part of an animation that never moves the very same faces in every frame.

Simplifying is chaotic: one changed block leads to other triangles everywhere, whose shading would shimmer.
"""

from dataclasses import replace

import numpy as np

from unvoxel.core.mesh import Surface, without_loose_vertices
from unvoxel.core.palette import Palette
from unvoxel.surface.levels import Simplifier
from unvoxel.surface.simplify.schedule import Limits

_SAME_PLACE = 0.03  # Blocks
_SAME_SHADING = 0.9  # The cosine between two normals that no sharp edge parts.


class StillPart:
    def __init__(self, cells: np.ndarray) -> None:
        self._cells = cells  # (X, Y, Z) bool, of a lattice that holds all frames
        self._first: Surface | None = None  # Its faces in the first frame, on that lattice.
        self._samples: dict[int, np.ndarray] = {}  # For each of their labels, a point that has it.

    def simplified(self, corner: np.ndarray, simplify: Simplifier, dense: Surface, limits: Limits) -> Surface:
        """A frame whose grid begins at `corner` (3,). The rim of the still part stays as dense as it is."""
        middles = dense.vertices[dense.faces].mean(1) + corner
        is_still = self._cells[tuple((middles + 0.5).astype(int).T)]
        colours = len(dense.palette.colours)
        if limits.budget or not is_still.any() or 2 * colours > np.iinfo(np.uint16).max:
            return simplify(dense, limits)
        rim = np.intersect1d(dense.faces[is_still], dense.faces[~is_still])
        marked = replace(
            dense,
            labels=dense.labels + is_still * np.uint16(colours),
            palette=Palette(np.tile(dense.palette.colours, (2, 1))),
        )
        labels, middles = dense.labels[is_still], middles[is_still]
        own = simplify(marked, limits._replace(frozen=rim))
        is_still = own.labels >= colours
        own = replace(own, labels=own.labels % np.uint16(colours), palette=dense.palette)
        if self._first is None:
            still = _some(own, is_still)
            self._first = replace(still, vertices=still.vertices + corner)
            self._samples = {label: middles[labels == label][0] for label in np.unique(still.labels).tolist()}
            return own
        rows = np.zeros(max(self._samples) + 1, np.uint16)  # Each frame may have its own palette.
        for label, point in self._samples.items():
            rows[label] = labels[abs(middles - point).sum(1).argmin()]
        first = replace(self._first, vertices=self._first.vertices - corner, labels=rows[self._first.labels])
        return _sewn(first, _some(own, ~is_still)) or own


def _some(surface: Surface, chosen: np.ndarray) -> Surface:
    assert surface.normals is not None
    vertices, faces = without_loose_vertices(surface.vertices, surface.faces[chosen])
    return replace(
        surface,
        vertices=vertices,
        faces=faces,
        labels=surface.labels[chosen],
        normals=surface.normals[chosen],
    )


def _sewn(still: Surface, moving: Surface) -> Surface | None:
    """One closed surface, or None if their rims differ."""
    from scipy.spatial import KDTree  # Slow to import.

    assert still.normals is not None and moving.normals is not None
    hem, rim = (np.unique(_open_edges(each.faces) >> 32) for each in (still, moving))
    numbers, normals = len(still.vertices) + np.arange(len(moving.vertices)), moving.normals.copy()
    if len(hem) != len(rim):
        return None
    if len(rim):
        gaps, nearest = KDTree(still.vertices[hem]).query(moving.vertices[rim])
        if gaps.max() > _SAME_PLACE:
            return None
        numbers[rim] = hem[nearest]
    theirs = np.zeros((len(still.vertices) + len(moving.vertices), 3), np.float32)
    theirs[still.faces] = still.normals
    theirs = theirs[numbers[moving.faces]]  # (F, 3, 3), and zero off the rim
    np.copyto(normals, theirs, where=(normals * theirs).sum(2, keepdims=True) > _SAME_SHADING)
    vertices, faces = without_loose_vertices(
        np.concatenate([still.vertices, moving.vertices], dtype=np.float32),
        np.concatenate([still.faces, numbers[moving.faces]], dtype=np.int32),
    )
    if len(_open_edges(faces)):
        return None
    labels, normals = np.append(still.labels, moving.labels), np.concatenate([still.normals, normals])
    return replace(moving, vertices=vertices, faces=faces, labels=labels, normals=normals)


def _open_edges(faces: np.ndarray) -> np.ndarray:
    """Each as its start, shifted by 32 bits, and its end: those that have no twin, or are there twice."""
    starts, ends = faces.ravel().astype(np.int64), np.roll(faces, -1, 1).ravel().astype(np.int64)
    edges, counts = np.unique(starts << 32 | ends, return_counts=True)
    return edges[(counts > 1) | ~np.isin(edges, ends << 32 | starts)]
