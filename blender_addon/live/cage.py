"""While a result is live, its blocks show as a box in Object Mode, and as a cage over it in Edit Mode."""

import bpy

from ..settings import sources_of

# On the result's mesh, so that undoing the switch also restores the mesh, which Live changes between steps.
LIVE_KEY = "unvoxel_live"
DISPLAY_KEY = "unvoxel_display"  # On the blocks: how they were displayed before.


def is_live(obj: bpy.types.Object) -> bool:
    return obj.type == "MESH" and LIVE_KEY in obj.data and not obj.data.library and bool(sources_of(obj))


def fit_cages() -> list[bpy.types.Object]:
    """Cages the blocks of every live result and frees all others. Returns those results."""
    results = [obj for obj in bpy.data.objects if is_live(obj) and obj.users_collection]
    caged = {source for result in results for source in sources_of(result)}
    for obj in bpy.data.objects:
        if obj in caged and DISPLAY_KEY not in obj:
            obj[DISPLAY_KEY], obj.display_type, obj.hide_render = obj.display_type, "BOUNDS", True
        elif DISPLAY_KEY in obj and obj not in caged:
            obj.display_type, obj.hide_render = obj.pop(DISPLAY_KEY), False
    return results
