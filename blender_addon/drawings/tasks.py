"""Making an object from drawings, and making it again."""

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
from .settings import VIEWS, Sheet


def make(sheet: Sheet, empties: list[bpy.types.Object], replaces: int = 0, **changes: Any) -> Steps:
    """From the empties or, if there are none, from the sheet's files. `replaces` is a session_uid."""
    settings, uids = snapshot(sheet) | changes, [obj.session_uid for obj in empties]
    paths = {view: str(absolute_path(settings[view])) for view in VIEWS if settings[view]}
    if not (empties or paths):
        raise UnvoxelError("Select reference images in the scene, or choose a drawing for one view or more.")
    described, arrays = read_empties(empties)
    options = backend_options(sheet) | changes | computer_options(DRAWINGS)
    cursor = Matrix.Translation(bpy.context.scene.cursor.location)

    def place(done: list[Done]) -> None:
        result, draft, values = (
            objects.present_objects().get(replaces),
            done[0].drafts[0],
            done[0].reply.values,
        )
        matrix = Matrix(values["matrix"]) if uids else cursor
        if result:
            _renew(result, draft, matrix if uids else None)
        result = result or _added(draft, matrix, uids)
        record = result.unvoxel_views
        record.version, record.place = RECORD_VERSION, np.ravel(matrix)
        restore(record.sheet, settings)
        meshes.show_colours(result)
        for note in values["notes"]:
            session.say("WARNING", note)
        faces = len(result.data.polygons)
        session.say("INFO", f"Done: {faces:,} triangles, outlines {values['overlap']:.1%} alike.")

    request = {"task": "views", "paths": paths, "empties": described, "options": options}
    return fulfil([Order("From Views", request, arrays)], place)


def remake(result: bpy.types.Object, **changes: Any) -> Steps:
    record = result.unvoxel_views
    check_can_update(result, record.version)
    empties = [link.object for link in record.empties]
    if not all(shows_image(obj) and obj.users_collection for obj in empties):
        raise UnvoxelError("One of its reference images was deleted. Select the others, and start anew.")
    return make(record.sheet, empties, result.session_uid, **changes)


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
