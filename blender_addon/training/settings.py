"""What a .blend file stores of the Train panel."""

from pathlib import Path
from typing import Any

import bpy
from bpy import props

from ..preferences import absolute_path, preferences
from ..process.environment import BUILD
from ..settings import PATH_OPTIONS, choice_number, option_property

OPTIONS: dict[str, dict[str, Any]] = {option["name"]: option for option in BUILD["train_options"]}
# Each kind of model: its label, what it learns, and its icon.
KINDS = {
    "upscaler": ("Upscaling", "Learn to turn blocks into shapes like these", "MOD_SMOOTH"),
    "photo": ("Photos", "Learn to guess shapes like these from one photo", "IMAGE_DATA"),
    "views": ("Views", "Learn to build shapes like these from front, side and top drawings", "AXIS_SIDE"),
}


class Plan(bpy.types.PropertyGroup):
    source: props.EnumProperty(
        name="Learn From",
        items=[
            (
                "folder",
                "Folder",
                "OBJ, glTF, PLY, STL and OFF files, also in subfolders",
                choice_number("folder"),
            ),
            (
                "collection",
                "Collection",
                "Each object with its children is one example",
                choice_number("collection"),
            ),
        ],
        default="folder",
        options=set(),
    )
    folder: props.StringProperty(
        name="Folder",
        description="Holds 30 or more detailed examples of one kind",
        subtype="DIR_PATH",
        options=PATH_OPTIONS,
    )
    collection: props.PointerProperty(
        name="Collection",
        description="Holds 30 or more detailed examples of one kind",
        type=bpy.types.Collection,
    )
    model_name: props.StringProperty(
        name="Name", description="What to call the trained model. If empty, as the folder or collection"
    )
    kind: props.EnumProperty(
        name="For",
        description="What the model will be used for",
        items=[(kind, *about, choice_number(kind)) for kind, about in KINDS.items()],
        default="upscaler",
        options=set(),
    )
    minutes: option_property("minutes", OPTIONS)
    scratch: option_property("scratch", OPTIONS)
    up: option_property("up", OPTIONS)


for _kind in KINDS:
    _choice = OPTIONS["architecture"] | {"choices": BUILD["architectures"][_kind]}
    Plan.__annotations__[f"{_kind}_architecture"] = option_property("architecture", {"architecture": _choice})


def folder_of(plan: Plan) -> Path | None:
    return absolute_path(plan.folder) if plan.folder else None


def name_of(plan: Plan) -> str:
    source = plan.collection if plan.source == "collection" else folder_of(plan)
    return plan.model_name.strip() or (source.name if source else "")


def machine_options() -> dict[str, Any]:
    """Those of the backend's TrainOptions that belong to this computer, and so are given anew on resuming."""
    folder = preferences().pretrained_folder
    return {
        "device": preferences().device,
        "pretrained": folder and str(folder),
        "download": bpy.app.online_access,
    }


def train_options(plan: Plan) -> dict[str, Any]:
    choices = {
        "architecture": getattr(plan, f"{plan.kind}_architecture"),
        "up": "z" if plan.source == "collection" else plan.up,
    }
    options = {name: None if choice == "none" else choice for name, choice in choices.items()}
    return options | {"minutes": round(plan.minutes, 3), "scratch": plan.scratch} | machine_options()


CLASSES = (Plan,)


def register() -> None:
    bpy.types.Scene.unvoxel_train = props.PointerProperty(type=Plan)


def unregister() -> None:
    del bpy.types.Scene.unvoxel_train
