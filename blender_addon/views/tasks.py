"""Making an object from drawings, and making it again."""

from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from .. import session
from ..errors import UnvoxelError
from ..handwork import placement, renewing
from ..preferences import absolute_path, preferences
from ..process.runner import Steps
from ..scene import meshes, objects
from ..settings import RECORD_VERSION, restore
from ..tasks import backend
from ..tasks.deliver import deliver, where
from ..tasks.drafts import Draft, draft_mesh
from .empties import read_empties, shows_image
from .settings import VIEWS, Sheet


@dataclass(frozen=True)
class Order:
    """It holds no reference to Blender's data, which an undo would break."""

    settings: dict[str, Any]
    empties: list[int]  # By `session_uid`, as is the result that it
    replaces: int
    cursor: Matrix


def make(sheet: Sheet, empties: list[bpy.types.Object], replaces: int = 0, **changes: Any) -> Steps:
    """From the empties or, if there are none, from the sheet's files."""
    settings = {name: getattr(sheet, name) for name in Sheet.__annotations__} | changes
    paths = {view: str(absolute_path(settings[view])) for view in VIEWS if settings[view]}
    if not (empties or paths):
        raise UnvoxelError("Select reference images in the scene, or choose a drawing for one view or more.")
    described, arrays = read_empties(empties)
    options = {name: settings[name] for name in ("height", "seed", "views_model")} | {
        "holes": None if settings["holes"] == "none" else settings["holes"],
        "faces": None if settings["auto_faces"] else settings["faces"],
        "device": preferences().device,
    }
    cursor = Matrix.Translation(bpy.context.scene.cursor.location)
    order = Order(settings, [obj.session_uid for obj in empties], replaces, cursor)
    return _run(
        order, {"task": "views", "paths": paths, "empties": described, "options": options}, arrays, where()
    )


def remake(result: bpy.types.Object, **changes: Any) -> Steps:
    record = result.unvoxel_views
    if record.version > RECORD_VERSION:
        raise UnvoxelError("A newer Unvoxel made this object. Update Unvoxel to make it again.")
    if not result.is_editable:
        raise UnvoxelError(f'"{result.name}" is linked from another file. Update it there, or make it local.')
    empties = [link.object for link in record.empties]
    if not all(shows_image(obj) and obj.users_collection for obj in empties):
        raise UnvoxelError(
            "One of its reference images was deleted. Select the others, and make a new object."
        )
    return make(record.sheet, empties, result.session_uid, **changes)


def _run(
    order: Order, request: dict[str, Any], arrays: dict[str, np.ndarray], place: tuple[int, str]
) -> Steps:
    reply = yield from backend.ask("From Views", request, arrays)
    with ExitStack() as leftovers:
        draft = yield from draft_mesh("From Views", reply, leftovers)
        yield from deliver(lambda: _place(order, draft), place)


def _place(order: Order, draft: Draft) -> None:
    result, values = objects.present_objects().get(order.replaces), draft.reply.values
    matrix = Matrix(values["matrix"]) if order.empties else order.cursor
    if result:
        _renew(result, draft, matrix if order.empties else None)
    else:
        result = _added(draft, matrix, order.empties)
    record = result.unvoxel_views
    record.version, record.place = RECORD_VERSION, np.ravel(matrix)
    restore(record.sheet, order.settings)
    meshes.show_colours(result)
    for note in values["notes"]:
        session.say("WARNING", note)
    session.say(
        "INFO", f"Done: {len(result.data.polygons):,} triangles, outlines {values['overlap']:.1%} alike."
    )


def _renew(result: bpy.types.Object, draft: Draft, matrix: Matrix | None) -> None:
    place, pose = np.reshape(result.unvoxel_views.place, (4, 4)), placement.pose_of(result.data)
    if pose is None:
        pose = placement.likeliest(result, place, draft.reply.arrays["vertices"])
    renewing.renew([result], renewing.Delivery(draft, pose))
    # It follows its empties, unless the artist has moved it away from them.
    if matrix and np.allclose(np.array(result.matrix_world) @ pose, place, atol=1e-4):
        result.matrix_world = matrix @ Matrix(pose).inverted()


def _added(draft: Draft, matrix: Matrix, empties: list[int]) -> bpy.types.Object:
    result = bpy.data.objects.new(draft.name, draft.finish())
    renewing.start(result, renewing.Delivery(draft))
    # References often have a collection of their own, which the artist will hide.
    bpy.context.scene.collection.objects.link(result)
    result.matrix_world = matrix
    objects.select_only([result])
    everything = {obj.session_uid: obj for obj in bpy.data.objects}
    for uid in empties:
        result.unvoxel_views.empties.add().object = everything.get(uid)
    return result
