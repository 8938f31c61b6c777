"""The Photos panel: a list, the highlighted photo's cut-out, and one button."""

import bpy

from .. import session
from ..preferences import preferences
from ..settings import PHOTO_OPTIONS
from ..tasks import backend
from ..ui import status
from ..ui.model_choice import draw_if_missing, draw_model_choice
from .operators import selected_images
from .settings import Photo, active_photo, album

MODELS = {"photo_model": "photo", "model": "upscaler"}  # Each option's kind.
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
        active_data: object,
        active_property: str,
    ) -> None:
        layout.prop(photo, "name", text="", emboss=False, icon="IMAGE_DATA" if photo.preview else "QUESTION")
        layout.prop(photo, "use", text="")


class UNVOXEL_PT_photos(status.Sidebar, bpy.types.Panel):
    bl_label = "Photos"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return backend.is_usable()

    def draw(self, context: bpy.types.Context) -> None:
        layout = self.layout.column()
        layout.enabled = not session.runner.busy  # The panel above shows the progress.
        if album().photos:
            _draw_list(layout)
        else:
            _draw_invitation(layout, context)
        if selected_images(context):
            layout.operator("unvoxel.add_image_empties", icon="OUTLINER_OB_IMAGE")
        if photo := active_photo():
            _draw_photo(layout, photo)
            for option, kind in MODELS.items():
                draw_if_missing(layout, context, getattr(album(), option), kind)
            _draw_buttons(layout)


def _draw_invitation(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    status.draw_text(layout, context, INVITATION if preferences().pretrained else f"{INVITATION} {DOWNLOAD}")
    layout.separator()
    status.draw_main_button(layout, "unvoxel.add_photos", "FILE_IMAGE")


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
    column = layout.column()
    column.use_property_split, column.use_property_decorate = True, False
    column.prop(photo, "height")
    column.prop(photo, "mirror")


def _draw_buttons(layout: bpy.types.UILayout) -> None:
    count = sum(photo.use for photo in album().photos)
    row = layout.row()
    row.scale_y = 1.8
    text = (
        "Make Again" if count == 0 else f"Make Objects from {count} Photos" if count > 1 else "Make Objects"
    )
    row.operator("unvoxel.make_objects", text=text, icon="MESH_MONKEY")
    layout.operator(
        "unvoxel.make_objects", text=PHOTO_OPTIONS["blocks"]["label"], icon="MOD_REMESH"
    ).blocks = True


class UNVOXEL_PT_photo_options(status.Sidebar, bpy.types.Panel):
    bl_label = "Options"
    bl_parent_id = "UNVOXEL_PT_photos"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.layout, album()
        layout.use_property_split, layout.use_property_decorate = True, False
        layout.row(heading=PHOTO_OPTIONS["faces"]["label"]).prop(settings, "auto_faces")
        if not settings.auto_faces:
            layout.prop(settings, "faces", text=" ")
        for option, kind in MODELS.items():
            draw_model_choice(layout, settings, option, kind)


CLASSES = (UNVOXEL_UL_photos, UNVOXEL_PT_photos, UNVOXEL_PT_photo_options)
