"""What a .blend file stores of From Views: the scene's choices, and what each result was made from."""

import json
from dataclasses import dataclass, field
from typing import Any

import bpy
from bpy import props

from ..options import DRAWINGS, PATH_OPTIONS, with_options
from ..process.environment import BUILD
from ..records import SourceLink
from ..scene.empties import selected_empties, shows_image, views_of

FILES: dict[str, str] = BUILD["views"]  # The description of the sheet, and of each view.


@with_options(DRAWINGS)
class Sheet(bpy.types.PropertyGroup):
    """The options, a file for the sheet and for each view, and the artist's corrections."""

    # By view, the `source` that was corrected and the keyword arguments of the backend's Pick.
    stored_picks: props.StringProperty(default="{}")


for _view, _about in FILES.items():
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


def shown_empties(context: bpy.types.Context) -> list[bpy.types.Object | None]:
    result = active_result(context)
    return [link.object for link in result.unvoxel_views.empties] if result else selected_empties(context)


@dataclass(frozen=True)
class Inputs:
    sources: dict[str, str]  # By view or "sheet", the file or the name of an empty's image.
    picks: dict[str, dict[str, Any]] = field(compare=False)

    def source_of(self, view: str) -> str:
        """A lone file may turn out to be a sheet."""
        return self.sources.get(view) or next(iter(self.sources.values()), "")


def inputs_of(sheet: Sheet, empties: list[bpy.types.Object | None]) -> Inputs:
    """Without the corrections that were made to other pictures."""
    sources = {name: getattr(sheet, name) for name in FILES if getattr(sheet, name)}
    if empties:
        sources = {view: obj.data.name for view, obj in views_of([*filter(shows_image, empties)]).items()}
    inputs = Inputs(sources, {})
    for view, pick in json.loads(sheet.stored_picks).items():
        if pick.pop("source") == inputs.source_of(view):
            inputs.picks[view] = pick
    return inputs


def shown_inputs(context: bpy.types.Context) -> Inputs:
    return inputs_of(shown_sheet(context), shown_empties(context))


def store_pick(sheet: Sheet, inputs: Inputs, view: str, pick: dict[str, Any]) -> None:
    stored = json.loads(sheet.stored_picks)
    sheet.stored_picks = json.dumps(stored | {view: pick | {"source": inputs.source_of(view)}})


POINTERS = [(bpy.types.Scene, "unvoxel_views", Sheet), (bpy.types.Object, "unvoxel_views", Drawn)]
