"""Parts that only dress another: a hat's layer on its head, or torches and water on their ground."""

import numpy as np

from unvoxel.blocks.from_mesh import recovered, tidied
from unvoxel.blocks.kept import FREE, supports
from unvoxel.blocks.layout import find_layout
from unvoxel.blocks.shells import linked
from unvoxel.blocks.source import SourceMesh, some_faces
from unvoxel.core.errors import UnvoxelError
from unvoxel.core.mesh import scaled_normals
from unvoxel.core.transforms import transformed

_MOST_FACES = 2_000_000  # A larger scene is not searched twice.


def dressed_sets(mesh: SourceMesh, owners: np.ndarray) -> list[np.ndarray]:
    """The `owners` (F,) of faces that must be searched together. In each set, a carrier is first."""
    try:
        carriers = _carriers(mesh) if len(owners) <= _MOST_FACES else np.full(len(owners), -1)
    except UnvoxelError:  # Parts that are far apart may be too large only together.
        return []
    areas = np.linalg.norm(scaled_normals(mesh.vertices, mesh.faces), axis=1)
    is_carried, sizes = (carriers >= 0) & (owners[carriers] != owners), np.bincount(owners, areas)
    is_dressing = np.bincount(owners, areas * is_carried) > sizes / 2
    links = is_carried & is_dressing[owners]
    sets, order = (
        linked(len(sizes), owners[links], owners[carriers[links]]),
        np.lexsort((-sizes, is_dressing)),
    )
    return [order[sets[order] == each] for each in np.flatnonzero(np.bincount(sets) > 1)]


def _carriers(mesh: SourceMesh) -> np.ndarray:
    """(F,) for each face, one of what it lies on, or -1."""
    from scipy.spatial import KDTree

    carriers, layout = np.full(len(mesh.faces), -1), find_layout(tidied(mesh))
    if layout is None or layout.origins is None or layout.beneath is None:
        return carriers
    beneath, (main, lattice) = layout.beneath.copy(), layout.groups[0]
    if layout.rest.any() and (host := recovered(some_faces(layout.mesh, main), lattice)):
        triangles = transformed(layout.mesh.vertices, np.linalg.inv(host.transform))[layout.mesh.faces]
        ups, _, pools = supports(triangles[layout.rest], host.filled)
        resting, middles = np.flatnonzero(layout.rest)[(ups != FREE) | pools], triangles.mean(1)
        beneath[resting] = np.flatnonzero(main)[KDTree(middles[main]).query(middles[resting])[1]]
    carriers[layout.origins] = np.where(beneath < 0, -1, layout.origins[beneath])
    return carriers
