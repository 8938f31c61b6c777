"""Making an object from drawings, and making it again."""

from collections.abc import Callable
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from .. import session
from ..errors import UnvoxelError
from ..handwork import placement, renewing
from ..jobs.drafts import Draft
from ..jobs.orders import Done, Order, fulfil
from ..options import DRAWINGS, backend_options, restore, snapshot
from ..preferences import absolute_path, computer_options
from ..process.runner import Steps
from ..records import RECORD_VERSION, check_can_update
from ..scene import meshes, objects
from ..scene.empties import read_empties, shows_image
from . import shown
from .settings import Sheet, inputs_of


def read(sheet: Sheet, empties: list[bpy.types.Object]) -> Steps:
    """Show what the drawings hold."""
    return _fulfilled(_order("read_views", sheet, empties), lambda _: None, "WARNING")


def make(sheet: Sheet, empties: list[bpy.types.Object], replaces: int = 0, **changes: Any) -> Steps:
    """From the empties or, if there are none, from the sheet's files. `replaces` is a session_uid."""
    order = _order("views", sheet, empties, **changes)
    settings, uids = snapshot(sheet) | changes, [obj.session_uid for obj in empties]
    cursor = Matrix.Translation(bpy.context.scene.cursor.location)

    def place(done: Done) -> None:
        result, draft = objects.present_objects().get(replaces), done.drafts[0]
        matrix = Matrix(done.reply.values["matrix"]) if uids else cursor
        if result:
            _renew(result, draft, matrix if uids else None)
        result = result or _added(draft, matrix, uids)
        record = result.unvoxel_views
        record.version, record.place = RECORD_VERSION, np.ravel(matrix)
        restore(record.sheet, settings)
        meshes.show_colours(result)
        is_blocks = done.reply.arrays["faces"].shape[1] == 4
        made = "blocks, to edit and upscale" if is_blocks else f"{len(result.data.polygons):,} triangles"
        session.say("INFO", f"Done: {made}.")

    return _fulfilled(order, place, "ERROR")


def remake(result: bpy.types.Object, **changes: Any) -> Steps:
    record = result.unvoxel_views
    check_can_update(result, record.version)
    return make(record.sheet, [link.object for link in record.empties], result.session_uid, **changes)


def _order(task: str, sheet: Sheet, empties: list[bpy.types.Object], **changes: Any) -> Order:
    if not all(shows_image(obj) and obj.users_collection for obj in empties):
        raise UnvoxelError("One of its reference images was deleted. Select the others, and start anew.")
    described, arrays = read_empties(empties)
    inputs = inputs_of(sheet, empties)
    if not inputs.sources:
        raise UnvoxelError("Select reference images in the scene, or choose a sheet or a drawing.")
    paths = {} if empties else {name: str(absolute_path(path)) for name, path in inputs.sources.items()}
    request = {"task": task, "paths": paths, "empties": described, "picks": inputs.picks}
    request["options"] = backend_options(sheet) | changes | computer_options(DRAWINGS)
    return Order("From Views", request, arrays, inputs)


def _fulfilled(order: Order, use: Callable[[Done], None], level: str) -> Steps:
    """What was read is shown even if it has a problem, which is then told at this `level`."""
    problems = []

    def show(done: list[Done]) -> None:
        shown.remember(order.purpose, done[0].reply)
        for note in done[0].reply.values["notes"]:
            session.say("WARNING", note)
        if problem := done[0].reply.values["problem"]:
            problems.append(problem)
        else:
            use(done[0])

    def steps(work: Steps) -> Steps:
        yield from work
        if problems and level == "ERROR":
            raise UnvoxelError(problems[0])
        for problem in problems:
            session.say(level, problem)

    return steps(fulfil([order], show))


def _renew(result: bpy.types.Object, draft: Draft, matrix: Matrix | None) -> None:
    place, pose = np.reshape(result.unvoxel_views.place, (4, 4)), placement.pose_of(result.data)
    if pose is None:
        pose = placement.likeliest(result, place, draft.reply.arrays["vertices"])
    renewing.renew([result], renewing.Delivery(draft, pose))
    # It follows its empties, unless the artist has moved it away from them.
    if matrix and np.allclose(np.array(result.matrix_world) @ pose, place, atol=1e-4):
        result.matrix_world = matrix @ Matrix(pose).inverted()


def _added(draft: Draft, matrix: Matrix, empties: list[int]) -> bpy.types.Object:
    result = bpy.data.objects.new(draft.name, draft.finish(draft.name))
    renewing.start([result], renewing.Delivery(draft))
    # References often have a collection of their own, which the artist will hide.
    bpy.context.scene.collection.objects.link(result)
    result.matrix_world = matrix
    objects.select_only([result])
    everything = {obj.session_uid: obj for obj in bpy.data.objects}
    for uid in empties:
        result.unvoxel_views.empties.add().object = everything.get(uid)
    return result
