"""Which faces of a mesh are separate shapes, because their source says so and they can stand alone."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from unvoxel.blocks.dressing import dressed_sets
from unvoxel.blocks.source import SourceMesh, whole_mesh
from unvoxel.core.graphs import linked
from unvoxel.core.parts import Part, world_transforms
from unvoxel.core.transforms import transformed

_MOST_BOXES = 6  # Of one name under one parent. More are what a shape is built of, and not its parts.
_COMPLETED = 0.55  # Of a patch's open corners. With more of them closed by other patches, it is no shape.
_WELD = 1e-5  # Of the whole's size.


def limbs_of(mesh: SourceMesh) -> np.ndarray:
    """(F,) from 0: for each face, its limb. A skin that runs from bone to bone is one limb."""
    if mesh.bones is None or (mesh.bones == mesh.bones[0]).all():
        return np.zeros(len(mesh.faces), np.int32)
    bones = np.unique(mesh.bones, return_inverse=True)[1]
    joints = np.unique(_places(mesh.vertices) * (bones.max() + 1) + bones, return_inverse=True)[1][mesh.faces]
    islands = linked(joints.max() + 1, joints[:, [0, 0]].ravel(), joints[:, 1:].ravel())[joints[:, 0]]
    pairs, votes = np.unique(islands[:, None] * np.int64(len(bones)) + bones[mesh.faces], return_counts=True)
    main_bones = dict(divmod(pair, len(bones)) for pair in pairs[votes.argsort(kind="stable")].tolist())
    limbs = np.unique([main_bones[island] for island in sorted(main_bones)], return_inverse=True)[1][islands]
    return _completed(mesh, limbs)[limbs]


def with_shapes_whole(parts: Sequence[Part[SourceMesh]]) -> list[Part[SourceMesh]]:
    """Parts that only make a shape together, as a node for each material or block does, become one."""
    parts, worlds = list(parts), world_transforms(parts)
    for find in (_bricks, _patches, _dressing):
        meshes = {
            at: replace(part, transform=worlds[at], parent=None)
            for at, part in enumerate(parts)
            if part.model
        }
        for first, *others in find(parts, meshes) if len(meshes) > 1 else ():
            back = np.linalg.inv(worlds[first])
            members = [replace(meshes[at], transform=back @ worlds[at]) for at in (first, *others)]
            parts[first] = replace(parts[first], model=whole_mesh(members))
            for at in others:
                parts[at] = replace(parts[at], model=None)
    return parts


def _bricks(parts: list[Part[SourceMesh]], meshes: dict[int, Part[SourceMesh]]) -> list[list[int]]:
    """Many boxes of one name and parent, most of which touch another."""
    alike: dict[tuple, dict[int, tuple]] = defaultdict(dict)
    for at, part in meshes.items():
        if part.model and len(part.model.faces) <= 12:
            corners = transformed(part.model.vertices[part.model.faces.ravel()], part.transform)
            alike[parts[at].parent, re.sub(r"[\W\d_]+$", "", part.name)][at] = corners.min(0), corners.max(0)
    return [
        list(boxes)
        for boxes in alike.values()
        if len(boxes) > _MOST_BOXES and _mostly_touch(np.array(list(boxes.values())))
    ]


def _mostly_touch(boxes: np.ndarray) -> bool:
    """Whether most of `boxes` (N, 2, 3) touch a near one, or nearly do."""
    from scipy.spatial import KDTree  # Slow to import, and most models have one part.

    centres, reach = boxes.mean(1), 0.7 * (boxes[:, 1] - boxes[:, 0])
    near = KDTree(centres).query(centres, _MOST_BOXES + 1)[1][:, 1:]
    return bool(
        (abs(centres[near] - centres[:, None]) <= reach[near] + reach[:, None]).all(2).any(1).mean() > 0.5
    )


def _patches(parts: list[Part[SourceMesh]], meshes: dict[int, Part[SourceMesh]]) -> list[list[int]]:
    counts = [len(part.model.faces) for part in meshes.values() if part.model]
    shapes = _completed(whole_mesh(list(meshes.values())), np.arange(len(counts)).repeat(counts))
    indices = np.array(list(meshes))
    return [indices[shapes == shape].tolist() for shape in np.flatnonzero(np.bincount(shapes) > 1)]


def _dressing(parts: list[Part[SourceMesh]], meshes: dict[int, Part[SourceMesh]]) -> list[list[int]]:
    counts = [len(part.model.faces) for part in meshes.values() if part.model]
    sets = dressed_sets(whole_mesh(list(meshes.values())), np.arange(len(counts)).repeat(counts))
    return [np.array(list(meshes))[each].tolist() for each in sets]


def _completed(mesh: SourceMesh, groups: np.ndarray) -> np.ndarray:
    """(G,) a number from 0 for each of the `groups` (F,), which is equal for patches of one surface.

    Each edge adds its line to its end and takes it from its start. On a closed surface all cancels, even
    where one edge runs beside several shorter ones. What is left marks the corners of its rim.
    """
    count, starts, ends = int(groups.max()) + 1, mesh.faces.ravel(), np.roll(mesh.faces, -1, 1).ravel()
    along = (mesh.vertices[ends] - mesh.vertices[starts]).astype(np.float32)
    along /= np.linalg.norm(along, axis=1, keepdims=True) + 1e-30
    corners, starts = np.unique(
        _places(mesh.vertices)[starts] * count + groups.repeat(3), return_inverse=True
    )
    ends = np.roll(starts.reshape(-1, 3), -1, 1).ravel()
    lines = (along[:, i] * along[:, j] for i, j in zip(*np.triu_indices(3), strict=True))
    left = np.stack([np.bincount(ends, line) - np.bincount(starts, line) for line in lines], 1)
    is_open = abs(left).max(1) > 0.05
    places, owners = np.divmod(corners[is_open], count)
    _, firsts, places = np.unique(places, return_index=True, return_inverse=True)
    is_closed = np.all([abs(np.bincount(places, line)) < 0.05 for line in left[is_open].T], 0)[places]
    is_patch = np.bincount(owners, is_closed, count) > _COMPLETED * np.bincount(owners, minlength=count)
    joins = is_closed & (np.bincount(places, is_patch[owners]) > 0)[places]
    return linked(count, owners[joins], owners[firsts[places[joins]]])


def _places(vertices: np.ndarray) -> np.ndarray:
    """(V,) int64 from 0, equal for vertices in one place."""
    vertices = np.nan_to_num(vertices, posinf=0, neginf=0)  # Loose ones may be anywhere.
    steps = (vertices - vertices.min(0)) / (np.ptp(vertices, axis=0).max() * _WELD + 1e-300)
    return np.unique((steps + 0.31).astype(np.int64) @ [1, 1 << 20, 1 << 40], return_inverse=True)[1]
