"""What a .blend file stores of From Views: the scene's choices, and what each result was made from."""

import bpy
from bpy import props

from ..options import DRAWINGS, PATH_OPTIONS, with_options
from ..process.environment import BUILD
from ..records import SourceLink
from ..scene.empties import selected_empties

VIEWS: dict[str, str] = BUILD["views"]  # Each one's description.


@with_options(DRAWINGS)
class Sheet(bpy.types.PropertyGroup):
    """The options, and a file for each view."""


for _view, _about in VIEWS.items():
    Sheet.__annotations__[_view] = props.StringProperty(
        name=_view.capitalize(), description=_about, subtype="FILE_PATH", options=PATH_OPTIONS
    )


class Drawn(bpy.types.PropertyGroup):
    version: props.IntProperty()
    sheet: props.PointerProperty(type=Sheet)
    empties: props.CollectionProperty(type=SourceLink)  # If there are none, the sheet's files were used.
    place: props.FloatVectorProperty(size=16)  # The matrix that lined it up with them, row by row.


def active_result(context: bpy.types.Context) -> bpy.types.Object | None:
    """With a reference image selected too, the artist means to make a new one."""
    obj = None if selected_empties(context) else context.view_layer.objects.active
    return obj if obj and obj.select_get() and obj.is_property_set("unvoxel_views") else None


def shown_sheet(context: bpy.types.Context) -> Sheet:
    result = active_result(context)
    return result.unvoxel_views.sheet if result else context.scene.unvoxel_views


POINTERS = [(bpy.types.Scene, "unvoxel_views", Sheet), (bpy.types.Object, "unvoxel_views", Drawn)]
