"""Reads STL files, text or binary."""

import re
from pathlib import Path

import numpy as np

from unvoxel.blocks.source import SourceMesh
from unvoxel.formats.cursor import Cursor, cut_short, damaged

FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
_TEXT = re.compile(rb"facet\s+normal\s[^\0]{1,200}?outer\s+loop", re.IGNORECASE)
_VERTEX = re.compile(rb"\svertex\s+(\S+)\s+(\S+)\s+(\S+)")


def read_stl(path: Path) -> SourceMesh:
    """In the file's own axes."""
    data = path.read_bytes()
    # The first word does not tell, as many binary files also begin with "solid".
    vertices = _text_vertices(data.lower()) if _TEXT.search(data[:2000]) else _binary_vertices(Cursor(data))
    return SourceMesh(vertices, np.arange(len(vertices)).reshape(-1, 3))


def _binary_vertices(file: Cursor) -> np.ndarray:
    (count,) = file.unpack("80xI")
    with np.errstate(invalid="ignore"):  # Vertices at NaN are reported later, in words.
        return file.array(FACET, count)["corners"].reshape(-1, 3).astype(np.float64)


def _text_vertices(text: bytes) -> np.ndarray:
    if b"endsolid" not in text[text.rfind(b"endfacet") :]:
        raise cut_short()
    numbers = (float(word) for found in _VERTEX.finditer(text, text.find(b"loop")) for word in found.groups())
    try:
        return np.fromiter(numbers, np.float64).reshape(text.count(b"endloop"), 3, 3).reshape(-1, 3)
    except ValueError as error:
        raise damaged(f"a facet is not three vertices of three numbers ({error})") from error
