"""Walking over a closed triangle mesh. Half-edge 3f + k runs from corner k of face f to its next corner."""

import numpy as np

from unvoxel.core.kernels import inline, kernel, whole
from unvoxel.core.vectors import Vector, normal, row


@inline
def face_of(edge: int) -> int:
    return whole(np.uint32(edge) // np.uint32(3))


@inline
def after(edge: int) -> int:
    return edge - 2 if edge - 3 * face_of(edge) == 2 else edge + 1


@inline
def before(edge: int) -> int:
    return edge + 2 if edge == 3 * face_of(edge) else edge - 1


@inline
def corners(points: np.ndarray, origin: np.ndarray, edge: int) -> tuple[Vector, Vector, Vector]:
    """The corners of the half-edge's face, from its own start on."""
    return row(points, origin[edge]), row(points, origin[after(edge)]), row(points, origin[before(edge)])


@inline
def face_normal(points: np.ndarray, origin: np.ndarray, edge: int) -> Vector:
    """The normal of the half-edge's face, as long as twice its area."""
    a, b, c = corners(points, origin, edge)
    return normal(a, b, c)


@inline
def join(twin: np.ndarray, one: int, other: int) -> None:
    twin[one], twin[other] = other, one


def twins(faces: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """For each half-edge of `faces` (F, 3) int32, the one that runs back along it: (3F,) int32."""
    twin = np.empty(faces.size, np.int32) if out is None else out
    if _pair_up(faces.ravel(), twin, np.full(faces.max() + 1, -1, np.int32)):
        raise ValueError("the mesh is not closed")
    return twin


@kernel
def _pair_up(origin: np.ndarray, twin: np.ndarray, waiting: np.ndarray) -> int:
    """Returns how many stay single. Until paired, they wait at their lower vertex, chained through `twin`."""
    single = 0
    for edge in range(len(origin)):
        start, end = origin[edge], origin[after(edge)]
        home = min(start, end)
        previous, other = -1, waiting[home]
        while other >= 0 and (origin[other] != end or origin[after(other)] != start):
            previous, other = other, twin[other]
        if other < 0:
            twin[edge], waiting[home] = waiting[home], edge
            single += 1
            continue
        if previous < 0:
            waiting[home] = twin[other]
        else:
            twin[previous] = twin[other]
        join(twin, edge, other)
        single -= 1
    return single
