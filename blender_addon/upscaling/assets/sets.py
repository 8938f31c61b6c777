"""Which results are updated together, so that they go on sharing one atlas."""

import bpy

from ...options import GAME_ASSET
from ...scene.materials import bakes_in
from ..objects import blocks_of, is_live
from ..settings import sources_of


def with_their_sets(results: list[bpy.types.Object]) -> list[bpy.types.Object]:
    """Adds those that share their atlas. If the first has One Atlas, all take its Game Asset options."""
    leader = results[0].unvoxel.settings
    atlases = {image for result in results if result.unvoxel.settings.atlas for image in _bakes(result)}
    mates = [
        obj
        for obj in (list(bpy.context.view_layer.objects) if atlases else ())
        if sources_of(obj) and obj.unvoxel.settings.atlas and obj not in results and atlases & _bakes(obj)
        if obj.is_editable and not is_live(obj) and blocks_of([obj])
    ]
    for result in (*results[1:], *mates) if leader.atlas else ():
        for name in GAME_ASSET:
            setattr(result.unvoxel.settings, name, getattr(leader, name))
    return [*results, *mates]


def _bakes(obj: bpy.types.Object) -> set[bpy.types.Image]:
    return {image for slot in obj.material_slots for image in bakes_in(slot.material)}
