"""Reads the material libraries of Wavefront OBJ files, with the meanings that Blender gives them."""

import re
from pathlib import Path

import numpy as np

from unvoxel.blocks.source import FAINTEST, SourceMaterial
from unvoxel.core.palette import Material, blended
from unvoxel.formats.cursor import damaged
from unvoxel.formats.linked_files import PLAIN_GREY, find_linked, glow_map, read_texture
from unvoxel.formats.statements import statements

_MAP_OPTIONS = re.compile(r"^(-[a-z]+(\s+(on|off|[rgbmlz]|[-+]?[\d.]+))+\s+)*", re.IGNORECASE)


def read_libraries(path: Path, names: list[str], notes: list[str]) -> dict[str, SourceMaterial]:
    """The materials in the libraries that the model at `path` names. What is missing goes in `notes`."""
    materials: dict[str, SourceMaterial] = {}
    # Renaming a pair of files leaves the old name inside, so the model's own name is tried too.
    own = find_linked(path, path.with_suffix(".mtl").name)
    for name in dict.fromkeys(names or [path.with_suffix(".mtl").name]):
        found = [find_linked(path, name)]
        if found == [None]:
            found = [find_linked(path, word) for word in name.split()]
        if not any(found):
            found = [own]
            outcome = f"{own.name} was used" if own else "its faces are grey"
            notes.append(f"The material file {name} is missing, so {outcome}.")
        for library in filter(None, found):
            materials |= _read_library(library, notes)
    return materials


def _read_library(path: Path, notes: list[str]) -> dict[str, SourceMaterial]:
    entries: dict[str, dict[str, str]] = {}
    settings: dict[str, str] = {}
    for _, keyword, rest in statements(path):
        if keyword == "newmtl":
            settings = entries[rest] = {}
        else:
            settings[keyword] = rest
    images = {each[key] for each in entries.values() for key in ("map_kd", "map_ke") if key in each}
    files = {text: _MAP_OPTIONS.sub("", text) for text in sorted(images)}
    textures = {text: read_texture(find_linked(path, name), name, notes) for text, name in files.items()}
    materials = {}
    for name, settings in entries.items():
        try:
            materials[name] = _material(settings, textures)
        except ValueError:
            raise damaged(f"the material {name} in {path.name} has a colour that is not numbers") from None
    return materials


def _material(settings: dict[str, str], textures: dict[str, np.ndarray | None]) -> SourceMaterial:
    colour, texture = (
        _numbers(settings.get("kd"), PLAIN_GREY.colour),
        textures.get(settings.get("map_kd", "")),
    )
    if "map_kd" in settings:
        colour = PLAIN_GREY.colour if texture is None else (1, 1, 1)
    light, glow = np.array(_numbers(settings.get("ke"), (0,))), textures.get(settings.get("map_ke", ""))
    strength = max(*light.tolist(), 0)
    if "map_ke" in settings:  # As with `map_Kd`, the map replaces the colour.
        strength = 0 if glow is None else max(strength, 1)
    elif np.ptp(light) > 0:  # Exporters write a grey for a surface that glows in its own colours.
        strength = max(strength, 1)
        glow = glow_map(light / strength, None)
    # Some exporters write 0 for opaque, and a model that cannot be seen is never what was meant.
    alpha = _numbers(settings.get("d", "1").removeprefix("-halo"), (1,))[0] or 1
    return SourceMaterial(colour, texture, blended(Material(emission=strength), alpha), glow, FAINTEST)


def _numbers(text: str | None, default: tuple[float, ...]) -> tuple[float, float, float]:
    """Three finite numbers, where one stands for all three."""
    values = default if text is None else [float(word) for word in text.partition("#")[0].split()]
    red, green, blue = np.broadcast_to(np.asarray_chkfinite(values[:3]), 3).tolist()
    return red, green, blue
