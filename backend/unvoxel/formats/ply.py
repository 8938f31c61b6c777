"""Reads PLY files, text or binary, with faces of any mix of sizes."""

import re
from pathlib import Path

import numpy as np

from unvoxel.blocks.source import FAINTEST, SourceMaterial, SourceMesh
from unvoxel.core.colour import to_linear
from unvoxel.core.errors import UnvoxelError
from unvoxel.formats.cursor import Cursor, cut_short, damaged
from unvoxel.formats.linked_files import PLAIN_GREY, find_linked, read_texture
from unvoxel.formats.polygons import triangulate

_TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4"}
_TYPES |= {"float": "f4", "double": "f8"}
_UV_NAMES = (("s", "t"), ("u", "v"), ("texture_u", "texture_v"))

# By name, each property's type, preceded by the type of its length if it is a list.
_Layout = dict[str, list[np.dtype]]
# By name, each property's values end to end. A list's lengths are under "name sizes".
_Table = dict[str, np.ndarray]


def read_ply(path: Path) -> SourceMesh:
    """In the file's own axes."""
    data = path.read_bytes()
    end = re.search(rb"end_header[ \t]*(\r\n|\n|\r)", data)
    if b"ply" not in data[:8].lower() or end is None:
        raise damaged("it has no PLY header")
    header = data[: end.start()].decode("utf-8-sig", "surrogateescape")
    try:
        with np.errstate(all="ignore"):
            return _mesh(path, header, _tables(header, data[end.end() :]))
    except (LookupError, TypeError, ValueError, OverflowError) as error:
        raise damaged(f"it is not valid PLY ({type(error).__name__}: {error})") from error


def _tables(header: str, body: bytes) -> dict[str, _Table]:
    elements: list[tuple[str, int, _Layout]] = []
    for keyword, *words in filter(None, map(str.split, header.splitlines())):
        if keyword == "element":
            elements.append((words[0], int(words[1]), {}))
        elif keyword == "property":
            types = [np.dtype(_TYPES.get(word, word)) for word in words[:-1] if word != "list"]
            elements[-1][2][words[-1]] = [
                kind.newbyteorder(">" if "big_endian" in header else "<") for kind in types
            ]
    text = re.search(r"format\s+ascii", header)
    # Text becomes a run of doubles, which is then read like binary data.
    file = Cursor(np.array(body.split(), np.float64).tobytes() if text else body)
    tables = {}
    for name, count, layout in elements:
        if any(kind.kind not in "iuf" for kinds in layout.values() for kind in kinds):
            raise ValueError("unknown type")
        stored = {key: [np.dtype(float)] * len(kinds) for key, kinds in layout.items()} if text else layout
        table = _table(file, count, stored) if count and layout else {}
        tables[name] = {
            key: table[key].astype(layout[key][-1]) if key in layout else table[key] for key in table
        }
    return tables


def _table(file: Cursor, count: int, layout: _Layout) -> _Table:
    """Tries all rows at once as shaped like the first, since lists seldom differ in length."""
    if not 0 < count <= len(file.rest):
        raise cut_short()
    first = _row(Cursor(file.rest), layout)
    dtype = np.dtype([(key, values.dtype, values.shape) for key, values in first.items()])
    lists = [key for key in first if key not in layout]
    if not lists or count * dtype.itemsize <= len(file.rest):
        rows = Cursor(file.rest).array(dtype, count)
        if all((rows[key] == first[key]).all() for key in lists):
            file.take(rows.nbytes)
            return {key: rows[key].ravel() for key in first}
    runs = {key: bytearray() for key in first}
    for _ in range(count):
        for key, values in _row(file, layout).items():
            runs[key] += values.data
    return {key: np.frombuffer(runs[key], values.dtype) for key, values in first.items()}


def _row(file: Cursor, layout: _Layout) -> _Table:
    row = {}
    for key, kinds in layout.items():
        size = 1
        if len(kinds) > 1:
            row[f"{key} sizes"] = file.array(kinds[0], 1)
            size = int(row[f"{key} sizes"][0])
        row[key] = file.array(kinds[-1], size)
    return row


def _mesh(path: Path, header: str, tables: dict[str, _Table]) -> SourceMesh:
    vertex, face = tables["vertex"], tables.get("face")
    if not face:
        raise UnvoxelError("The file holds points but no faces. Export it as a mesh, or as .vox.")
    vertices = np.column_stack([vertex[axis] for axis in "xyz"]).astype(np.float64)
    name = "vertex_index" if "vertex_index" in face else "vertex_indices"
    corners = face[name].astype(np.int64)
    triangles, polygons = triangulate(vertices, corners, face[f"{name} sizes"].astype(np.int64))
    faces = corners[triangles]

    colours = None
    if (by_face := _colours(face)) is not None:
        colours = by_face[polygons, None].repeat(3, 1)
    elif (by_vertex := _colours(vertex)) is not None:
        colours = by_vertex[faces]
    linked = re.search(r"comment\s+TextureFile\s+(.*\S)", header, re.IGNORECASE)
    layers = [np.column_stack([vertex[u], vertex[v]])[faces] for u, v in _UV_NAMES if linked and u in vertex]
    if "texcoord" in face:
        layers.append(face["texcoord"].reshape(-1, 2)[triangles])
    if not linked or not layers:
        return SourceMesh(vertices, faces, colours)
    notes: list[str] = []
    texture = read_texture(find_linked(path, linked[1]), linked[1], notes)
    material = PLAIN_GREY if texture is None else SourceMaterial(texture=texture, cutoff=FAINTEST)
    return SourceMesh(vertices, faces, uvs=layers[-1], materials=(material,), notes=tuple(notes))


def _colours(table: _Table) -> np.ndarray | None:
    """Linear (N, 3). Floats run to 1, 16-bit integers to 65535, and other integers to 255."""
    prefix = "" if "red" in table else "diffuse_"
    if f"{prefix}red" not in table:
        return None
    values = np.column_stack([table[prefix + channel] for channel in ("red", "green", "blue")])
    if values.dtype != np.uint8:
        full = 1 if values.dtype.kind == "f" and values.max() <= 2 else 255 if values.max() < 256 else 65535
        values = np.rint(np.nan_to_num(values / full).clip(0, 1) * 255).astype(np.uint8)
    return to_linear(values)
