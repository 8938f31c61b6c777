"""The Photos panel: a list, the highlighted photo's cut-out, and one button."""

import bpy

from ..options import PHOTOS
from ..preferences import preferences
from ..sidebar import widgets
from ..sidebar.options import draw_missing_models, draw_options
from ..sidebar.panels import Folded, JobPanel
from .operators import selected_images
from .settings import Photo, active_photo, album

INVITATION = "Drop photos of objects on the viewport. They never leave this computer."
DOWNLOAD = "The first photo downloads two pretrained models, 244 MB in all."


class UNVOXEL_UL_photos(bpy.types.UIList):
    def draw_item(
        self,
        context: bpy.types.Context,
        layout: bpy.types.UILayout,
        data: object,
        photo: Photo,
        icon: int,
        owner: object,
        name: str,
    ) -> None:
        layout.prop(photo, "name", text="", emboss=False, icon="IMAGE_DATA" if photo.preview else "QUESTION")
        layout.prop(photo, "use", text="")


class UNVOXEL_PT_photos(JobPanel, bpy.types.Panel):
    bl_label = "Photos"

    def draw_idle(self, layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
        if album().photos:
            _draw_list(layout)
        else:
            _draw_invitation(layout, context)
        if selected_images(context):
            layout.operator("unvoxel.add_image_empties", icon="OUTLINER_OB_IMAGE")
        if photo := active_photo():
            _draw_photo(layout, photo)
            draw_missing_models(layout, context, album())
            _draw_buttons(layout)


def _draw_invitation(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    widgets.draw_text(layout, context, INVITATION if preferences().pretrained else f"{INVITATION} {DOWNLOAD}")
    layout.separator()
    widgets.draw_main_button(layout, "unvoxel.add_photos", "FILE_IMAGE")


def _draw_list(layout: bpy.types.UILayout) -> None:
    row = layout.row()
    row.template_list("UNVOXEL_UL_photos", "", album(), "photos", album(), "index", rows=3)
    side = row.column(align=True)
    side.operator("unvoxel.add_photos", text="", icon="ADD")
    side.operator("unvoxel.remove_photo", text="", icon="REMOVE")


def _draw_photo(layout: bpy.types.UILayout, photo: Photo) -> None:
    if photo.preview:
        layout.template_icon(photo.preview.preview_ensure().icon_id, scale=8)
        layout.operator("unvoxel.correct_cutout", icon="RESTRICT_SELECT_OFF")
    else:
        if not (bpy.app.online_access or preferences().pretrained):
            layout.prop(bpy.context.preferences.system, "use_online_access")
        layout.operator("unvoxel.mark_photo", icon="FILE_REFRESH")
    draw_options(layout, photo)


def _draw_buttons(layout: bpy.types.UILayout) -> None:
    count = sum(photo.use for photo in album().photos)
    text = {0: "Make Again", 1: "Make Objects"}.get(count, f"Make Objects from {count} Photos")
    widgets.draw_main_button(layout, "unvoxel.make_objects", "MESH_MONKEY", text)
    layout.operator("unvoxel.make_objects", text=PHOTOS["blocks"]["label"], icon="MOD_REMESH").blocks = True


class UNVOXEL_PT_photo_options(Folded, bpy.types.Panel):
    bl_label = "Options"
    bl_parent_id = "UNVOXEL_PT_photos"

    def draw(self, context: bpy.types.Context) -> None:
        draw_options(self.layout, album())
