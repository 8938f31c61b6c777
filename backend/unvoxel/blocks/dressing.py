"""Parts that only dress another: a hat's layer on its head, or torches and water on their ground."""

import numpy as np

from unvoxel.blocks.find_lattice import MANY_FACES, PICTURE_TEXELS
from unvoxel.blocks.from_mesh import recovered, tidied
from unvoxel.blocks.kept import FREE, supports
from unvoxel.blocks.layout import find_layout
from unvoxel.blocks.source import SourceMesh, some_faces
from unvoxel.blocks.texels import texel_sizes
from unvoxel.core.errors import UnvoxelError
from unvoxel.core.graphs import linked
from unvoxel.core.mesh import scaled_normals

_MOST_FACES = 2_000_000  # A larger scene is not searched twice.


def dressed_sets(mesh: SourceMesh, owners: np.ndarray) -> list[np.ndarray]:
    """The `owners` (F,) of faces that must be searched together. In each set, a carrier is first."""
    areas = np.linalg.norm(scaled_normals(mesh.vertices, mesh.faces), axis=1)
    try:
        carriers = _carriers(mesh, owners, areas) if len(owners) <= _MOST_FACES else np.full(len(owners), -1)
    except UnvoxelError:  # Parts that are far apart may be too large only together.
        return []
    is_carried, sizes = (carriers >= 0) & (owners[carriers] != owners), np.bincount(owners, areas)
    is_dressing = np.bincount(owners, areas * is_carried) > sizes / 2
    links = is_carried & is_dressing[owners]
    sets, order = (
        linked(len(sizes), owners[links], owners[carriers[links]]),
        np.lexsort((-sizes, is_dressing)),
    )
    return [order[sets[order] == each] for each in np.flatnonzero(np.bincount(sets) > 1)]


def _carriers(mesh: SourceMesh, owners: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """(F,) for each face, one of what it lies on, or -1."""
    from scipy.spatial import KDTree

    carriers, layout = np.full(len(mesh.faces), -1), find_layout(tidied(mesh))
    if layout is None:
        return carriers
    origins = np.arange(len(owners)) if layout.origins is None else layout.origins
    beneath = np.full(len(origins), -1) if layout.beneath is None else layout.beneath.copy()
    (main, lattice), carried = layout.groups[0], np.zeros(len(origins), bool)
    triangles, owners = lattice.in_blocks(layout.mesh.vertices)[layout.mesh.faces], owners[origins]
    texels = texel_sizes(layout.mesh, triangles, areas[origins])[0]
    if texels is not None and texels.max() * PICTURE_TEXELS <= 1:
        # Seen alone, a pane or a small tree of such a world would be taken for a model made of pixels.
        carried = (
            layout.rest
            | main & (np.bincount(owners) < min(MANY_FACES, np.bincount(owners[main]).max()))[owners]
        )
    elif layout.rest.any() and (host := recovered(some_faces(layout.mesh, main), lattice)):
        corner = np.linalg.solve(lattice.transform, host.transform)[:3, 3]
        ups, _, pools = supports(triangles[layout.rest] - corner, host.filled)
        carried[layout.rest] = (ups != FREE) | pools
    if carried.any():
        ground, middles = np.flatnonzero(main & ~carried), triangles.mean(1)
        beneath[carried] = ground[KDTree(middles[ground]).query(middles[carried])[1]]
    carriers[origins] = np.where(beneath < 0, -1, origins[beneath])
    return carriers
