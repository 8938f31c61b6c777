"""What a .blend file stores of the Train panel."""

from pathlib import Path
from typing import Any

import bpy
from bpy import props

from ..options import PATH_OPTIONS, TRAINING, backend_options, choice_number, option_property, with_options
from ..preferences import absolute_path, computer_options
from ..process.environment import BUILD

# Each kind of model: its label, what it learns, and its icon.
KINDS = {
    "upscaler": ("Upscaling", "Learn to turn blocks into shapes like these", "MOD_SMOOTH"),
    "photo": ("Photos", "Learn to guess shapes like these from one photo", "IMAGE_DATA"),
    "views": ("Views", "Learn to build shapes like these from front, side and top drawings", "AXIS_SIDE"),
}
SOURCES = {
    "folder": "OBJ, glTF, PLY, STL and OFF files, also in subfolders",
    "collection": "Each object with its children is one example",
}


# Minutes need no checkbox, and each kind has its own architectures.
@with_options(TRAINING | {"minutes": TRAINING["minutes"] | {"default": 10}}, but=("architecture",))
class Plan(bpy.types.PropertyGroup):
    source: props.EnumProperty(
        name="Learn From",
        items=[(key, key.capitalize(), about, choice_number(key)) for key, about in SOURCES.items()],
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


for _kind in KINDS:
    Plan.__annotations__[f"{_kind}_architecture"] = option_property(
        TRAINING["architecture"] | {"choices": BUILD["architectures"][_kind]}
    )


def folder_of(plan: Plan) -> Path | None:
    return absolute_path(plan.folder) if plan.folder else None


def name_of(plan: Plan) -> str:
    source = plan.collection if plan.source == "collection" else folder_of(plan)
    return plan.model_name.strip() or (source.name if source else "")


def train_options(plan: Plan) -> dict[str, Any]:
    options = backend_options(plan) | computer_options(TRAINING) | {"minutes": round(plan.minutes, 3)}
    architecture = getattr(plan, f"{plan.kind}_architecture")
    options["architecture"] = None if architecture == "none" else architecture
    return options | ({"up": "z"} if plan.source == "collection" else {})


POINTERS = [(bpy.types.Scene, "unvoxel_train", Plan)]
