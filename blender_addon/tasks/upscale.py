"""Upscale and Update: read the sources now, and put the results in their place when all are done."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

import bpy
from mathutils import Matrix

from .. import session
from ..errors import UnvoxelError
from ..preferences import preferences
from ..process.runner import Reply, Steps
from ..scene import meshes, objects
from ..scene.sources import Reader, Source
from ..settings import RECORD_VERSION, Settings, backend_options, restore, snapshot, sources_of
from . import backend
from .deliver import deliver, where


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
    present = objects.present_objects()
    groups = {}
    for result in results:
        sources = [obj for obj in sources_of(result) if obj and obj.session_uid in present]
        if not sources:
            raise UnvoxelError(
                f'The blocks of "{result.name}" were deleted, or are in an excluded collection, '
                "so it cannot be updated."
            )
        if result.unvoxel.version > RECORD_VERSION:
            raise UnvoxelError(f'"{result.name}" was made by a newer Unvoxel. Update the add-on.')
        groups[result] = sources
    reader = Reader([obj for sources in groups.values() for obj in sources])
    orders = [_order(reader, sources, result.unvoxel.settings, result) for result, sources in groups.items()]
    return _run(orders, where())


def _order(
    reader: Reader, group: list[bpy.types.Object], settings: Settings, result: bpy.types.Object | None
) -> Order | str:
    """The order, or what is wrong with its source."""
    name = group[0].name
    try:
        source = reader.source(group, settings.blocky_selection)
    except UnvoxelError as error:
        return f"{name}: {error}"
    uids = [obj.session_uid for obj in group]
    request = request_for("upscale", source, settings)
    replaces = result.session_uid if result else None
    return Order(name, uids, replaces, reader.matrices[group[0]], snapshot(settings), source, request)


def _run(entries: list[Order | str], place: tuple[int, str]) -> Steps:
    problems = [entry for entry in entries if isinstance(entry, str)]
    alike: dict[bytes, list[Order]] = {}  # Linked duplicates are upscaled once, and stay linked.
    for order in entries:
        if isinstance(order, Order):
            alike.setdefault(_fingerprint(order), []).append(order)
    done = []
    for number, orders in enumerate(alike.values(), 1):
        first = orders[0]
        title = first.name + (f" ({number} of {len(alike)})" if len(alike) > 1 else "")
        try:
            done.append((orders, (yield from backend.ask(title, first.request, first.source.arrays))))
        except UnvoxelError as error:
            problems.append(f"{first.name}: {error}")
    if done:
        yield from deliver(lambda: _place_all(done), place)
    if problems:
        more = [f"{len(problems) - 3} more failed."] if len(problems) > 3 else []
        raise UnvoxelError("\n".join(problems[:3] + more))


def _fingerprint(order: Order) -> bytes:
    digest = hashlib.sha1(json.dumps([order.request, order.source.vertex_groups]).encode())
    for array in order.source.arrays.values():
        digest.update(array.tobytes())
    return digest.digest()


def _place_all(done: list[tuple[list[Order], Reply]]) -> None:
    present = objects.present_objects()
    results, sources, triangles = [], [], 0
    for orders, reply in done:
        mesh = meshes.build_mesh(f"{orders[0].name} Smooth", reply)
        for order in orders:
            mine = [present[uid] for uid in order.sources if uid in present]
            results.append(_place(order, mesh, present))
            _record(results[-1], order, mine, reply)
            sources += mine
            triangles += len(mesh.polygons)
        if "weights" in reply.arrays:
            meshes.add_weights(results[-1], orders[0].source.vertex_groups, reply.arrays["weights"])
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
        old, result.data = result.data, mesh
        meshes.keep_own_materials(old, mesh)
        meshes.discard_mesh(old)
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
    record.grid = describe_grid(reply.values["grid"], order.source.unit)
    record.colours = " ".join(reply.values["grid"]["colours"])
    record.sources.clear()
    for source in sources:
        record.sources.add().object = source
