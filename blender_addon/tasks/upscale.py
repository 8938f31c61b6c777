"""Upscale and Update: read the sources now, and put the results in their place when all are done."""

import contextlib
import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from .. import session
from ..errors import UnvoxelError
from ..handwork import inheriting, placement, renewing
from ..handwork.placement import Part
from ..preferences import preferences
from ..process.runner import Steps
from ..scene import meshes, objects, snapping
from ..scene.sources import Reader, Source
from ..settings import RECORD_VERSION, Settings, backend_options, restore, snapshot, sources_of
from . import backend
from .deliver import deliver, where
from .drafts import Draft, draft_mesh

MADE_FROM_KEY = "unvoxel_made_from"  # On a result's mesh: its order's fingerprint.


@dataclass
class Order:
    """One result to make. It holds no reference to Blender's data, which an undo would break."""

    name: str
    sources: list[int]  # The session_uid of each that is present.
    parts: list[Part | None]  # For each of the record's sources; None while it is excluded or deleted.
    replaces: int  # The result to update, or 0.
    matrix: Matrix  # Where the first source stood.
    settings: dict[str, Any]
    source: Source
    request: dict[str, Any]

    @cached_property
    def fingerprint(self) -> str:
        """The same for orders that give the same mesh."""
        request = self.request | {"options": self.request["options"] | {"device": None}}
        digest = hashlib.sha1(json.dumps([request, list(self.source.rig)]).encode())
        for array in (*self.source.arrays.values(), *(each.values for each in self.source.rig.values())):
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()


def request_for(task: str, source: Source, settings: Settings) -> dict[str, Any]:
    options = backend_options(settings) | {"device": preferences().device}
    if options["block_size"]:
        options["block_size"] /= source.unit  # The artist measures it in the world.
    return {"task": task, "options": options, **source.description}


def describe_grid(grid: dict[str, Any], unit: float) -> str:
    units = bpy.context.scene.unit_settings
    size = grid["block_size"] * unit * units.scale_length
    length = bpy.utils.units.to_string(units.system, "LENGTH", size, precision=3)
    shape = " × ".join(map(str, grid["shape"]))
    return f"{shape} blocks of {length}"


def groups_of(selection: list[bpy.types.Object], settings: Settings) -> list[list[bpy.types.Object]]:
    return [selection] if settings.as_one else [[obj] for obj in selection]


def upscale(selection: list[bpy.types.Object], settings: Settings) -> Steps:
    reader = Reader(selection)
    return _run([_order(reader, group, settings, None) for group in groups_of(selection, settings)], where())


def update(results: list[bpy.types.Object]) -> Steps:
    groups = {result: present_sources(result) for result in results}
    reader = Reader([obj for sources in groups.values() for obj in sources])
    orders = [_order(reader, sources, result.unvoxel.settings, result) for result, sources in groups.items()]
    return _run(orders, where())


def present_sources(result: bpy.types.Object) -> list[bpy.types.Object]:
    """What a result can be updated from."""
    sources = objects.blocks_of([result])
    if not sources:
        raise UnvoxelError(
            f'The blocks of "{result.name}" were deleted, or are in an excluded collection, '
            "so it cannot be updated."
        )
    if result.unvoxel.version > RECORD_VERSION:
        raise UnvoxelError(f'"{result.name}" was made by a newer Unvoxel. Update the add-on.')
    return sources


def order_for(
    reader: Reader, group: list[bpy.types.Object], settings: Settings, result: bpy.types.Object | None
) -> Order:
    source = reader.source(group, settings.blocky_selection)
    present = {obj: Part(np.array(reader.matrices[obj]), reader.points(obj)) for obj in group}
    parts = [present.get(obj) for obj in (sources_of(result) if result else group)]
    if away := [obj.name for obj in (sources_of(result) if result else ()) if obj and obj not in present]:
        source.description["notes"].append(
            f"Left out until they are back in the view layer: {', '.join(away)}."
        )
    size = result and settings.auto_block_size and settings.auto_resolution and result.unvoxel.block_size
    vertices = snapping.snapped(source.arrays["vertices"], size) if size else None
    if vertices is not None and not placement.were_transformed(result, parts):
        source.arrays["vertices"] = vertices
        source.description["notes"].append(snapping.NOTE)
    uids = [obj.session_uid for obj in group]
    request = request_for("upscale", source, settings)
    replaces = result.session_uid if result else 0
    return Order(
        group[0].name, uids, parts, replaces, reader.matrices[group[0]], snapshot(settings), source, request
    )


