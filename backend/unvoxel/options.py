"""Every option of the upscaler, defined once for the panel, the command line and the API."""

import re
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any

from unvoxel.core.errors import UnvoxelError
from unvoxel.core.parts import FRAME_RATE

USUAL_SOFTNESS = {"blocks": 0.5, "crisp": 0.15, "auto": 0.3, "organic": 0.8}  # By style
STYLE_NAMES = tuple(USUAL_SOFTNESS)


def option(default: Any, kind: type, label: str, help: str, **allowed: Any) -> Any:
    """A field that describes itself. `allowed` holds `choices`, or `low` and `high`."""
    return field(default=default, metadata={"kind": kind, "label": label, "help": help, **allowed})


_asset_option = partial(option, is_asset=True)  # One of those that finish a result for a game engine.


def shared_option(options: type, name: str) -> Any:
    """The same field as another dataclass of options has."""
    shared = next(each for each in fields(options) if each.name == name)
    return option(shared.default, **shared.metadata)


@dataclass(frozen=True)
class Checked:
    """Options that refuse the values which their fields do not allow."""

    def __post_init__(self) -> None:
        for each in fields(self):
            value, rule = getattr(self, each.name), each.metadata
            if value is None and each.default is None:
                continue
            if "choices" in rule and value not in rule["choices"]:
                choices = ", ".join(map(str, rule["choices"]))
                raise UnvoxelError(f"{each.name} cannot be {value!r}. Choose one of {choices}.")
            if "low" in rule and not rule["low"] <= value <= rule["high"]:
                raise UnvoxelError(
                    f"{each.name} cannot be {value!r}. Choose from {rule['low']:g} to {rule['high']:g}."
                )

    def unused(self, names: tuple[str, ...], on: str) -> tuple[str, ...]:
        """A note for each of these options that was set, though it does not apply."""
        changed = [name for name in names if getattr(self, name) != getattr(type(self), name)]
        return tuple(f"The option {name} has no effect on {on}." for name in changed)


@dataclass(frozen=True)
class Options(Checked):
    """How to upscale. An option left at None is chosen from the input."""

    fit: str | None = option(
        None,
        str,
        "Fit",
        "keep: every block stays in the shape, for hand-built art. "
        "inside: the shape lies within the blocks, for voxelised meshes",
        choices=("keep", "inside"),
    )
    style: str = option(
        "auto",
        str,
        "Style",
        "blocks: every block and step stays. crisp: flat faces and straight slopes. "
        "auto: crisp or round, as each part suggests. organic: smooth, like a sculpture",
        choices=STYLE_NAMES,
    )
    scale: int = option(8, int, "Detail", "How many times finer than the blocks", choices=(2, 4, 8, 16))
    softness: float | None = option(
        None,
        float,
        "Softness",
        "From sharp outer edges (0) to round ones (1). "
        "By default what suits each style, or 0 with the fit inside",
        low=0,
        high=1,
    )
    faces: int | None = option(
        None,
        int,
        "Faces",
        "Most triangles in the result; 0 skips simplifying. By default, as few as keep shape and colours",
        low=0,
        high=100_000_000,
    )
    colour_styles: tuple[str, ...] = option(
        (), tuple, "Colour Styles", "Colours with a style of their own, each as #rrggbb=style"
    )
    blocky_colours: tuple[str, ...] = option(
        (), tuple, "Blocky Colours", "Colours, as #rrggbb, that have the style blocks"
    )
    flat_base: bool = option(True, bool, "Flat Base", "The lowest blocks still stand flat on the ground")
    tileable: str | None = option(
        None,
        str,
        "Tileable",
        "Along these axes the borders stay flush, so that tiles join without a seam",
        choices=("x", "y", "z", "xy", "xz", "yz", "xyz"),
    )
    symmetry: bool = option(
        True, bool, "Symmetry", "A symmetric model gives a mesh in which every vertex and face has its twin"
    )
    texture: bool = _asset_option(
        False, bool, "Bake Texture", "Unwrap the result and bake its colours to an image"
    )
    palette: bool = _asset_option(
        False, bool, "Palette Texture", "A tiny image with a swatch for each colour, in place of unwrapping"
    )
    texture_size: int | None = _asset_option(
        None,
        int,
        "Texture Size",
        "The side of the texture in pixels. By default what suits the model's size and Detail",
        choices=tuple(2**power for power in range(6, 14)),
    )
    normal_map: bool = _asset_option(
        False, bool, "Normal Map", "Bake the full shape's shading, for LODs or for fewer Faces"
    )
    atlas: bool = _asset_option(
        False, bool, "One Atlas", "All models of a selection or batch share one texture and one material"
    )
    lods: bool = _asset_option(False, bool, "LODs", "Add coarser levels of detail, which share one texture")
    lod_count: int = _asset_option(4, int, "Levels", "How many LODs, counting the finest", low=2, high=8)
    lod_ratio: float = _asset_option(
        0.5, float, "Ratio", "Each LOD has this share of the triangles of the one before", low=0.1, high=0.9
    )
    block_size: float | None = option(
        None,
        float,
        "Block Size",
        "Side of one block: in a mesh's own units, or in metres for a voxel file, where it is 1 by default",
        low=1e-9,
        high=1e9,
    )
    resolution: int | None = option(
        None,
        int,
        "Resolution",
        "Voxelise a mesh with this many blocks along its longest side. By default 32, if it is not blocky",
        low=2,
        high=512,
    )
    merge: bool = option(
        False,
        bool,
        "Merge Parts",
        "Models, nodes and limbs that touch become one shape, and do not stay apart",
    )
    frame: int | None = option(
        None, int, "Frame", "Only this frame of an animated .vox file, from 0", low=0, high=1_000_000
    )
    frame_rate: float = option(
        FRAME_RATE, float, "Frame Rate", "Frames a second of an animated .vox file", low=0.01, high=1000
    )
    up: str | None = option(
        None, str, "Up", "Up axis of mesh files. By default y for glTF and OBJ, else z", choices=("y", "z")
    )
    model: str = option("general", str, "Model", "Name of a trained model, or the path of its file")
    device: str = option(
        "auto", str, "Device", "Where the networks and carving run", choices=("auto", "cpu", "cuda", "mps")
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for colour, style in self.styles_by_colour.items():
            if not re.fullmatch("[0-9a-f]{6}", colour):
                raise UnvoxelError(f"{colour!r} is not a colour. Write it as #rrggbb, such as #ff8800.")
            if style not in STYLE_NAMES:
                raise UnvoxelError(
                    f"The colour #{colour} cannot have the style {style!r}. Write it as #{colour}=organic, "
                    f"with one of {', '.join(STYLE_NAMES)}."
                )

    @property
    def styles_by_colour(self) -> dict[str, str]:
        """Both options about colours, by rrggbb."""
        entries = [*(f"{colour}=blocks" for colour in self.blocky_colours), *self.colour_styles]
        return dict(entry.lower().removeprefix("#").partition("=")[::2] for entry in entries)

    @property
    def is_textured(self) -> bool:
        return any((self.texture, self.palette, self.texture_size, self.normal_map, self.atlas, self.lods))

    @property
    def is_unwrapped(self) -> bool:
        return self.is_textured and not self.palette

    def softness_for(self, style: str, fit: str) -> float:
        if self.softness is not None:
            return self.softness
        return USUAL_SOFTNESS[style] if fit == "keep" or style == "blocks" else 0.0


ASSET_OPTIONS = tuple(each.name for each in fields(Options) if each.metadata.get("is_asset"))
