"""Correcting a cut-out with the mouse."""

from collections.abc import Sequence

import bpy

from ..sidebar.marking import Marking, Pixel
from .operators import OnActivePhoto
from .settings import active_photo, marks_of


class UNVOXEL_OT_correct_cutout(OnActivePhoto, Marking, bpy.types.Operator):
    """Choose the object with a click or a box, add or remove parts, or take several objects"""

    bl_idname = "unvoxel.correct_cutout"
    bl_label = "Correct Cut-out"
    keys = "A: another object"
    another = False

    def shown(self) -> tuple[bpy.types.Image, Sequence[int]] | None:
        photo = active_photo()
        return (photo.preview, photo.size) if photo and photo.preview else None

    def mark(self, kind: str, **place: Pixel) -> None:
        bpy.ops.unvoxel.mark_photo("INVOKE_DEFAULT", kind=kind, another=self.another, **place)
        self.another &= kind in ("include", "exclude")

    def press(self, key: str) -> None:
        self.another ^= key == "A"

    def state(self) -> str:
        count = max(len(marks_of(self.photo)), 1)
        return f"Now choose object {count + 1}" if self.another else f"Object {count}"
