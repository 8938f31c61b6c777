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
from ..preferences import preferences
from ..process.runner import Reply, Steps
from ..scene import meshes, objects, snapping
from ..scene.sources import Reader, Source
from ..settings import RECORD_VERSION, Settings, backend_options, restore, snapshot
from . import backend
from .deliver import deliver, where
from .drafts import Draft, draft_mesh

MADE_FROM_KEY = "unvoxel_made_from"  # On a result's mesh: its order's fingerprint.


@dataclass
class Order:
    """One result to make. It holds no reference to Blender's data, which an undo would break."""

    name: str
    sources: list[int]  # Each one's session_uid.
    replaces: int | None  # The result to update.
    matrix: Matrix  # Where the first source stood.
    settings: dict[str, Any]
    source: Source
    request: dict[str, Any]

    @cached_property
    def fingerprint(self) -> str:
        """The same for orders that give the same mesh."""
        request = self.request | {"options": self.request["options"] | {"device": None}}
        digest = hashlib.sha1(json.dumps([request, self.source.vertex_groups]).encode())
        for array in self.source.arrays.values():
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
    size = (
        result.unvoxel.block_size if result and settings.auto_block_size and settings.auto_resolution else 0
    )
    if size and (vertices := snapping.snapped(source.arrays["vertices"], size)) is not None:
        source.arrays["vertices"] = vertices
        source.description["notes"].append(snapping.NOTE)
    uids = [obj.session_uid for obj in group]
    request = request_for("upscale", source, settings)
    replaces = result.session_uid if result else None
    return Order(
        group[0].name, uids, replaces, reader.matrices[group[0]], snapshot(settings), source, request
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
        mesh, reply = draft.finish(), draft.reply
        for order in orders:
            mine = [present[uid] for uid in order.sources if uid in present]
            results.append(_place(order, mesh, present))
            _record(results[-1], order, mine, reply)
            sources += mine
            triangles += len(mesh.polygons)
        finish_mesh(results[-1], orders[0], reply)
        for note in reply.values["notes"]:
            session.say("WARNING", f"{orders[0].name}: {note}" if len(done) > 1 else note)
    present = objects.present_objects()
    objects.swap(sources, [obj for obj in results if obj.session_uid in present])
    meshes.show_colours(results[0])
    session.say("INFO", f"Done: {triangles:,} triangles.")


def _place(order: Order, mesh: bpy.types.Mesh, present: dict[int, bpy.types.Object]) -> bpy.types.Object:
    name = f"{order.name} Smooth"
    if order.replaces in present:
        result = present[order.replaces]
        meshes.replace_mesh(result, mesh)
        return result
    if order.sources[0] in present:
        return objects.stand_in(name, present[order.sources[0]], mesh)
    session.say("WARNING", f'"{order.name}" was deleted during the job. Its result is where it stood.')
    result = bpy.data.objects.new(name, mesh)
    result.matrix_world = order.matrix
    bpy.context.scene.collection.objects.link(result)
    return result


def _record(result: bpy.types.Object, order: Order, sources: list[bpy.types.Object], reply: Reply) -> None:
    record = result.unvoxel
    record.version = RECORD_VERSION
    restore(record.settings, order.settings)
    record_grid(result, order, reply)
    record.sources.clear()
    for source in sources:
        record.sources.add().object = source


def record_grid(result: bpy.types.Object, order: Order, reply: Reply) -> None:
    result.unvoxel.grid = describe_grid(reply.values["grid"], order.source.unit)
    result.unvoxel.colours = " ".join(reply.values["grid"]["colours"])
    size = reply.values["grid"]["block_size"]
    result.unvoxel.block_size = size if snapping.is_on_grid(order.source.arrays["vertices"], size) else 0


def finish_mesh(result: bpy.types.Object, order: Order, reply: Reply) -> None:
    """What belongs to the mesh, but can be set only once an object has it."""
    result.data[MADE_FROM_KEY] = order.fingerprint
    if "weights" in reply.arrays:
        meshes.add_weights(result, order.source.vertex_groups, reply.arrays["weights"])
