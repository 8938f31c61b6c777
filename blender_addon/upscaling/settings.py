"""What a .blend file stores of upscaling: the scene's options, and what each result was made from."""

import bpy
from bpy import props

from ..options import UPSCALING, option_property, with_options
from ..records import SourceLink


def _style_property(label: str, help: str) -> object:
    return option_property(UPSCALING["style"] | {"label": label, "help": help, "default": "blocks"})


@with_options(UPSCALING, but=("up", "frame", "frame_rate"))  # Which are about files.
class Settings(bpy.types.PropertyGroup):
    as_one: props.BoolProperty(
        name="As One Model",
        description="The selected objects are the parts of one model, and give one result",
        options=set(),
    )
    blocky_selection: props.BoolProperty(
        name="Selected Faces",
        description="Blocks whose faces were last selected in Edit Mode have a style of their own",
        options=set(),
    )
    selection_style: _style_property("Style of Selected Faces", "The style of the blocks with selected faces")
    brush: _style_property("Style for Colours", "The style that a click on a colour gives it")


def styles_by_colour(settings: Settings) -> dict[str, str]:
    named = (entry.partition("=")[::2] for entry in settings.colour_styles.split())
    return dict.fromkeys(settings.blocky_colours.split(), "blocks") | dict(named)


def store_styles(settings: Settings, styles: dict[str, str]) -> None:
    entries = sorted(styles.items())
    settings.blocky_colours = " ".join(colour for colour, style in entries if style == "blocks")
    settings.colour_styles = " ".join(f"{colour}={style}" for colour, style in entries if style != "blocks")


class Record(bpy.types.PropertyGroup):
    version: props.IntProperty()
    sources: props.CollectionProperty(type=SourceLink)  # The first gave the result its pivot.
    settings: props.PointerProperty(type=Settings)
    made_with: props.StringProperty()  # Those settings as JSON, as they were when its mesh was made.
    grid: props.StringProperty()  # The panel's line about the blocks.
    block_size: props.FloatProperty()  # In the model's own units; 0 unless all its vertices were on the grid.
    shared_size: props.FloatProperty()  # The same, if it came from the parts around it; else 0.
    colours: props.StringProperty()  # The blocks' colours as #rrggbb, commonest first.


def sources_of(obj: bpy.types.Object) -> list[bpy.types.Object | None]:
    """What a result was made from, with None for a deleted source. Empty for any other object."""
    # Merely reading the record would add one to the object.
    return [link.object for link in obj.unvoxel.sources] if obj.is_property_set("unvoxel") else []


POINTERS = [(bpy.types.Scene, "unvoxel", Settings), (bpy.types.Object, "unvoxel", Record)]
