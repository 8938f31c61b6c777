"""Upscale and Update: read the sources now, and put the results in their place when all are done."""

import hashlib
import json
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from .. import session
from ..errors import UnvoxelError
from ..handwork import placement, renewing
from ..jobs.drafts import Draft
from ..jobs.orders import Done, Order, as_one, fulfil, listed
from ..options import UPSCALING, backend_options, restore, snapshot
from ..preferences import computer_options
from ..process.runner import Steps
from ..records import RECORD_VERSION, check_can_update
from ..scene import meshes
from ..scene.frames import FRAME_KEY
from ..scene.objects import present_objects
from ..scene.sources import Reader, Source
from . import company, inheriting, objects, snapping
from .assets.levels import renew_levels
from .assets.sets import with_their_sets
from .settings import Settings, sources_of

MADE_FROM_KEY = "unvoxel_made_from"  # On a result's mesh: its wish's fingerprint.
Objects = list[bpy.types.Object]
Entry = tuple[Objects, Settings, bpy.types.Object | None]  # Sources, and the result that they have.


@dataclass
class Wish:
    """One result to make. Wishes that give the same mesh share an order."""

    name: str
    sources: list[int]  # The session_uid of each that is present.
    parts: list[placement.Part | None]  # For each of the record's sources; None while it is away.
    replaces: int  # The result to update, or 0.
    settings: dict[str, Any]
    source: Source
    request: dict[str, Any]
    place: dict[str, Any]  # Among other objects. Like the next, it is no part of the fingerprint.
    shared_size: float

    @cached_property
    def fingerprint(self) -> str:
        """The same for wishes that give the same mesh."""
        request = self.request | {"options": self.request["options"] | {"device": None}}
        digest = hashlib.sha1(json.dumps([request, list(self.source.rig)]).encode())
        for array in (*self.source.arrays.values(), *(each.values for each in self.source.rig.values())):
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()


def request_for(task: str, source: Source, settings: Settings) -> dict[str, Any]:
    options = backend_options(settings) | computer_options(UPSCALING)
    if options["block_size"]:
        options["block_size"] /= source.unit  # The artist measures it in the world.
    return {
        "task": task,
        "options": options,
        "selection_style": settings.selection_style,
        **source.description,
    }


def describe_grid(grid: dict[str, Any], unit: float) -> str:
    units = bpy.context.scene.unit_settings
    size = grid["block_size"] * unit * units.scale_length
    length = bpy.utils.units.to_string(units.system, "LENGTH", size, precision=3)
    shape = " × ".join(map(str, grid["shape"]))
    return f"{grid['limbs']} limbs, in blocks of {length}" if grid["limbs"] else f"{shape} blocks of {length}"


def groups_of(selection: Objects, settings: Settings) -> list[Objects]:
    """Frames are never merged: they are not there at the same time."""
    together = [obj for obj in selection if (settings.as_one or settings.merge) and FRAME_KEY not in obj]
    return [together] * bool(together) + [[obj] for obj in selection if not together or FRAME_KEY in obj]


def upscale(selection: Objects, settings: Settings) -> Steps:
    return _order([(group, settings, None) for group in groups_of(selection, settings)])


def update(results: Objects) -> Steps:
    with company.changed_alike(results):
        return _order(
            [(present_sources(each), each.unvoxel.settings, each) for each in with_their_sets(results)]
        )


def present_sources(result: bpy.types.Object) -> Objects:
    """What a result can be updated from."""
    sources = objects.blocks_of([result])
    if not sources:
        raise UnvoxelError(
            f'The blocks of "{result.name}" were deleted, or are in an excluded collection, '
            "so it cannot be updated."
        )
    check_can_update(result, result.unvoxel.version)
    return sources


def wish_for(reader: Reader, group: Objects, settings: Settings, result: bpy.types.Object | None) -> Wish:
    source, linked = reader.source(group, settings.blocky_selection), sources_of(result) if result else group
    present = {obj: placement.Part(np.array(reader.matrices[obj]), reader.points(obj)) for obj in group}
    parts, notes = [present.get(obj) for obj in linked], source.description["notes"]
    if away := [obj.name for obj in linked if obj and obj not in present]:
        notes.append(f"Left out until they are back in the view layer: {listed(away)}.")
    size = result and settings.auto_block_size and settings.auto_resolution and result.unvoxel.block_size
    vertices = snapping.snapped(source.arrays["vertices"], size) if size else None
    if vertices is not None and not placement.were_transformed(result, parts):
        source.arrays["vertices"] = vertices
        notes.append(snapping.NOTE)
    uids, replaces = [obj.session_uid for obj in group], result.session_uid if result else 0
    request = request_for("upscale", source, settings)
    place, shared_size = (
        company.place_of(group[0], source.to_world),
        result.unvoxel.shared_size if result else 0,
    )
    return Wish(group[0].name, uids, parts, replaces, snapshot(settings), source, request, place, shared_size)


def _order(entries: list[Entry]) -> Steps:
    reader, refused, wishes, firsts = Reader([obj for group, _, _ in entries for obj in group]), [], [], []
    for group, settings, result in entries:
        try:
            wishes.append(wish_for(reader, group, settings, result))
            firsts.append(group[0])
        except UnvoxelError as error:
            refused.append((group[0].name, str(error)))
    return fulfil(orders_for(wishes, firsts), _place_all, refused)


