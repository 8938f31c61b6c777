"""Plain, slow geometry that judges meshes without the product's help."""

import numpy as np
import trimesh
from scipy import ndimage
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components


def welded(vertices, faces):
    places, index = np.unique(vertices, axis=0, return_inverse=True)
    return trimesh.Trimesh(places, index.ravel()[faces], process=False)


def centres_inside(mesh, shape):
    """How often the mesh winds around each block centre of a grid with one block of margin."""
    winding = np.zeros(np.add(shape, 2), int)
    triangles = mesh.triangles + 0.5 - [1.3e-5, 2.9e-5, 0]  # Centres are now at whole numbers.
    low, high = triangles[..., :2].min(1), triangles[..., :2].max(1)
    over = (np.ceil(low) <= high).all(1)
    triangles, low, high = triangles[over], low[over], high[over]
    for x, y in np.ndindex(winding.shape[:2]):
        near = triangles[((low <= (x, y)) & (high >= (x, y))).all(1)] - (x, y, 0)
        after, before = np.roll(near, -1, 1), np.roll(near, 1, 1)
        areas = after[..., 0] * before[..., 1] - after[..., 1] * before[..., 0]
        hit = (areas > 0).all(1) | (areas < 0).all(1)
        heights = (areas * near[..., 2]).sum(1)[hit] / areas[hit].sum(1)
        winding[x, y] = np.sign(areas[hit, 0]) @ (heights[:, None] > np.arange(winding.shape[2]))
    return winding


def shell_volumes(mesh):
    """Each shell's volume, after asserting that the mesh is closed, manifold and wound one way."""
    assert mesh.is_watertight and mesh.is_winding_consistent
    # The faces around a vertex must form one fan: join the corners that meet across each edge.
    starts, ends = mesh.faces.ravel(), np.roll(mesh.faces, -1, 1).ravel()
    codes = starts * len(mesh.vertices) + ends
    order = np.argsort(codes)
    twins = order[np.searchsorted(codes[order], ends * len(mesh.vertices) + starts)]
    assert _components(np.arange(len(twins)), twins // 3 * 3 + (twins + 1) % 3)[0] == len(mesh.vertices)
    shells = _components(starts, ends)[1]
    return np.bincount(shells[mesh.faces[:, 0]], np.linalg.det(mesh.triangles) / 6)


def assert_keeps_promises(vertices, faces, filled):
    mesh, solid = welded(vertices, faces), ndimage.binary_fill_holes(filled)
    volumes = shell_volumes(mesh)
    assert (volumes > 0).all()
    assert len(volumes) == ndimage.label(solid, np.ones((3, 3, 3)))[1]
    assert np.array_equal(centres_inside(mesh, solid.shape), np.pad(solid, 1))


def ball(radius):
    return np.linalg.norm(np.indices((2 * radius,) * 3) + 0.5 - radius, axis=0) < radius


def painted(labels):
    """The RGBA grid with red, blue and green for 1, 2 and 3."""
    return np.uint8([(0, 0, 0, 0), (255, 0, 0, 255), (0, 0, 255, 255), (0, 255, 0, 255)])[labels]


def first_faces(surface, places):
    """For those of (N, 2) places that it covers: the face seen from above, and the weights of its corners."""
    top, faces, weights = np.full(len(places), -np.inf), np.full(len(places), -1), np.zeros((len(places), 3))
    for face, corners in enumerate(surface.vertices[surface.faces].astype(float)):
        flat = np.c_[corners[:, :2], np.ones(3)]
        if np.linalg.det(flat) > 1e-9:
            shares = np.c_[places, np.ones(len(places))] @ np.linalg.inv(flat)
            hit = (shares >= 0).all(1) & (shares @ corners[:, 2] > top)
            top[hit], faces[hit], weights[hit] = shares[hit] @ corners[:, 2], face, shares[hit]
    return faces[faces >= 0], weights[faces >= 0]


def _components(starts, ends):
    size = max(starts.max(), ends.max()) + 1
    return connected_components(
        coo_matrix((np.ones(len(starts)), (starts, ends)), (size, size)), directed=False
    )
