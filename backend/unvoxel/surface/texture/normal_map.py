"""Normal maps in MikkTSpace, with green up, which give a coarse mesh the shading of the full shape."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from unvoxel.core.kernels import inline, kernel
from unvoxel.core.mesh import Surface, with_normals
from unvoxel.core.tangents import tangents
from unvoxel.core.vectors import Vector, add, cross, dot, row, set_row, sub, unit
from unvoxel.surface.box_tree import box_tree
from unvoxel.surface.texture.atlas import SAMPLES, Atlas, corner_values, mixed

FLAT = (128, 128, 255)
REACH = 1.5  # Blocks. The full shape is looked for this far above and below the mesh.
CREASE = 24  # Of 255. Texels that differ more from a neighbour are antialiased.
LEAST_RISE = 0.05  # Engines keep only red and green, so no normal may point into the surface.


class Shape(NamedTuple):
    """The full shape, with its faces in the order of its tree."""

    corners: np.ndarray  # (3F, 3) float32
    normals: np.ndarray  # (3F, 3) float32
    tree: np.ndarray


def normal_map(atlas: Atlas, meshes: Sequence[Surface], fulls: Sequence[Surface | None]) -> np.ndarray:
    """(H, W, 3) uint8. The meshes have normals, and one without a full shape stays flat."""
    image = np.full((*atlas.owner.shape, 3), FLAT, np.uint8)
    shapes = {id(full): _shape(full) for full in fulls if full}
    frames = [
        _frames(replace(mesh, uvs=atlas.uvs(at))) if fulls[at] else None for at, mesh in enumerate(meshes)
    ]

    def bake(mask: np.ndarray, samples: np.ndarray) -> None:
        def work(mesh: int, texels: np.ndarray) -> None:
            if (frame := frames[mesh]) is not None:
                total, stack = np.zeros((len(texels), 3)), np.empty(64, np.int64)
                for x, y in samples:
                    _add_normals(
                        shapes[id(fulls[mesh])], atlas.blended(mesh, frame, texels, x, y), stack, total
                    )
                total /= np.linalg.norm(total, axis=1, keepdims=True)
                image.reshape(-1, 3)[texels] = np.rint(127.5 * total + 127.5)

        atlas.for_texels(mask, work)

    bake(atlas.owner >= 0, np.full((1, 2), 0.5))
    atlas.fill_gaps(image)
    creases = np.zeros(atlas.owner.shape, bool)
    _mark_creases(image, creases)
    bake(creases, SAMPLES)
    return image


def _shape(full: Surface) -> Shape:
    normals, (order, tree) = with_normals(full).normals, box_tree(full.vertices, full.faces)
    assert normals is not None
    corners, normals = corner_values(full.vertices[full.faces[order]], normals[order])
    return Shape(corners, normals, tree)


def _frames(mesh: Surface) -> np.ndarray:
    """Each corner's place, ray, normal and tangent. Rays fan out round sharp edges, and so miss nothing."""
    rays = with_normals(replace(mesh, normals=None)).normals
    assert mesh.normals is not None and rays is not None
    return corner_values(mesh.vertices[mesh.faces], rays, mesh.normals, tangents(mesh)[..., :3])


@kernel
def _add_normals(shape: Shape, frames: np.ndarray, stack: np.ndarray, total: np.ndarray) -> None:
    """Undo what a shader does: it mixes the three axes as they are interpolated, and then normalises."""
    face = 0
    for index in range(len(total)):
        normal, tangent = row(frames[2], index), row(frames[3], index)
        face, wanted = _seen(shape, row(frames[0], index), unit(row(frames[1], index)), face, stack)
        mix = (0.0, 0.0, 1.0)
        if dot(wanted, wanted) > 0:
            third = cross(normal, tangent)  # Charts are never mirrored.
            x, y, z = unit(
                (dot(wanted, cross(third, normal)), dot(wanted, third), dot(wanted, cross(tangent, third)))
            )
            mix = unit((x, y, max(z, LEAST_RISE)))
        set_row(total, index, add(row(total, index), mix))


@inline
def _seen(shape: Shape, point: Vector, ray: Vector, face: int, stack: np.ndarray) -> tuple[int, Vector]:
    """The nearest face on the ray's line that faces the same way, and its normal, which is zero if none does.

    The `face` of the last texel is tried first, as it mostly leaves little to search.
    """
    leaves, reach, normal = len(shape.tree) // 2, REACH, (0.0, 0.0, 0.0)
    slopes = 1 / (ray[0] + 1e-30), 1 / (ray[1] + 1e-30), 1 / (ray[2] + 1e-30)
    stack[0], stack[1], waiting = 1, leaves + face, 2
    while waiting:
        waiting -= 1
        box = stack[waiting]
        if box < leaves:
            for child in (2 * box, 2 * box + 1):
                stack[waiting] = child
                waiting += _crosses(shape.tree, child, point, slopes, reach)
            continue
        first = 3 * (box - leaves)
        distance, s, t = _hit(shape.corners, first, point, ray)
        if distance < reach:
            face, reach, normal = box - leaves, distance, mixed(shape.normals, first, (1 - s - t, s, t))
    return face, normal


@inline
def _crosses(tree: np.ndarray, box: int, point: Vector, slopes: Vector, reach: float) -> bool:
    near, far = -reach, reach
    for axis in range(3):
        low, high = (
            (tree[box, axis] - point[axis]) * slopes[axis],
            (-tree[box, 3 + axis] - point[axis]) * slopes[axis],
        )
        near, far = max(near, min(low, high)), min(far, max(low, high))
    return (near <= far + 1e-5) & (tree[box, 0] < np.inf)


@inline
def _hit(corners: np.ndarray, first: int, point: Vector, ray: Vector) -> Vector:
    """How far along the line, either way, a face lies, and the weights of its second and third corner."""
    a = row(corners, first)
    ab, ac, offset = sub(row(corners, first + 1), a), sub(row(corners, first + 2), a), sub(point, a)
    across, turned = cross(ab, ac), cross(ray, offset)
    facing = dot(across, ray)
    s, t = dot(ac, turned) / facing, -dot(ab, turned) / facing
    is_hit = (facing > 0) & (min(s, t, 1 - s - t) > -1e-5)
    return abs(dot(offset, across) / facing) if is_hit else np.inf, s, t


@kernel
def _mark_creases(image: np.ndarray, creases: np.ndarray) -> None:
    for y in range(1, len(image)):
        for x in range(1, len(image)):
            for v, u in ((y - 1, x), (y, x - 1)):
                step = sub(row(image[y], x), row(image[v], u))
                if dot(step, step) > CREASE**2:
                    creases[y, x] = creases[v, u] = True
