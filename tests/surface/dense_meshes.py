"""Inputs for `finish` that need no network, and plain measurements of its results."""

import numpy as np
import trimesh
from scipy import ndimage
from skimage.measure import marching_cubes

from unvoxel.blocks.grid import Blocks
from unvoxel.core.palette import Palette
from unvoxel.options import Options
from unvoxel.surface.finish import finish
from unvoxel.surface.texture.bake import bake_together

PALETTE = Palette(np.uint8([[0, 0, 0], [240, 230, 210], [200, 40, 30], [20, 20, 40], [40, 110, 220]]))
STEPS = 5


def blocks_of(labels, **settings):
    return Blocks(np.asarray(labels, np.uint16), **{"palette": PALETTE, **settings})


def mesh_of_field(field, shape):
    """The surface of a field sampled STEPS times a block, from the centre of the cell before the first."""
    assert field.shape == tuple((np.array(shape) + 1) * STEPS + 1)
    field = np.where(np.abs(field) < 1e-3, 1e-3, field)
    vertices, faces, _, _ = marching_cubes(field, 0, gradient_direction="ascent")
    return (vertices / STEPS - 0.5).astype(np.float32), np.ascontiguousarray(faces, np.int32)


def places(shape):
    """(3, ...) where `mesh_of_field` wants its samples."""
    return np.indices((np.array(shape) + 1) * STEPS + 1) / STEPS - 0.5


def mesh_of_blocks(filled, strengths=1.0):
    """A mesh around the centres. It passes close by those with small `strengths`."""
    values = np.pad(np.where(filled, 1.0, -1.0) * strengths, 1, constant_values=-1)
    return mesh_of_field(ndimage.map_coordinates(values, places(filled.shape) + 0.5, order=1), filled.shape)


def ball(radius):
    """Its blocks (n, n, n) bool, and its exact mesh."""
    shape = (int(2 * radius) + 2,) * 3
    filled = np.linalg.norm(np.indices(shape) + 0.5 - shape[0] / 2, axis=0) < radius
    return filled, mesh_of_field(radius - np.linalg.norm(places(shape) - shape[0] / 2, axis=0), shape)


def finished(mesh, blocks, **options):
    return bake_together([finish(*mesh, blocks, Options(**options))], Options(**options))[0]


def as_trimesh(vertices, faces):
    return trimesh.Trimesh(vertices, faces, process=False)


def windings(vertices, faces, points):
    """How often the mesh winds round each of `points` (N, 3), by solid angles."""
    a, b, c = np.moveaxis(vertices[faces].astype(float) - points[:, None, None], 2, 0)
    la, lb, lc = (np.linalg.norm(corner, axis=2) for corner in (a, b, c))
    below = la * lb * lc + (a * b).sum(2) * lc + (b * c).sum(2) * la + (c * a).sum(2) * lb
    return np.rint(np.arctan2((a * np.cross(b, c)).sum(2), below).sum(1) / (2 * np.pi))


def samples(surface, count=4000):
    """Random points, their faces and their barycentric coordinates."""
    mesh = as_trimesh(surface.vertices, surface.faces)
    points, faces = trimesh.sample.sample_surface(mesh, count, seed=0)
    return points, faces, trimesh.triangles.points_to_barycentric(mesh.triangles[faces], points)
