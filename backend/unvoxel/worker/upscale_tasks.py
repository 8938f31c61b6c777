"""Upscaling Blender's objects. Those that bear on each other come in one request, as the parts of a scene."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from unvoxel.blocks.finding import limbs_in, model_in
from unvoxel.blocks.grid import Blocks
from unvoxel.blocks.model import Model
from unvoxel.blocks.sizing import with_common_size
from unvoxel.blocks.source import SourceMaterial, SourceMesh
from unvoxel.core.errors import UnvoxelError
from unvoxel.core.files import about
from unvoxel.core.mesh import Surface, placed
from unvoxel.core.palette import Material
from unvoxel.core.parts import Part
from unvoxel.core.progress import part
from unvoxel.options import Options
from unvoxel.result import Result
from unvoxel.sets import baked
from unvoxel.worker.events import load_torch, progress
from unvoxel.worker.mesh_arrays import chain_arrays, image_arrays, with_members
from unvoxel.worker.serving import Values

MOST_SWATCHES = 48
_ALONE = {"world": np.eye(4).tolist(), "moves": False, "reel": None}


@dataclass
class _Member:
    """One mesh to upscale, or a neighbour that only shows where it ends."""

    request: Values
    options: Options
    model: Model
    face_limbs: np.ndarray  # (F,) of its source
    is_resized: bool = False  # Whether its block size is another's.

    @property
    def places(self) -> list[Values]:
        return self.request.get("places", [_ALONE])

    def resize(self, model: Model | None) -> None:
        if model and any(
            ours is not theirs for ours, theirs in zip(self.model.grids, model.grids, strict=True)
        ):
            self.model, self.is_resized = model, True


def upscale(request: Values, arrays: Values) -> Values:
    member = _found(request, arrays)
    (result,) = baked(_unbaked([member], [member]), member.options, progress)
    return _reply(member, result) | image_arrays(result.surface)


def upscale_set(request: Values, arrays: Values) -> Values:
    """Requests to upscale, whose arrays are named "NUMBER.NAME". Those that ask for one atlas share it."""
    members: list[_Member] = []
    by_number: list[Values] = [{} for _ in request["members"]]
    for key, array in arrays.items():
        by_number[int(key.partition(".")[0])][key.partition(".")[2]] = array
    for each, own in zip(request["members"], by_number, strict=True):
        try:
            with about(each["name"]):
                members.append(_found(each, own))
        except UnvoxelError:
            if not each.get("is_neighbour"):
                raise
    wanted = [member for member in members if not member.request.get("is_neighbour")]
    _share_size([each for each in wanted if each.request.get("is_new") and not each.options.block_size])
    results = _unbaked(members, wanted)
    sharing = [number for number, member in enumerate(wanted) if member.options.atlas]
    on_atlas = baked([results[at] for at in sharing], wanted[sharing[0]].options, progress) if sharing else []
    objects, shared = {}, iter(on_atlas)
    for number, (member, result) in enumerate(zip(wanted, results, strict=True)):
        if member.options.atlas:
            objects[str(number)] = _reply(member, next(shared)) | {"texture_name": "Atlas"}
        else:
            (result,) = baked([result], member.options, progress)
            objects[str(number)] = _reply(member, result) | image_arrays(result.surface)
    return with_members("objects", objects) | (image_arrays(on_atlas[0].surface) if on_atlas else {})


def detect(request: Values, arrays: Values) -> Values:
    member = _found(request, arrays)
    notes = [note for grid in member.model.grids for note in grid.notes]
    return {"grid": _grid(member), "notes": list(dict.fromkeys(notes))}


def options_of(request: Values) -> Options:
    """JSON has no tuples."""
    values: Values = {k: tuple(v) if isinstance(v, list) else v for k, v in request["options"].items()}
    return Options(**values)


def source_mesh(request: Values, arrays: Values) -> SourceMesh:
    materials = tuple(
        SourceMaterial(
            **each | {"colour": tuple(each["colour"]), "properties": Material(**each["properties"])},
            texture=arrays.get(f"texture{index}"),
            glow=arrays.get(f"glow{index}"),
        )
        for index, each in enumerate(request["materials"])
    )
    optional = {name: arrays.get(name) for name in ("colours", "uvs", "face_materials", "locked", "bones")}
    return SourceMesh(
        arrays["vertices"], arrays["faces"], materials=materials, notes=tuple(request["notes"]), **optional
    )


def _found(request: Values, arrays: Values) -> _Member:
    progress("Finding the blocks")
    options, mesh = options_of(request), source_mesh(request, arrays)

    def as_asked(blocks: Blocks) -> Blocks:
        if blocks.locked is not None:
            blocks = replace(blocks, locked=None, styles={request["selection_style"]: blocks.locked})
        return replace(blocks, fit="inside") if request["fit"] == "inside" else blocks

    limbs = limbs_in(mesh, options)
    member = _Member(request, options, model_in(mesh, options, limbs).with_grids(as_asked), limbs)
    if not options.block_size and (member.model.limbs or request.get("shared_size")):
        member.resize(with_common_size([Part("", member.model)], request.get("shared_size"))[0].model)
    return member


def _share_size(members: list[_Member]) -> None:
    parts = [Part("", member.model, np.array(member.places[0]["world"])) for member in members]
    for member, resized in zip(members, with_common_size(parts), strict=True):
        member.resize(resized.model)


def _unbaked(members: list[_Member], wanted: list[_Member]) -> list[Result]:
    load_torch(wanted[0].options.device)
    from unvoxel.upscaling.scenes import upscale_models

    parts = _parts(members)
    alike: dict[Options, list[Model]] = {}
    for member in wanted:  # The block size is in each one's own units, and has been used.
        alike.setdefault(replace(member.options, block_size=None), []).append(member.model)
    surfaces: dict[Model, Surface] = {}
    for options, models in alike.items():
        share = part(progress, len(surfaces) / len(wanted), (len(surfaces) + len(models)) / len(wanted))
        surfaces |= zip(models, upscale_models(parts, models, options, share), strict=True)
    return [Result(surface := surfaces[member.model], np.eye(4), surface.notes) for member in wanted]


def _parts(members: list[_Member]) -> list[Part[Model]]:
    places = [(member.model, place) for member in members for place in member.places]
    reels = list({place["reel"] for _, place in places} - {None})
    parts: list[Part[Model]] = [Part("") for _ in reels]
    for model, place in places:
        world = np.array(place["world"])
        if place["reel"] is None:
            parts.append(Part("", model, world, poses=world[None] if place["moves"] else None))
        else:
            parts.append(Part("", model, world, reels.index(place["reel"]), shown=np.ones(1, bool)))
    return parts


def _reply(member: _Member, result: Result) -> Values:
    reply = chain_arrays(placed(result.surface, np.array(member.request["to_object"])))
    limbs = {"face_limbs": member.face_limbs} if member.model.limbs else {}
    return reply | limbs | {"grid": _grid(member), "notes": result.notes}


def _grid(member: _Member) -> Values:
    """What the panel shows of the blocks."""
    grids, counts = member.model.grids, Counter[str]()
    for grid in grids:
        uses = np.bincount(grid.labels[grid.filled])
        for label in np.argsort(-uses, kind="stable")[: min(np.count_nonzero(uses), MOST_SWATCHES)]:
            counts["#" + bytes(grid.palette.colours[label]).hex()] += int(uses[label])
    main = max(grids, key=lambda grid: grid.labels.size) if member.model.limbs else grids[0]
    return {
        "shape": main.labels.shape,
        "block_size": main.block_size,
        "limbs": len(set(member.model.limbs)),
        "is_resized": member.is_resized,
        "colours": [colour for colour, _ in counts.most_common(MOST_SWATCHES)],
    }
