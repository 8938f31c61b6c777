"""A menu of the trained models of one kind, for any setting that names a model."""

import bpy

from ..preferences import preferences
from ..process.environment import MODEL_SUFFIX
from ..session import Message
from . import status
from .upscale_operators import shown_settings


def draw_model_choice(
    layout: bpy.types.UILayout, settings: bpy.types.PropertyGroup, option: str, kind: str
) -> None:
    """`option` is the text property of `settings` that holds the name. `kind` is upscaler, photo or views."""
    split = layout.split(factor=0.4)
    label = split.row()
    label.alignment = "RIGHT"
    label.label(text=settings.bl_rna.properties[option].name)
    menu = split.row()
    menu.alert = is_missing(getattr(settings, option), kind)
    menu.context_pointer_set("unvoxel_settings", settings)
    menu.context_string_set("unvoxel_option", option)
    menu.context_string_set("unvoxel_kind", kind)
    menu.menu("UNVOXEL_MT_models", text=getattr(settings, option), translate=False)


def draw_if_missing(layout: bpy.types.UILayout, context: bpy.types.Context, name: str, kind: str) -> None:
    """For beside the main button, as the menu may be folded away. The job itself refuses too."""
    if is_missing(name, kind):
        text = f'The model "{name}" is not on this computer. Import it under Models, or choose another.'
        status.draw_message(layout, context, Message("ERROR", text))


def is_missing(name: str, kind: str) -> bool:
    """A script may give a file's path, which only the backend judges."""
    return not name.endswith(MODEL_SUFFIX) and name not in preferences().environment.models(kind)


class UNVOXEL_MT_models(bpy.types.Menu):
    """The model that comes with Unvoxel, or one that you trained"""

    bl_label = "Model"

    def draw(self, context: bpy.types.Context) -> None:
        for name in preferences().environment.models(context.unvoxel_kind):
            button = self.layout.operator("unvoxel.choose_model", text=name, translate=False)
            button.model, button.option = name, context.unvoxel_option


class UNVOXEL_OT_choose_model(bpy.types.Operator):
    """Use this trained model"""

    bl_idname = "unvoxel.choose_model"
    bl_label = "Choose Model"
    bl_options = {"UNDO", "INTERNAL"}

    model: bpy.props.StringProperty()
    option: bpy.props.StringProperty(default="model", options={"SKIP_SAVE"})

    def execute(self, context: bpy.types.Context) -> set[str]:
        settings = getattr(context, "unvoxel_settings", None) or shown_settings(context)
        setattr(settings, self.option, self.model)
        return {"FINISHED"}


CLASSES = (UNVOXEL_MT_models, UNVOXEL_OT_choose_model)
