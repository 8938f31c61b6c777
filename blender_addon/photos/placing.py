"""Standing the objects of photos in the scene."""

import bpy
import numpy as np
from mathutils import Matrix, Vector

from .. import session
from ..jobs.drafts import Draft
from ..scene import meshes
from ..scene.objects import select_only
from ..scene.sources import FIT_KEY
from .settings import album

GAP = 0.2  # Between one photo's objects and the next, in their own heights.


def place_side_by_side(photos: list[list[Draft]], cursor: Vector, blocks: bool) -> None:
    """Along +X from the cursor, past any earlier objects of the collection that are in the way."""
    layer, collection = bpy.context.view_layer, _collection()
    layer.update()
    taken = [_bounds([obj]) for obj in collection.objects if obj.type == "MESH"]
    made: list[bpy.types.Object] = []
    along = 0.0
    for drafts in photos:
        group = [_build(draft) for draft in drafts]
        bounds = _bounds(group) + cursor
        along = _first_free(bounds, along, taken)
        taken.append(bounds + [along, 0, 0])
        for obj in group:
            obj.location += cursor + Vector((along, 0, 0))
            collection.objects.link(obj)
        made += group
    for obj in made if blocks else ():
        obj.data.shade_flat()
        obj[FIT_KEY] = "inside"
    select_only(made)
    meshes.show_colours(made[0])
    session.say("INFO", f"Done: {len(made)} object{'s' * (len(made) > 1)} in {collection.name}.")


def _collection() -> bpy.types.Collection:
    """The one from last time, unless it has since been excluded, moved or deleted."""
    for child in bpy.context.view_layer.layer_collection.children:
        if child.collection == album().collection and not child.exclude:
            return child.collection
    album().collection = bpy.data.collections.new("Photos")
    bpy.context.scene.collection.children.link(album().collection)
    return album().collection


def _build(draft: Draft) -> bpy.types.Object:
    obj = draft.as_object(draft.name)
    obj.matrix_world = Matrix(draft.reply.values["matrix"])
    for note in draft.reply.values["notes"]:
        session.say("WARNING", f"{draft.name}: {note}")
    return obj


def _bounds(objects: list[bpy.types.Object]) -> np.ndarray:
    """(2, 3) the lowest and the highest corner in the world."""
    corners = np.array([obj.matrix_world @ Vector(corner) for obj in objects for corner in obj.bound_box])
    return np.stack([corners.min(0), corners.max(0)])


def _first_free(bounds: np.ndarray, along: float, taken: list[np.ndarray]) -> float:
    """The least shift in X, from `along` on, that keeps `bounds` a gap away from all that are `taken`."""
    gap = GAP * np.ptp(bounds[:, 2])
    for other in sorted(taken, key=lambda box: box[0, 0]):
        low, high = bounds + [[along - gap, -gap, 0], [along + gap, gap, 0]]
        if (low < other[1]).all() and (other[0] < high).all():
            along += other[1, 0] - low[0]
    return float(along)
