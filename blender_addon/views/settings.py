"""What a .blend file stores of From Views: the scene's choices, and what each result was made from."""

from typing import Any

import bpy
from bpy import props

from ..process.environment import BUILD
from ..settings import PATH_OPTIONS, SourceLink, option_property
from .empties import selected_empties

OPTIONS: dict[str, dict[str, Any]] = {option["name"]: option for option in BUILD["view_options"]}
VIEWS: dict[str, str] = BUILD["views"]  # Each one's description.


class Sheet(bpy.types.PropertyGroup):
    height: option_property("height", OPTIONS)
    holes: option_property("holes", OPTIONS)
    seed: option_property("seed", OPTIONS)
    faces: option_property("faces", OPTIONS)
    auto_faces: props.BoolProperty(
        name="Automatic", description=OPTIONS["faces"]["help"], default=True, options=set()
    )
    views_model: option_property("views_model", OPTIONS)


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


CLASSES = (Sheet, Drawn)


def register() -> None:
    bpy.types.Scene.unvoxel_views = props.PointerProperty(type=Sheet)
    bpy.types.Object.unvoxel_views = props.PointerProperty(type=Drawn)


def unregister() -> None:
    del bpy.types.Object.unvoxel_views
    del bpy.types.Scene.unvoxel_views
