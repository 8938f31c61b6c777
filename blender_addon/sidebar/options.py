"""Draws options from their definitions. One that names a model gets a menu of the trained models."""

from collections.abc import Iterable

import bpy

from ..options import MODEL_KINDS, options_in
from ..preferences import preferences
from ..process.environment import MODEL_SUFFIX
from . import widgets


def draw_options(
    layout: bpy.types.UILayout,
    settings: bpy.types.PropertyGroup,
    names: Iterable[str] = (),
    but: Iterable[str] = (),
) -> None:
    """The named properties, or else all of the settings' options `but` some."""
    column = layout.column()
    column.use_property_split, column.use_property_decorate = True, False
    for name in names or [name for name in options_in(settings) if name not in but]:
        label = settings.bl_rna.properties[name].name
        if name in MODEL_KINDS:
            _draw_model_menu(column.split(factor=0.4), settings, name, label)
        elif hasattr(settings, f"auto_{name}"):
            column.row(heading=label).prop(settings, f"auto_{name}")
            if not getattr(settings, f"auto_{name}"):
                column.prop(settings, name, text=" ")
        else:
            column.prop(settings, name)


def draw_missing_models(
    layout: bpy.types.UILayout, context: bpy.types.Context, settings: bpy.types.PropertyGroup
) -> None:
    """For beside the main button, as the menu may be folded away. The job itself refuses too."""
    for option in MODEL_KINDS:
        if option in options_in(settings) and _is_missing(name := getattr(settings, option), option):
            text = f'The model "{name}" is not on this computer. Import it under Models, or choose another.'
            widgets.draw_message(layout, context, "ERROR", text)


def _draw_model_menu(
    split: bpy.types.UILayout, settings: bpy.types.PropertyGroup, option: str, label: str
) -> None:
    left, menu = split.row(), split.row()
    left.alignment, menu.alert = "RIGHT", _is_missing(getattr(settings, option), option)
    left.label(text=label)
    menu.context_pointer_set("unvoxel_settings", settings)
    menu.context_string_set("unvoxel_option", option)
    menu.menu("UNVOXEL_MT_models", text=getattr(settings, option), translate=False)


def _is_missing(name: str, option: str) -> bool:
    """A script may give a file's path, which only the backend judges."""
    return not name.endswith(MODEL_SUFFIX) and name not in preferences().environment.models(
        MODEL_KINDS[option]
    )


class UNVOXEL_MT_models(bpy.types.Menu):
    """The model that comes with Unvoxel, or one that you trained"""

    bl_label = "Model"

    def draw(self, context: bpy.types.Context) -> None:
        for name in preferences().environment.models(MODEL_KINDS[context.unvoxel_option]):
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
        setattr(getattr(context, "unvoxel_settings", context.scene.unvoxel), self.option, self.model)
        return {"FINISHED"}
