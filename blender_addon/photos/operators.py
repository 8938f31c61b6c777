"""Adding photos, marking their objects and making them."""

import uuid
from pathlib import Path

import bpy
from bpy import props

from ..errors import UnvoxelError
from ..jobs.operators import Dropped, FileOperator, TaskOperator, file_filter
from ..options import PHOTOS, restore, with_options
from ..process.environment import BUILD
from ..process.runner import Steps
from ..scene.empties import selected_empties
from ..sidebar.marking import KINDS, WithMark
from . import tasks
from .settings import OF_EACH_PHOTO, Photo, active_photo, album, chosen_photos, discard_preview, marks_of

EXTENSIONS: list[str] = BUILD["photo_suffixes"]
BLOCKS = PHOTOS["blocks"]


def selected_images(context: bpy.types.Context) -> list[bpy.types.Image]:
    return list(dict.fromkeys(obj.data for obj in selected_empties(context)))


@with_options(OF_EACH_PHOTO)
class Adding(TaskOperator):
    bl_options = {"UNDO"}

    def add(self, name: str, path: Path, packed: bpy.types.Image | None = None) -> None:
        photo = album().photos.add()
        photo.name, photo.key, photo.path, photo.packed = name, uuid.uuid4().hex, str(path), packed
        restore(photo, {option: getattr(self, option) for option in Adding.__annotations__})

    def cut_out_last(self, count: int) -> Steps:
        album().index = len(album().photos) - count
        return tasks.cut_out(album().photos[-count:])


class UNVOXEL_OT_add_photos(FileOperator, Adding, bpy.types.Operator):
    """Add photos and cut out their objects. Choose no file to add the whole folder"""

    bl_idname = "unvoxel.add_photos"
    bl_label = "Add Photos"

    filter_glob: file_filter(EXTENSIONS)

    def steps(self, context: bpy.types.Context) -> Steps:
        paths = [path for each in self.chosen_paths() for path in _photos_at(each)]
        for path in paths:
            self.add(path.stem, path)
        return self.cut_out_last(len(paths))


def _photos_at(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if found := sorted(each for each in path.glob("[!.]*") if each.suffix.lower() in EXTENSIONS):
        return found
    raise UnvoxelError(f"There are no photos in {path}. Choose a folder of JPEG, PNG or WebP files.")


class UNVOXEL_OT_add_image_empties(Adding, bpy.types.Operator):
    """Add the images of the selected empties, and cut out their objects"""

    bl_idname = "unvoxel.add_image_empties"
    bl_label = "Add Selected Images"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Select an image empty")
        return bool(selected_images(context))

    def steps(self, context: bpy.types.Context) -> Steps:
        images = selected_images(context)
        for image in images:
            if image.is_dirty or not (image.packed_file or image.filepath):
                raise UnvoxelError(f'The image "{image.name}" is not saved. Save or pack it first.')
        for image in images:
            path = Path(bpy.path.abspath(image.filepath or image.name, library=image.library))
            self.add(path.stem, path, image if image.packed_file else None)
        return self.cut_out_last(len(images))


class UNVOXEL_FH_photos(Dropped, bpy.types.FileHandler):
    bl_label = "Photos"
    bl_import_operator = UNVOXEL_OT_add_photos.bl_idname
    bl_file_extensions = ";".join(EXTENSIONS)


class OnActivePhoto:
    @classmethod
    def poll(cls: type[bpy.types.Operator], context: bpy.types.Context) -> bool:
        cls.poll_message_set("Add a photo first")
        return active_photo() is not None

    @property
    def photo(self) -> Photo:
        photo = active_photo()
        assert photo
        return photo


class UNVOXEL_OT_remove_photo(OnActivePhoto, bpy.types.Operator):
    """Take the photo off the list. Its file and its objects stay"""

    bl_idname = "unvoxel.remove_photo"
    bl_label = "Remove Photo"
    bl_options = {"UNDO"}

    def execute(self, context: bpy.types.Context) -> set[str]:
        discard_preview(self.photo)
        album().photos.remove(album().index)
        album().index = min(album().index, len(album().photos) - 1)
        return {"FINISHED"}


class UNVOXEL_OT_mark_photo(OnActivePhoto, WithMark, TaskOperator, bpy.types.Operator):
    """Cut the highlighted photo out again, from nothing or with one more mark"""

    bl_idname = "unvoxel.mark_photo"
    bl_label = "Cut Out Again"

    kind: props.EnumProperty(name="Kind", items=KINDS, options={"SKIP_SAVE"})
    another: props.BoolProperty(
        name="Another Object", description="Keep the last object, and add one", options={"SKIP_SAVE"}
    )

    def steps(self, context: bpy.types.Context) -> Steps:
        *earlier, last = marks_of(self.photo) or [{}]
        kept = [*earlier, last] if self.another and self.kind in ("point", "box") else earlier
        marks = [] if self.kind == "reset" else [*kept, self.applied_to(last)]
        return tasks.cut_out([self.photo], marks)


class UNVOXEL_OT_make_objects(OnActivePhoto, TaskOperator, bpy.types.Operator):
    """Make an object of each cut-out in the ticked photos, side by side from the 3D cursor"""

    bl_idname = "unvoxel.make_objects"
    bl_label = "Make Objects"

    blocks: props.BoolProperty(name=BLOCKS["label"], description=BLOCKS["help"], options={"SKIP_SAVE"})

    @classmethod
    def description(cls, context: bpy.types.Context, properties: bpy.types.OperatorProperties) -> str:
        return BLOCKS["help"] if properties.blocks else ""

    def steps(self, context: bpy.types.Context) -> Steps:
        return tasks.make_objects(chosen_photos(), self.blocks)