def orders_for(wishes: list[Wish], firsts: Objects) -> list[Order]:
    """Wishes that bear on each other go in one job. `firsts` are their first sources."""
    alike: dict[str, int] = {}
    links = company.families(firsts)
    for index, wish in enumerate(wishes):
        keys = [wish.fingerprint, *["atlas"] * wish.request["options"]["atlas"]]
        links += [(alike.setdefault(key, index), index) for key in keys]
    own = {uid for wish in wishes for uid in wish.sources}
    beside, orders = company.neighbours(firsts, own), []
    for family in company.linked_sets(len(wishes), links):
        results = dict.fromkeys(result for index, result in beside if index in family)
        members, others = _by_mesh([wishes[index] for index in family], _neighbour_wishes(list(results)))
        if len(members) + len(others) > 1:
            is_atlas = sum(order.request["options"]["atlas"] for order in members) > 1
            name = "Atlas" if is_atlas else listed([each.name for each in members])
            members = [replace(as_one(name, "upscale_set", members, others), can_part=not is_atlas)]
        orders += members
    return orders


def _by_mesh(wishes: list[Wish], neighbours: list[Wish]) -> tuple[list[Order], list[Order]]:
    """Linked duplicates are upscaled once, and stay linked. The second list has what only neighbours use."""
    orders: dict[str, Order] = {}
    for number, wish in enumerate([*wishes, *neighbours]):
        request = wish.request | {"places": [], "shared_size": wish.shared_size, "is_new": not wish.replaces}
        order = orders.setdefault(wish.fingerprint, Order(wish.name, request, wish.source.arrays, []))
        order.request["places"].append(wish.place)
        order.purpose += [wish] * (number < len(wishes))
    return [each for each in orders.values() if each.purpose], [
        each for each in orders.values() if not each.purpose
    ]


def _neighbour_wishes(results: Objects) -> list[Wish]:
    """One that cannot be read has no say."""
    wishes = []
    for result in results:
        with suppress(UnvoxelError):
            sources = present_sources(result)
            wishes.append(wish_for(Reader(sources), sources, result.unvoxel.settings, result))
    return wishes


def _place_all(done: list[Done]) -> None:
    present, results, new = present_objects(), [], []
    for each in done:
        sharing = defaultdict(list)  # The wishes, by the mesh that they replace.
        for wish in each.order.purpose:
            sharing[present[wish.replaces].data if wish.replaces in present else None].append(wish)
        for old, wishes in sharing.items():
            mesh = old or each.drafts[0].finish(f"{wishes[0].name} Smooth")
            group = [present.get(wish.replaces) or _new_result(wish, mesh, present) for wish in wishes]
            give_mesh(group, wishes, each.drafts[0], is_new=not old)
            for result, wish in zip(group, wishes, strict=True):
                restore(result.unvoxel.settings, wish.settings)
            results += group
            new += [] if old else group
        for note in each.reply.values["notes"]:
            session.say("WARNING", f"{each.order.name}: {note}" if len(done) > 1 else note)
    present = present_objects()
    objects.follow_hierarchy(set(new))
    objects.swap(objects.blocks_of(results), [obj for obj in results if obj.session_uid in present])
    meshes.show_colours(results[0])
    session.say("INFO", f"Done: {sum(len(obj.data.polygons) for obj in results):,} triangles.")


def _new_result(wish: Wish, mesh: bpy.types.Mesh, present: dict[int, bpy.types.Object]) -> bpy.types.Object:
    name, parts = f"{wish.name} Smooth", [part for part in wish.parts if part]
    if wish.sources[0] in present:
        result = objects.stand_in(name, present[wish.sources[0]], mesh)
    else:
        session.say("WARNING", f'"{wish.name}" was deleted during the job. Its result is where it stood.')
        result = bpy.data.objects.new(name, mesh)
        result.matrix_world = Matrix(parts[0].world)
        bpy.context.scene.collection.objects.link(result)
    wish.parts = [*parts]
    result.unvoxel.sources.clear()
    for uid in wish.sources:
        result.unvoxel.sources.add().object = present.get(uid)
    return result


def give_mesh(results: Objects, wishes: list[Wish], draft: Draft, is_new: bool = False) -> None:
    """For results that share their mesh."""
    result, wish, grid = results[0], wishes[0], draft.reply.values["grid"]
    vertices, keys_before = draft.reply.arrays["vertices"], inheriting.shape_key_names(result)
    pose = np.eye(4) if is_new else placement.place_among(result, wish.parts, vertices)
    inherited = inheriting.rig_at(draft.reply.arrays, wish.source)
    delivery = renewing.Delivery(draft, pose, inherited, wish.parts, grid["block_size"])
    (renewing.start if is_new else renewing.renew)(results, delivery)
    inheriting.animate_new_keys(result, keys_before)
    renew_levels(results, delivery, is_new)
    result.data[MADE_FROM_KEY] = wish.fingerprint
    is_on_grid = snapping.is_on_grid(wish.source.arrays["vertices"], grid["block_size"])
    for each, wish in zip(results, wishes, strict=True):
        record = each.unvoxel
        record.version, record.grid = RECORD_VERSION, describe_grid(grid, wish.source.unit)
        record.made_with = json.dumps(wish.settings)
        record.shared_size = grid["block_size"] * grid["is_resized"]
        record.colours, record.block_size = " ".join(grid["colours"]), grid["block_size"] * is_on_grid
