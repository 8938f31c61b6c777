"""Coloured blocks with the true shape that they stand for, made from a mesh in three ways."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from unvoxel.blocks.touch import touching_faces
from unvoxel.field.bricks import REACH
from unvoxel.upscaling.odm_windows import FACTOR
from unvoxel_training.data.distance import signed_distances
from unvoxel_training.data.poses import fit_to_cube
from unvoxel_training.upscaling.hinting import hinted

BORDER = 2  # Empty blocks around a shape.
_TOUCHED_SKIN = 0.07  # How far, in blocks, the touched voxels of an 8 times finer grid reach past a surface.
_THINNEST = 0.13  # Half the thickness that a sheet needs to hold together at FACTOR samples a block.
_TOUCHING = np.ones((3, 3, 3))


@dataclass(frozen=True)
class ColouredMesh:
    vertices: np.ndarray  # (V, 3) float64
    faces: np.ndarray  # (F, 3) int
    colours: np.ndarray  # (F, 3) uint8

    @classmethod
    def plain(cls, vertices: np.ndarray, faces: np.ndarray) -> "ColouredMesh":
        return cls(vertices, faces, np.zeros((len(faces), 3), np.uint8))


@dataclass(frozen=True)
class Shape:
    filled: np.ndarray  # (X, Y, Z) bool
    colours: np.ndarray  # (X, Y, Z, 3) uint8
    field: np.ndarray  # float32 at FACTOR samples a block: the distance in blocks, positive inside


def centres(field: np.ndarray) -> np.ndarray:
    """A field's values at the centres of its blocks."""
    first, second = FACTOR // 2 - 1, FACTOR // 2
    for _ in range(3):
        field = np.moveaxis(field[first::FACTOR] + field[second::FACTOR], 0, 2)
    return field / 8


def touched(mesh: ColouredMesh) -> Shape:
    """The blocks that a mesh touches, for the fit `inside`."""
    mesh = replace(mesh, vertices=mesh.vertices + BORDER - np.floor(mesh.vertices.min(0)))
    shape = measured(mesh, skinned=True)
    shape.filled[...] = False
    touching_faces(mesh.vertices, mesh.faces, shape.filled)
    return shape


def sampled(mesh: ColouredMesh, growths: tuple[float, ...] = (0, 0.25, 0.5)) -> Shape | None:
    """The blocks whose centres are inside a mesh, grown if it is too thin. None if they do not show it."""
    shape = measured(replace(mesh, vertices=mesh.vertices + BORDER - np.floor(mesh.vertices.min(0) + 0.01)))
    middles = centres(shape.field)
    x, y, z = middles.shape
    near = middles > -REACH
    samples = shape.field.reshape(x, FACTOR, y, FACTOR, z, FACTOR).transpose(0, 2, 4, 1, 3, 5)[near]
    for growth in growths:
        filled, solid = middles > -growth, (samples > -growth).mean((1, 2, 3))
        overlap = np.minimum(solid, filled[near]).sum() / max(np.maximum(solid, filled[near]).sum(), 1)
        # Artists draw thin parts whole, so blocks that miss one or break it up would teach the wrong thing.
        missed = (middles > -0.5) & ~ndimage.maximum_filter(filled, 3)
        whole = ndimage.label(filled, _TOUCHING)[1] <= ndimage.label(middles > -0.45, _TOUCHING)[1]
        if whole and overlap > 0.58 and missed.sum() < 0.06 * np.count_nonzero(abs(middles) < 0.6):
            return replace(shape, filled=filled, field=shape.field + np.float32(growth))
    return None


def built(mesh: ColouredMesh, size: int, random: np.random.Generator) -> Shape | None:
    """A mesh as an artist would build it, about `size` blocks long: every part on whole blocks."""
    length = size + random.uniform(-0.5, 0.5)
    vertices = fit_to_cube(mesh.vertices * random.uniform(0.8, 1.25, 3), length)
    # Mirror planes fall on the blocks' faces or centres.
    triangles, kept = hinted(vertices + random.integers(0, 2, 3) / 2 - length / 2, mesh.faces)
    if not kept.any():
        return None
    corners = triangles[kept].reshape(-1, 3)
    faces = np.arange(len(corners)).reshape(-1, 3)
    return sampled(ColouredMesh(corners, faces, mesh.colours[kept]), (0, 0.2, 0.4))


def measured(mesh: ColouredMesh, size: tuple[int, ...] = (), skinned: bool = False) -> Shape:
    """The shape of a mesh in blocks, on a grid of `size` or one that just holds it and a BORDER.

    If `skinned`, it is as large as the fine voxels that it touches, and nowhere too thin to hold together.
    """
    size = size or tuple(np.floor(mesh.vertices.max(0)).astype(int) + 1 + BORDER)
    fine = signed_distances(
        mesh.vertices * FACTOR, mesh.faces, tuple(FACTOR * n for n in size), REACH * FACTOR
    )
    field = fine.values / FACTOR
    if skinned:
        field += np.maximum(_THINNEST - fine.thickness / (2 * FACTOR), _TOUCHED_SKIN, dtype=np.float32)[
            fine.nearest
        ]
    nearest = fine.nearest[(slice(FACTOR // 2, None, FACTOR),) * 3]
    return Shape(centres(field) > 0, mesh.colours[fine.faces[nearest]], field)
