"""What a .blend file stores: the scene's options, and what each result was made from.

The options' properties are made from the backend's own definitions, which the build writes into the bundle.
"""

import zlib
from typing import Any

import bpy
from bpy import props

from .process.environment import BUILD

# Raise it when a stored setting changes its meaning, and convert older records where they are read.
RECORD_VERSION = 1

OPTIONS: dict[str, dict[str, Any]] = {option["name"]: option for option in BUILD["options"]}
PHOTO_OPTIONS: dict[str, dict[str, Any]] = {option["name"]: option for option in BUILD["photo_options"]}
# `up` and `frame` are about files, and `device` is about the computer, so no scene holds them.
SCENE_OPTIONS = [name for name in OPTIONS if name not in ("up", "frame", "device")]
# What an automatic number shows once the artist takes it over.
FIRST_VALUES = {"faces": 5000, "block_size": 0.1, "resolution": 32, "minutes": 10}
UNSET_LABELS = {"tileable": "No", "mirror": "No"}
# From 4.5 on, Blender flags a relative path as an error unless the property allows it.
PATH_OPTIONS = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()


def is_switched(name: str) -> bool:
    """Whether the option is a number that counts only while its `auto_` checkbox is clear."""
    return OPTIONS[name]["default"] is None and "choices" not in OPTIONS[name]


def option_property(name: str, options: dict[str, dict[str, Any]] = OPTIONS) -> Any:
    option = options[name]
    default = option["default"]
    common = {"name": option["label"], "description": option["help"], "options": set()}
    if "choices" in option:
        labels = {"none": UNSET_LABELS.get(name, "Automatic")} if default is None else {}
        labels |= {str(choice): _choice_label(choice) for choice in option["choices"]}
        items = [(key, label, "", choice_number(key)) for key, label in labels.items()]
        return props.EnumProperty(items=items, default=str(default).lower(), **common)
    if "low" in option:
        common |= {"min": option["low"], "max": option["high"]}
    if option.get("metavar") == "FOLDER":
        return props.StringProperty(subtype="DIR_PATH", **common)
    if default is None:
        default = FIRST_VALUES.get(name, option["low"])
    match option["kind"]:
        case "bool":
            return props.BoolProperty(default=default, **common)
        case "int":
            return props.IntProperty(default=default, **common)
        case "float" if name == "minutes":
            return props.FloatProperty(default=default, soft_min=1, step=100, precision=1, **common)
        case "float":
            subtype = "DISTANCE" if name in ("block_size", "height") else "FACTOR"
            return props.FloatProperty(default=default, subtype=subtype, precision=2, **common)
        case "tuple":
            return props.StringProperty(default=" ".join(default), **common)
    return props.StringProperty(default=default, **common)


def choice_number(key: str) -> int:
    """Files store an item's number. Taken from its name, that outlasts any change to the list."""
    return zlib.crc32(key.encode()) >> 8


def _choice_label(choice: str | int) -> str:
    if isinstance(choice, int):
        return f"{choice}×"
    return choice.capitalize() if len(choice) > 3 and choice != "cuda" else choice.upper()


# Property groups have no methods here: with one, Blender 4.2 as a module crashes at exit.
class Settings(bpy.types.PropertyGroup):
    as_one: props.BoolProperty(
        name="As One Model",
        description="The selected objects are the parts of one model, and give one result",
        options=set(),
    )
    blocky_selection: props.BoolProperty(
        name="Selected Faces",
        description="Blocks whose faces were last selected in Edit Mode keep their shape",
        options=set(),
    )


for _name in SCENE_OPTIONS:
    Settings.__annotations__[_name] = option_property(_name)
    if is_switched(_name):
        Settings.__annotations__[f"auto_{_name}"] = props.BoolProperty(
            name="Automatic", description=OPTIONS[_name]["help"], default=True, options=set()
        )


def backend_options(settings: Settings) -> dict[str, Any]:
    """The keyword arguments of the backend's Options."""
    options = {}
    for name in SCENE_OPTIONS:
        option, value = OPTIONS[name], getattr(settings, name)
        if "choices" in option:
            value = {str(choice): choice for choice in option["choices"]}.get(value)
        elif option["kind"] == "tuple":
            value = value.split()
        options[name] = None if is_switched(name) and getattr(settings, f"auto_{name}") else value
    return options


def snapshot(settings: Settings) -> dict[str, Any]:
    return {name: getattr(settings, name) for name in Settings.__annotations__}


def restore(settings: Settings, values: dict[str, Any]) -> None:
    """Sets every property, so that a later release's defaults cannot change a stored result."""
    for name, value in values.items():
        setattr(settings, name, value)


class SourceLink(bpy.types.PropertyGroup):
    object: props.PointerProperty(type=bpy.types.Object)


class Record(bpy.types.PropertyGroup):
    version: props.IntProperty()
    sources: props.CollectionProperty(type=SourceLink)  # The first gave the result its pivot.
    settings: props.PointerProperty(type=Settings)
    grid: props.StringProperty()  # The panel's line about the blocks.
    block_size: props.FloatProperty()  # In the model's own units; 0 unless all its vertices were on the grid.
    colours: props.StringProperty()  # The blocks' colours as #rrggbb, commonest first.


class MeshRecord(bpy.types.PropertyGroup):
    seal: props.StringProperty()  # JSON of a `handwork.rule.Seal`.
    previous: props.PointerProperty(type=bpy.types.Mesh)  # The mesh whose hand work it carries.


def sources_of(obj: bpy.types.Object) -> list[bpy.types.Object | None]:
    """What a result was made from, with None for a deleted source. Empty for any other object."""
    # Merely reading the record would add one to the object.
    return [link.object for link in obj.unvoxel.sources] if obj.is_property_set("unvoxel") else []


CLASSES = (Settings, SourceLink, Record, MeshRecord)


def register() -> None:
    bpy.types.Scene.unvoxel = props.PointerProperty(type=Settings)
    bpy.types.Object.unvoxel = props.PointerProperty(type=Record)
    bpy.types.Mesh.unvoxel = props.PointerProperty(type=MeshRecord)


def unregister() -> None:
    del bpy.types.Mesh.unvoxel
    del bpy.types.Object.unvoxel
    del bpy.types.Scene.unvoxel
