"""Seeing what was read for each view, and correcting it."""

from collections.abc import Sequence
from typing import Any

import bpy
from bpy import props

from ..errors import UnvoxelError
from ..jobs.operators import TaskOperator
from ..process.runner import Steps
from ..sidebar.marking import KINDS, Marking, Pixel, WithMark
from . import shown, tasks
from .settings import shown_empties, shown_inputs, shown_sheet, store_pick

POSES = [
    ("flip", "Flip", "Mirror this view left to right"),
    ("turn", "Turn", "Turn this view a quarter clockwise"),
    ("use", "Use", "Use this view, or leave it out"),
]


class UNVOXEL_OT_read_views(TaskOperator, bpy.types.Operator):
    """Find the figures in the drawings, and show which is taken for each view"""

    bl_idname = "unvoxel.read_views"
    bl_label = "Find Views"

    def steps(self, context: bpy.types.Context) -> Steps:
        return tasks.read(shown_sheet(context), shown_empties(context))


class UNVOXEL_OT_pick_view(WithMark, TaskOperator, bpy.types.Operator):
    """Correct what was read for one view"""

    bl_idname = "unvoxel.pick_view"
    bl_label = "Correct View"

    view: props.StringProperty(name="View", default="front")
    kind: props.EnumProperty(name="Kind", items=KINDS + POSES, options={"SKIP_SAVE"})

    @classmethod
    def description(cls, context: bpy.types.Context, properties: bpy.types.OperatorProperties) -> str:
        return next(about for kind, _, about in KINDS + POSES if kind == properties.kind)

    def steps(self, context: bpy.types.Context) -> Steps:
        inputs = shown_inputs(context)
        pick, read = inputs.picks.get(self.view, {"mark": {}}), shown.views_of(inputs).get(self.view)
        if self.kind in ("flip", "turn") and not read:
            raise UnvoxelError("Press Find Views first.")
        store_pick(shown_sheet(context), inputs, self.view, self.changed(pick, read or {}))
        return tasks.read(shown_sheet(context), shown_empties(context))

    def changed(self, pick: dict[str, Any], read: dict[str, Any]) -> dict[str, Any]:
        match self.kind:
            case "flip":  # A mirror also reverses a turn.
                return pick | {"flip": not read["flip"], "turn": -read["turn"] % 360}
            case "turn":
                return pick | {"flip": read["flip"], "turn": (read["turn"] + 90) % 360}
            case "use":
                return pick | {"use": not pick.get("use", True)}
            case "include" | "exclude":
                return pick | {"mark": self.applied_to(pick["mark"])}
        return {"mark": self.applied_to({})}


class UNVOXEL_OT_correct_views(Marking, bpy.types.Operator):
    """Choose this view's figure with a click or a box, and add or remove parts"""

    bl_idname = "unvoxel.correct_views"
    bl_label = "Mark View"
    keys = "Tab: next view"

    view: props.StringProperty(name="View", default="front")

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if not self.shown():
            bpy.ops.unvoxel.read_views("INVOKE_DEFAULT")
        return Marking.invoke(self, context, event)

    def shown(self) -> tuple[bpy.types.Image, Sequence[int]] | None:
        read, board = shown.views_of(shown_inputs(bpy.context)).get(self.view), shown.board_of(self.view)
        return (board, read["size"]) if read and board else None

    def mark(self, kind: str, **place: Pixel) -> None:
        bpy.ops.unvoxel.pick_view("INVOKE_DEFAULT", view=self.view, kind=kind, **place)

    def press(self, key: str) -> None:
        if key == "TAB":
            views = list(shown.views_of(shown_inputs(bpy.context)))
            self.view = views[(views.index(self.view) + 1) % len(views)]

    def state(self) -> str:
        return f"Now marking the {self.view} view"
