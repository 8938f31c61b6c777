"""Properties made from the backend's definitions of its options, which the build writes into the bundle."""

import zlib
from collections.abc import Callable, Collection
from typing import Any

import bpy
from bpy import props

from .process.environment import BUILD
from .until_set import until_set

Definitions = dict[str, dict[str, Any]]

UPSCALING, PHOTOS, DRAWINGS, TRAINING = (
    {option["name"]: option for option in BUILD[key]}
    for key in ("options", "photo_options", "view_options", "train_options")
)
GAME_ASSET = [name for name, option in UPSCALING.items() if option.get("is_asset")]
OF_THE_COMPUTER = ("device", "pretrained", "download")  # The preferences hold these, and no scene.
MODEL_KINDS = {"model": "upscaler", "photo_model": "photo", "views_model": "views"}  # By option.
# What an automatic number shows once the artist takes it over.
FIRST_VALUES = {"faces": 5000, "block_size": 0.1, "resolution": 32, "softness": 0.3, "slab": 2}
UNSET_LABELS = {"tileable": "No", "mirror": "No"}
# From 4.5 on, Blender flags a relative path as an error unless the property allows it.
PATH_OPTIONS = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()

_held: dict[type, Definitions] = {}  # Not in methods: with one, Blender 4.2 as a module crashes at exit.


def with_options(definitions: Definitions, but: Collection[str] = ()) -> Callable[[type], type]:
    """Gives a class a property for each option. A number that may be None also gets an `auto_` checkbox."""

    def add(group: type) -> type:
        _held[group] = {
            name: each for name, each in definitions.items() if name not in (*but, *OF_THE_COMPUTER)
        }
        for name, option in _held[group].items():
            group.__annotations__[name] = option_property(option)
            if option["default"] is None and "choices" not in option:
                group.__annotations__[f"auto_{name}"] = props.BoolProperty(
                    name="Automatic",
                    description=option["help"],
                    default=True,
                    options=set(),
                    # So a value that a script sets, or an older file holds, counts.
                    **(until_set(name) if name == "softness" else {}),
                )
        return group

    return add


def options_in(settings: bpy.types.PropertyGroup) -> Definitions:
    return _held[type(settings)]


def backend_options(settings: bpy.types.PropertyGroup) -> dict[str, Any]:
    """As the backend's keyword arguments."""
    options = {}
    for name, option in options_in(settings).items():
        value = getattr(settings, name)
        if "choices" in option:
            value = {str(choice): choice for choice in option["choices"]}.get(value)
        elif option["kind"] == "tuple":
            value = value.split()
        options[name] = None if getattr(settings, f"auto_{name}", False) else value
    return options


def snapshot(settings: bpy.types.PropertyGroup) -> dict[str, Any]:
    return {name: getattr(settings, name) for name in type(settings).__annotations__}


def restore(settings: bpy.types.PropertyGroup, values: dict[str, Any]) -> None:
    """Sets every property, so that a later release's defaults cannot change a stored result."""
    for name, value in values.items():
        setattr(settings, name, value)


def option_property(option: dict[str, Any]) -> Any:
    name, default = option["name"], option["default"]
    common = {"name": option["label"], "description": option["help"], "options": set()}
    if "choices" in option:
        labels = {"none": UNSET_LABELS.get(name, "Automatic")} if default is None else {}
        labels |= {str(choice): _choice_label(name, choice) for choice in option["choices"]}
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


def _choice_label(name: str, choice: str | int) -> str:
    if isinstance(choice, int):
        return f"{choice}×" if name == "scale" else str(choice)
    return choice.capitalize() if len(choice) > 3 and choice != "cuda" else choice.upper()
