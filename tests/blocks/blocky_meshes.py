"""Blocky meshes built the ways that exporters and artists build them, in plain loops."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from unvoxel.blocks.grid import Blocks, cropped
from unvoxel.blocks.source import SourceMaterial, SourceMesh
from unvoxel.core.colour import to_linear
from unvoxel.core.palette import Palette
from unvoxel.core.transforms import transformed

PALETTE = Palette(np.array([(0, 0, 0), (200, 30, 40), (3, 2, 9), (20, 180, 255), (250, 240, 5)], np.uint8))


def random_blocks(seed, shape=(11, 10, 12)):
    """Lumps, thin parts and loose blocks, in patches of colour."""
    rng = np.random.default_rng(seed)
    filled = (ndimage.gaussian_filter(rng.normal(size=shape), 1.2) > 0.02) | (rng.random(shape) < 0.04)
    patches = ndimage.gaussian_filter(rng.normal(size=(4, *shape)), (0, 1, 1, 1)).argmax(0) + 1
    return cropped(Blocks((patches * filled).astype(np.uint16), PALETTE))


def from_quads(quads, colours):
    """`quads` (Q, 4, 3) share no vertices; `colours` (Q, 3) are sRGB."""
    faces = (4 * np.arange(len(quads))[:, None] + [0, 1, 2, 0, 2, 3]).reshape(-1, 3)
    corners = to_linear(np.array(colours, np.uint8)).repeat(6, 0).reshape(-1, 3, 3)
    return SourceMesh(np.array(quads, float).reshape(-1, 3), faces, corners)


def rectangle(axis, sign, plane, low, high):
    """Corners (4, 3) facing along `sign * axis`; `low` and `high` are along the next two axes."""
    corners = [(plane, *low), (plane, high[0], low[1]), (plane, *high), (plane, low[0], high[1])]
    return np.roll(corners[::sign], axis, 1)


def box_quads(low, high):
    """(6, 4, 3), in the order -x, +x, -y, +y, -z, +z."""
    return np.array(
        [
            rectangle(axis, sign, end[axis], np.roll(low, -axis)[1:], np.roll(high, -axis)[1:])
            for axis in range(3)
            for sign, end in ((-1, low), (1, high))
        ],
        float,
    )


def boxes(*bounds, colour=(200, 30, 40)):
    quads = np.concatenate([box_quads(low, high) for low, high in bounds])
    return from_quads(quads, [colour] * len(quads))


def cubes(blocks, size=1.0):
    """A whole cube for each block, hidden faces and all."""
    cube = (box_quads((0, 0, 0), (1, 1, 1)) - 0.5) * size + 0.5
    quads = (np.argwhere(blocks.filled)[:, None, None] + cube).reshape(-1, 4, 3)
    return from_quads(quads, blocks.palette.colours[blocks.labels[blocks.filled]].repeat(6, 0))


def shell(blocks, merge=False):
    """The exposed sides. Merging them greedily, as MagicaVoxel does, leaves T-junctions."""
    quads, labels = [], []
    for axis in range(3):
        layers = np.pad(blocks.labels.transpose(np.roll([0, 1, 2], -axis)), ((1, 1), (0, 0), (0, 0)))
        for sign in (-1, 1):
            for layer in range(1, len(layers) - 1):
                sides = layers[layer] * (layers[layer + sign] == 0)
                for u, v in np.argwhere(sides):
                    label, end_u, end_v = sides[u, v], u + 1, v + 1
                    if not label:
                        continue
                    while merge and end_v < sides.shape[1] and sides[u, end_v] == label:
                        end_v += 1
                    while merge and end_u < sides.shape[0] and (sides[end_u, v:end_v] == label).all():
                        end_u += 1
                    sides[u:end_u, v:end_v] = 0
                    quads.append(rectangle(axis, sign, layer - (sign < 0), (u, v), (end_u, end_v)))
                    labels.append(label)
    return from_quads(quads, blocks.palette.colours[labels])


def with_texture(mesh, texture, pixel=1.0):
    """Each face shows the texture from its corner, `pixel` units to a pixel, upright on walls."""
    corners = mesh.vertices[mesh.faces]
    axes = np.ptp(corners, axis=1).argmin(1)
    flat = np.take_along_axis(corners, np.array([[1, 2], [0, 2], [0, 1]])[axes, None], 2)
    uvs = (flat - flat.min(1, keepdims=True)) / pixel / texture.shape[1::-1]
    return replace(mesh, colours=None, uvs=uvs, materials=(SourceMaterial(texture=texture),))


def joined(*meshes):
    starts = np.cumsum([0] + [len(mesh.vertices) for mesh in meshes])
    return SourceMesh(
        np.concatenate([mesh.vertices for mesh in meshes]),
        np.concatenate([mesh.faces + start for mesh, start in zip(meshes, starts, strict=False)]),
        np.concatenate([mesh.colours for mesh in meshes]),
    )


def moved(mesh, matrix):
    return replace(mesh, vertices=transformed(mesh.vertices, matrix))


def only(mesh, faces):
    return replace(mesh, faces=mesh.faces[faces], colours=mesh.colours[faces])


def assert_same_blocks(found, blocks, matrix=None):
    """Each block of `blocks`, moved by `matrix`, is one of `found`, and shows the same colour."""
    solid = ndimage.binary_fill_holes(blocks.filled)
    assert sorted(found.labels.shape) == sorted(solid.shape)
    assert ndimage.binary_fill_holes(found.filled).sum() == solid.sum()
    to_found = np.linalg.inv(found.transform) @ (np.eye(4) if matrix is None else matrix)
    centres = transformed(np.argwhere(solid) + 0.5, to_found)
    assert np.abs(centres % 1 - 0.5).max() < 0.1
    labels = found.labels[tuple(centres.astype(int).T)]
    assert labels[blocks.filled[solid]].all()
    shown = ~ndimage.binary_erosion(solid)[solid]
    wanted = blocks.palette.colours[blocks.labels[solid]]
    np.testing.assert_array_equal(found.palette.colours[labels][shown], wanted[shown])
