"""Reads Wavefront OBJ files and their materials, with the meanings that Blender gives them."""

import re
from array import array
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from unvoxel.blocks.colour import to_linear
from unvoxel.blocks.grid import Material
from unvoxel.blocks.source import SourceMaterial, SourceMesh
from unvoxel.formats.cursor import damaged
from unvoxel.formats.linked_files import PLAIN_GREY, find_linked, read_texture
from unvoxel.formats.polygons import triangulate

_MAP_OPTIONS = re.compile(r"^(-[a-z]+(\s+(on|off|[rgbmlz]|[-+]?[\d.]+))+\s+)*", re.IGNORECASE)
_UNCOLOURED = (-1.0, -1.0, -1.0)


def read_obj(path: Path) -> SourceMesh:
    """In the file's own axes."""
    points, texture_points = array("d"), array("d")  # x, y, z, r, g, b and u, v
    corners, corner_uvs, sizes, kinds = array("q"), array("q"), array("q"), array("q")
    libraries: list[str] = []
    names, kind = {"": 0}, 0
    for number, keyword, rest in _statements(path):
        words = rest.partition("#")[0].split()
        try:
            if keyword == "v":
                x, y, z, *more = map(float, words)
                points.extend((x, y, z, *(more[:3] if len(more) >= 3 else _UNCOLOURED)))
            elif keyword == "vt":
                texture_points.extend((float(words[0]), float(words[1]) if len(words) > 1 else 0))
            elif keyword == "f":
                for word in words:
                    vertex, uv, *_ = f"{word}/".split("/")
                    corners.append(_index(vertex, len(points) // 6))
                    corner_uvs.append(_index(uv, len(texture_points) // 2) if uv else -1)
                sizes.append(len(words))
                kinds.append(kind)
        except (ValueError, IndexError, OverflowError):
            raise damaged(
                f"line {number}, {f'{keyword} {rest}'[:60]!r}, is incomplete or not numbers"
            ) from None
        if keyword == "usemtl":
            kind = names.setdefault(rest, len(names))
        elif keyword == "mtllib":
            libraries.append(rest)

    # Exporters write loose edges as faces of two corners, which give no triangles. But they end their lines.
    if sizes and sizes[-1] < 3 and keyword == "f" and not path.read_bytes().endswith((b"\n", b"\r")):
        raise damaged(f"line {number}, the last, is incomplete")
    table = np.asarray(points).reshape(-1, 6)
    triangles, polygons = triangulate(table[:, :3], np.asarray(corners), np.asarray(sizes))
    faces = np.asarray(corners)[triangles]
    uvs = None
    if texture_points:
        if max(corner_uvs, default=0) >= len(texture_points) // 2:
            raise damaged("a face names a texture coordinate that is not there")
        uvs = np.asarray(texture_points).reshape(-1, 2)[np.asarray(corner_uvs)[triangles].clip(0)]
    colours = _vertex_colours(table[:, 3:])
    notes: list[str] = []
    known = _read_libraries(path, libraries, notes) if len(names) > 1 else {}
    if colours is not None:  # They replace a material's colour, which exporters leave at their own grey.
        known = {name: replace(material, colour=(1, 1, 1)) for name, material in known.items()}
    elif not notes and (unknown := [name for name in names if name and name not in known]):
        notes.append(f"No .mtl file defines the material {unknown[0]}, so its faces are grey.")
    return SourceMesh(
        table[:, :3],
        faces,
        colours=None if colours is None else colours[faces],
        uvs=uvs,
        face_materials=np.asarray(kinds)[polygons],
        materials=tuple(
            known.get(name, PLAIN_GREY if colours is None else SourceMaterial()) for name in names
        ),
        notes=tuple(dict.fromkeys(notes)),
    )


def _statements(path: Path) -> Iterator[tuple[int, str, str]]:
    """Line number, keyword and the rest of each line. A backslash continues a line."""
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
        held: list[str] = []
        for number, line in enumerate(file, 1):
            if line.endswith("\\\n") and not line.startswith("#"):
                held.append(line[:-2])
                continue
            keyword, rest, *_ = *" ".join([*held, line]).strip().split(None, 1), "", ""
            held.clear()
            yield number, keyword.lower(), rest


def _index(word: str, count: int) -> int:
    """Indices start at 1, and negative ones count back from the `count` read so far."""
    index = int(word)
    return index - 1 if index >= 0 else count + index


def _vertex_colours(values: np.ndarray) -> np.ndarray | None:
    """Linear (V, 3) from sRGB that runs to 1 or to 255, and is negative where there is none."""
    values = np.nan_to_num(values)
    if not (values >= 0).any():
        return None
    levels = np.rint(values.clip(0, 255) * (1 if values.max() > 2 else 255)).clip(0, 255).astype(np.uint8)
    return to_linear(np.where(values < 0, np.uint8(255), levels))


def _read_libraries(path: Path, names: list[str], notes: list[str]) -> dict[str, SourceMaterial]:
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
    for _, keyword, rest in _statements(path):
        if keyword == "newmtl":
            settings = entries[rest] = {}
        else:
            settings[keyword] = rest
    images = {settings["map_kd"] for settings in entries.values() if "map_kd" in settings}
    files = {text: _MAP_OPTIONS.sub("", text) for text in sorted(images)}
    textures = {text: read_texture(find_linked(path, name), name, notes) for text, name in files.items()}
    materials = {}
    for name, settings in entries.items():
        try:
            colour, glow = _numbers(settings.get("kd"), PLAIN_GREY.colour), _numbers(settings.get("ke"), (0,))
        except ValueError:
            raise damaged(f"the material {name} in {path.name} has a colour that is not numbers") from None
        texture = textures.get(settings.get("map_kd", ""))
        if "map_kd" in settings:
            colour = PLAIN_GREY.colour if texture is None else (1, 1, 1)
        materials[name] = SourceMaterial(colour, texture, Material(emission=max(*glow, 0)))
    return materials


def _numbers(text: str | None, default: tuple[float, ...]) -> tuple[float, float, float]:
    """Three finite numbers, where one stands for all three."""
    values = default if text is None else [float(word) for word in text.partition("#")[0].split()]
    red, green, blue = np.broadcast_to(np.asarray_chkfinite(values[:3]), 3).tolist()
    return red, green, blue
