"""While a result is live, its blocks show as a box in Object Mode, and as a cage over it in Edit Mode."""

import bpy

from ..objects import is_live
from ..settings import sources_of

DISPLAY_KEY = "unvoxel_display"  # On the blocks: how they were displayed before.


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
