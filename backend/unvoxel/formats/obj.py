"""Reads Wavefront OBJ files, with the meanings that Blender gives them."""

import io
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from unvoxel.blocks.source import SourceMaterial, SourceMesh, some_faces
from unvoxel.core.colour import to_linear
from unvoxel.core.errors import UnvoxelError
from unvoxel.core.limits import MAX_PARTS, check_count
from unvoxel.core.parts import Part
from unvoxel.formats.cursor import damaged
from unvoxel.formats.linked_files import PLAIN_GREY
from unvoxel.formats.mtl import read_libraries
from unvoxel.formats.polygons import triangulate
from unvoxel.formats.statements import statements

_LINES_AT_ONCE = 20_000

# From the texts of some statements: their rows (N, C), and how many rows each gave.
_Parser = Callable[[list[str]], tuple[np.ndarray, list[int] | int]]


def read_obj(path: Path) -> list[Part[SourceMesh]]:
    """A part for each object, in the file's own axes."""
    tables = {"v": _Table("v", _points), "vt": _Table("vt", _texture_points), "f": _Table("f", _corners)}
    libraries, names, switches = [], {"": 0}, [(0, 0)]  # A switch is a line number and a material's.
    keyword, rest, objects = "", "", {0: ""}  # By line number
    for number, keyword, rest in statements(path):
        if keyword in tables:
            tables[keyword].add(number, rest.partition("#")[0])
        elif keyword == "usemtl":
            switches.append((number, names.setdefault(rest, len(names))))
        elif keyword == "o":
            objects[number] = rest
        elif keyword == "mtllib":
            libraries.append(rest)
    # Exporters write loose edges as faces of two corners, which give no triangles. But they end their lines.
    if keyword == "f" and len(rest.split()) < 3 and not path.read_bytes().endswith((b"\n", b"\r")):
        raise damaged(f"line {number}, the last, is incomplete")
    if not tables["f"].count:
        raise UnvoxelError("The file has no faces. Export the model as a mesh.")

    points, point_lines = tables["v"].finished()
    corners, lines = tables["f"].finished()
    vertices = _indices(corners[:, 0], lines, point_lines)
    firsts = np.flatnonzero(np.diff(lines, prepend=0))
    triangles, polygons = triangulate(points[:, :3], vertices, np.diff(firsts, append=len(lines)))
    faces, uvs = vertices[triangles], None
    if tables["vt"].count:
        texture_points, texture_lines = tables["vt"].finished()
        chosen = _indices(corners[:, 1], lines, texture_lines)
        if chosen.max() >= len(texture_points):
            raise damaged("a face names a texture coordinate that is not there")
        uvs = texture_points[chosen[triangles].clip(0)]
    switch_lines, kinds = np.array(switches).T

    colours = _vertex_colours(points[:, 3:])
    materials, notes = _materials(path, libraries, list(names), coloured=colours is not None)
    mesh = SourceMesh(
        points[:, :3],
        faces,
        colours=None if colours is None else colours[faces],
        uvs=uvs,
        face_materials=kinds[np.searchsorted(switch_lines, lines[firsts]) - 1][polygons],
        materials=materials,
        notes=notes,
    )
    return _objects(mesh, objects, lines[firsts][polygons])


def _objects(mesh: SourceMesh, names: dict[int, str], lines: np.ndarray) -> list[Part[SourceMesh]]:
    """`names` are by the line on which each object begins, and `lines` (F,) are those of the faces."""
    check_count(len(names), MAX_PARTS, "objects")
    order = np.argsort(lines, kind="stable")
    runs = zip(names.values(), np.split(order, np.searchsorted(lines[order], list(names)[1:])), strict=True)
    named = [(name, faces) for name, faces in runs if len(faces)]
    return [Part(name, some_faces(mesh, faces)) for name, faces in named] if named[1:] else [Part("", mesh)]


