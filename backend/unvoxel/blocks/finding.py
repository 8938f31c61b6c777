"""The blocks of every part of a scene of meshes."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np

from unvoxel.blocks.alignment import find_alignment
from unvoxel.blocks.from_mesh import pieces_of
from unvoxel.blocks.grouping import limbs_of, with_shapes_whole
from unvoxel.blocks.model import Model, Scene
from unvoxel.blocks.sizing import with_common_size
from unvoxel.blocks.source import SourceMesh, is_flat, some_faces, whole_mesh
from unvoxel.core.errors import UnvoxelError
from unvoxel.core.mesh import scaled_normals
from unvoxel.core.parts import Part, placements, pruned, world_transforms
from unvoxel.core.transforms import affine
from unvoxel.options import Options


def scene_in(parts: Sequence[Part[SourceMesh]], options: Options) -> Scene:
    """Part by part, unless they are to be merged, or most of them are not blocky."""
    seen = placements(parts)
    is_whole = options.merge or (len(seen) > 1 and (options.resolution or not _is_blocky(seen)))
    if not is_whole and (scene := _found_apart(parts, options, _may_stay([mesh for _, mesh, _ in seen]))):
        return scene
    note = "The parts were merged, as the model is voxelised as a whole."
    return Scene([Part("", model_in(whole_mesh(parts), options))], () if options.merge else (note,))


def _found_apart(parts: Sequence[Part[SourceMesh]], options: Options, may_stay: bool) -> Scene | None:
    """Each mesh is searched once for all its instances, but for those that stretch it in another way."""
    sockets = {
        index
        for index, (part, world) in enumerate(zip(parts, world_transforms(parts), strict=True))
        if part.name and not part.model and np.linalg.det(world)
    }
    parts = with_shapes_whole(_without_flattened(parts))
    largest = max(placements(parts), key=lambda each: _size(*each[1:]))[1]
    models: dict[tuple, Model | None] = {}
    found: list[Part[Model]] = []
    notes, lead = [], 0.0
    for part, world in zip(parts, world_transforms(parts), strict=True):
        lengths = np.linalg.norm(world[:3, :3], axis=0)
        key = id(part.model), *(lengths / (1 if options.block_size else lengths.max() or 1)).round(4)
        if part.model and key not in models:
            try:
                models[key] = model = _found_upright(part.model, world, options, may_stay)
                lead += _vote(model, part.model, world) if may_stay else 1
            except UnvoxelError as error:
                if part.model is largest:
                    raise
                models[key] = None
                notes.append(f"The part {part.name} was left out. {error}")
        found.append(part.holding(models.get(key)))
    if lead <= 0:
        return None
    found = pruned(found, sockets)
    return Scene(found if options.block_size else with_common_size(found), tuple(notes))


def model_in(
    mesh: SourceMesh, options: Options, limbs: np.ndarray | None = None, may_stay: bool = False
) -> Model:
    """Faces that bones part are searched apart, and so stay apart. `limbs` (F,) are those, if known.

    One that is not blocky is voxelised, unless it `may_stay` as it is.
    """
    limbs = limbs_in(mesh, options) if limbs is None else limbs
    apart = [some_faces(mesh, limbs == limb) for limb in range(limbs.max() + 1)] if limbs.any() else []
    limbs_may_stay = _may_stay(apart)
    found = [Model(pieces_of(limb, options, limbs_may_stay)) for limb in apart]
    if sum(_vote(model, limb, np.eye(4)) for model, limb in zip(found, apart, strict=True)) <= 0:
        return Model(pieces_of(mesh, options, may_stay))
    numbers = tuple(limb for limb, model in enumerate(found) for _ in model.pieces)
    return Model(sum((model.pieces for model in found), ()), numbers)


def _may_stay(meshes: Sequence[SourceMesh]) -> bool:
    """Whether some may be left as they are. Sprites alone are still made one block thick."""
    return len(meshes) > 1 and not all(map(is_flat, meshes))


def _vote(model: Model, mesh: SourceMesh, world: np.ndarray) -> float:
    """The mesh's area, which is negative if its model has no blocks. A floor or a fin then has no say."""
    area = np.linalg.norm(scaled_normals(mesh.vertices @ world[:3, :3].T, mesh.faces), axis=1).sum()
    return float(area if model.grids else -area * (not is_flat(mesh)))


def limbs_in(mesh: SourceMesh, options: Options) -> np.ndarray:
    """(F,) from 0. A mesh that is to be merged or voxelised is one limb."""
    if mesh.bones is None or options.merge or options.resolution:
        return np.zeros(len(mesh.faces), np.int32)
    limbs = limbs_of(mesh)
    apart = [("", some_faces(mesh, limbs == limb), np.eye(4)) for limb in range(limbs.max() + 1)]
    return limbs * (len(apart) > 1 and _is_blocky(apart))


def _found_upright(mesh: SourceMesh, world: np.ndarray, options: Options, may_stay: bool) -> Model:
    """Searched at its size in the `world` (4, 4), and turned by quarters to lie as it does there."""
    lengths = np.linalg.norm(world[:3, :3], axis=0)
    rows, cosines = [0, 1, 2], abs(world[:3, :3]) / lengths
    columns = list(max(permutations(rows), key=lambda order: cosines[rows, order].sum()))
    frame = affine(0, 0)
    frame[rows, columns] = np.copysign(lengths[columns], world[rows, columns])
    return model_in(whole_mesh([Part("", mesh, frame)]), options, may_stay=may_stay).moved(
        np.linalg.inv(frame)
    )


def _without_flattened(parts: Sequence[Part[SourceMesh]]) -> list[Part[SourceMesh]]:
    """A scale of zero is how files hide a node."""
    worlds = world_transforms(parts)
    if not np.isfinite(worlds).all():
        raise UnvoxelError("A part of the model lies at NaN or infinity. Delete it first.")
    kept = [
        part if np.linalg.det(world) else part.holding(None)
        for part, world in zip(parts, worlds, strict=True)
    ]
    return kept if placements(kept) else [Part("", whole_mesh(parts))]


def _size(mesh: SourceMesh, world: np.ndarray) -> float:
    return float(np.linalg.norm(world[:3, :3] @ np.ptp(mesh.vertices[mesh.faces[:, 0]], axis=0)))


def _is_blocky(seen: Sequence[tuple[str, SourceMesh, np.ndarray]]) -> bool:
    """Whether most of the surface follows the axes of its own part."""
    distinct = {id(mesh): (mesh, world) for _, mesh, world in seen}.values()
    with np.errstate(all="ignore"):  # A part may have no area.
        found = [find_alignment((mesh.vertices @ world[:3, :3].T)[mesh.faces]) for mesh, world in distinct]
    return sum(each.areas @ np.where(each.face_axes < 0, -1, 1) for each in found) > 0
