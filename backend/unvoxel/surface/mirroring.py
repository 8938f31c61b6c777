"""Working on the part of a symmetric mesh that lies beyond its mirrors, and making the whole from that.

The part is open along the mirrors. Only the edges of that opening have both ends on one mirror, so the whole
is closed and manifold. A whole mesh lists the part's vertices and faces first, and then each image's.
"""

from collections.abc import Callable

import numpy as np

from unvoxel.field.mirrors import Mirror, Mirrors

GAP = 0.02  # Blocks between a mirror and any vertex that is not on it.


def whole_mesh(vertices: np.ndarray, faces: np.ndarray, mirrors: Mirrors) -> tuple[np.ndarray, np.ndarray]:
    """The part, of `vertices` (V, 3) and `faces` (F, 3) int32, joined to its images."""
    for mirror in mirrors:
        off = np.flatnonzero(vertices[:, mirror.axis] != mirror.plane)
        twins = np.arange(len(vertices), dtype=np.int32)
        twins[off] = np.arange(len(vertices), len(vertices) + len(off))
        vertices = np.concatenate([vertices, _reflected(vertices.take(off, 0), mirror.axis, mirror.plane)])
        faces = np.concatenate([faces, twins.take(faces[:, ::-1])])
    return vertices, faces


def whole_normals(normals: np.ndarray, mirrors: Mirrors) -> np.ndarray:
    """(F, 3) for the faces of the whole, from those of the part."""
    for mirror in mirrors:
        normals = np.concatenate([normals, _reflected(normals, mirror.axis)])
    return normals


def part_of(vertices: np.ndarray, faces: np.ndarray, mirrors: Mirrors) -> tuple[np.ndarray, np.ndarray]:
    """Undoes `whole_mesh`, without copying."""
    faces = faces[: len(faces) >> len(mirrors)]
    return vertices[: faces.max() + 1] if mirrors else vertices, faces


def paired(own: np.ndarray, opposite: np.ndarray, colours: int) -> np.ndarray:
    """(N,) int32: one label for those on both sides of the last mirror. Where they agree, it is theirs."""
    return own + colours * ((opposite.astype(np.int32) - own) % colours)


def part_labels(labels: np.ndarray, mirrors: Mirrors, colours: int) -> np.ndarray:
    """The `paired` labels of the part's faces."""
    count = len(labels) >> len(mirrors)
    return paired(labels[:count], labels[len(labels) // 2 :][:count], colours) if mirrors else labels


def whole_labels(pairs: np.ndarray, mirrors: Mirrors, colours: int) -> np.ndarray:
    """Undoes `part_labels`."""
    if not mirrors:
        return pairs.astype(np.uint16, copy=False)
    sides = np.stack([pairs, pairs + pairs // colours]) % colours
    return sides.astype(np.uint16).repeat(1 << len(mirrors) - 1, 0).ravel()


def part_labeller(labeller: Callable, mirrors: Mirrors, colours: int) -> Callable:
    """One that gives `paired` labels."""

    def label(points: np.ndarray, normals: np.ndarray) -> np.ndarray:
        points = points.copy()
        for axis, plane, _ in mirrors:  # On a mirror, the blocks of both sides would be equally near.
            points[:, axis] = points[:, axis].clip(plane + GAP / 2)
        own, last = labeller(points, normals), mirrors[-1]
        return own if last.even_colours else paired(own, opposite(points, normals, last), colours)

    def opposite(points: np.ndarray, normals: np.ndarray, mirror: Mirror) -> np.ndarray:
        return labeller(_reflected(points, mirror.axis, mirror.plane), _reflected(normals, mirror.axis))

    return label if mirrors else labeller


def _reflected(points: np.ndarray, axis: int, plane: float = 0.0) -> np.ndarray:
    """Exact in float32, for points between the plane and twice as far from 0."""
    points = points.copy()
    points[:, axis] = 2 * plane - points[:, axis]
    return points