class _Table:
    """The statements with one keyword. NumPy parses many at once several times faster than Python would."""

    def __init__(self, keyword: str, parse: _Parser) -> None:
        self.count, self._keyword, self._parse = 0, keyword, parse
        self._waiting: dict[int, str] = {}
        self._parts: list[tuple[np.ndarray, np.ndarray]] = []

    def add(self, number: int, text: str) -> None:
        if len(self._waiting) == _LINES_AT_ONCE:
            self._parts.append(self._parsed(self._waiting))
            self._waiting = {}
        self._waiting[number] = text
        self.count += 1

    def finished(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows (N, C), and the line number of each (N,)."""
        if not self.count:
            raise damaged("a face names a vertex that is not there")
        rows, lines = zip(*self._parts, self._parsed(self._waiting), strict=True)
        return np.concatenate(rows), np.concatenate(lines)

    def _parsed(self, texts: dict[int, str]) -> tuple[np.ndarray, np.ndarray]:
        try:
            rows, counts = self._parse(list(texts.values()))
        except ValueError:
            for number, text in texts.items():
                try:
                    self._parse([text])
                except ValueError:
                    line = f"{self._keyword} {text}"[:60]
                    raise damaged(f"line {number}, {line!r}, is incomplete or not numbers") from None
            raise
        return rows, np.repeat(list(texts), counts)


def _points(texts: list[str]) -> tuple[np.ndarray, int]:
    """Rows of x, y, z, red, green and blue. Blue is NaN where there is no colour."""
    return np.loadtxt([f"{text} nan nan nan" for text in texts], usecols=range(6), ndmin=2), 1


def _texture_points(texts: list[str]) -> tuple[np.ndarray, int]:
    return np.loadtxt([f"{text} 0" for text in texts], usecols=(0, 1), ndmin=2), 1


def _corners(texts: list[str]) -> tuple[np.ndarray, list[int]]:
    """Rows of a vertex's number and a texture coordinate's, which is 0 where there is none."""
    counts = [len(text.split()) for text in texts]
    if 0 in counts:
        raise ValueError("a face has no corners")
    rows = "/0\n".join([*" ".join(texts).split(), ""]).replace("//", "/0/")
    return np.loadtxt(io.StringIO(rows), np.int64, delimiter="/", usecols=(0, 1), ndmin=2), counts


def _indices(numbers: np.ndarray, lines: np.ndarray, item_lines: np.ndarray) -> np.ndarray:
    """`numbers` (N,) start at 1, and negative ones count back from the items before their `lines` (N,)."""
    indices, back = numbers - 1, numbers < 0
    indices[back] = np.searchsorted(item_lines, lines[back]) + numbers[back]
    return indices


def _vertex_colours(values: np.ndarray) -> np.ndarray | None:
    """Linear (V, 3) from sRGB that runs to 1 or to 255, and is negative or NaN where there is none."""
    values = np.where(np.isnan(values[:, 2:]), -1, np.nan_to_num(values))
    if not (values >= 0).any():
        return None
    levels = np.rint(values.clip(0, 255) * (1 if values.max() > 2 else 255)).clip(0, 255).astype(np.uint8)
    return to_linear(np.where(values < 0, np.uint8(255), levels))


def _materials(
    path: Path, libraries: list[str], names: list[str], coloured: bool
) -> tuple[tuple[SourceMaterial, ...], tuple[str, ...]]:
    """The material for each name, and notes. A mesh is `coloured` if its vertices are."""
    notes: list[str] = []
    known = read_libraries(path, libraries, notes) if len(names) > 1 else {}
    if coloured:  # That replaces a material's colour, which exporters leave at their own grey.
        known = {name: replace(material, colour=(1, 1, 1)) for name, material in known.items()}
    elif not notes and (unknown := [name for name in names if name and name not in known]):
        notes.append(f"No .mtl file defines the material {unknown[0]}, so its faces are grey.")
    plain = SourceMaterial() if coloured else PLAIN_GREY
    return tuple(known.get(name, plain) for name in names), tuple(dict.fromkeys(notes))