def _order(
    reader: Reader, group: list[bpy.types.Object], settings: Settings, result: bpy.types.Object | None
) -> Order | str:
    """The order, or what is wrong with its source."""
    try:
        return order_for(reader, group, settings, result)
    except UnvoxelError as error:
        return f"{group[0].name}: {error}"


def _run(entries: list[Order | str], place: tuple[int, str]) -> Steps:
    problems = [entry for entry in entries if isinstance(entry, str)]
    alike: dict[str, list[Order]] = {}  # Linked duplicates are upscaled once, and stay linked.
    for order in entries:
        if isinstance(order, Order):
            alike.setdefault(order.fingerprint, []).append(order)
    done = []
    with contextlib.ExitStack() as leftovers:
        for number, orders in enumerate(alike.values(), 1):
            first = orders[0]
            title = first.name + (f" ({number} of {len(alike)})" if len(alike) > 1 else "")
            try:
                reply = yield from backend.ask(title, first.request, first.source.arrays)
                done.append((orders, (yield from draft_mesh(f"{first.name} Smooth", reply, leftovers))))
            except UnvoxelError as error:
                problems.append(f"{first.name}: {error}")
        if done:
            yield from deliver(lambda: _place_all(done), place)
    if problems:
        more = [f"{len(problems) - 3} more failed."] if len(problems) > 3 else []
        raise UnvoxelError("\n".join(problems[:3] + more))


def _place_all(done: list[tuple[list[Order], Draft]]) -> None:
    present = objects.present_objects()
    results, sources, triangles = [], [], 0
    for orders, draft in done:
        sharing: dict[bpy.types.Mesh | None, list[Order]] = {}  # By the mesh that they replace.
        for order in orders:
            sharing.setdefault(
                present[order.replaces].data if order.replaces in present else None, []
            ).append(order)
            sources += [present[uid] for uid in order.sources if uid in present]
            triangles += len(draft.reply.arrays["faces"])
        for mesh, alike in sharing.items():
            group = (
                [present[order.replaces] for order in alike] if mesh else _new_results(alike, draft, present)
            )
            for note in give_mesh(group, alike, draft, is_new=not mesh):
                session.say("WARNING", f"{orders[0].name}: {note}" if len(done) > 1 else note)
            for result, order in zip(group, alike, strict=True):
                restore(result.unvoxel.settings, order.settings)
            results += group
    present = objects.present_objects()
    if any(not order.replaces for orders, _ in done for order in orders):
        objects.follow_hierarchy()
    objects.swap(sources, [obj for obj in results if obj.session_uid in present])
    meshes.show_colours(results[0])
    session.say("INFO", f"Done: {triangles:,} triangles.")


def _new_results(
    orders: list[Order], draft: Draft, present: dict[int, bpy.types.Object]
) -> list[bpy.types.Object]:
    mesh, results = draft.finish(), []
    for order in orders:
        name = f"{order.name} Smooth"
        if order.sources[0] in present:
            result = objects.stand_in(name, present[order.sources[0]], mesh)
        else:
            session.say(
                "WARNING", f'"{order.name}" was deleted during the job. Its result is where it stood.'
            )
            result = bpy.data.objects.new(name, mesh)
            result.matrix_world = order.matrix
            bpy.context.scene.collection.objects.link(result)
        order.parts = [part for part in order.parts if part]
        result.unvoxel.sources.clear()
        for uid in order.sources:
            result.unvoxel.sources.add().object = present.get(uid)
        results.append(result)
    return results


def give_mesh(results: list[bpy.types.Object], orders: list[Order], draft: Draft, is_new: bool) -> list[str]:
    """For results that share their mesh. Returns what the artist should know."""
    result, order, reply = results[0], orders[0], draft.reply
    inherited = inheriting.rig_at(reply.arrays["vertices"], order.source)
    keys_before, grid = inheriting.shape_key_names(result), reply.values["grid"]
    if is_new:
        renewing.start(result, renewing.Delivery(draft, np.eye(4), inherited, order.parts))
    else:
        pose = placement.place_among(result, order.parts, reply.arrays["vertices"])
        renewing.renew(results, renewing.Delivery(draft, pose, inherited, order.parts, grid["block_size"]))
    inheriting.animate_new_keys(result, keys_before)
    result.data[MADE_FROM_KEY] = order.fingerprint
    is_on_grid = snapping.is_on_grid(order.source.arrays["vertices"], grid["block_size"])
    for each, order in zip(results, orders, strict=True):
        record = each.unvoxel
        record.version, record.grid = RECORD_VERSION, describe_grid(grid, order.source.unit)
        record.colours, record.block_size = " ".join(grid["colours"]), grid["block_size"] * is_on_grid
    return reply.values["notes"]
