"""Reads the geometry of Geomview OFF files, the format of ModelNet."""

import re
from pathlib import Path

import numpy as np

from unvoxel.blocks.source import SourceMesh
from unvoxel.formats.cursor import cut_short, damaged
from unvoxel.formats.polygons import triangulate

# The keyword is optional, and ModelNet leaves out the line break after it: "OFF490 518 0".
_KEYWORD = re.compile(r"\A\s*(ST)?C?N?OFF")


def read_off(path: Path) -> SourceMesh:
    """In the file's own axes."""
    text = _KEYWORD.sub("", re.sub("#.*", "", path.read_text("utf-8-sig", "replace")))
    lines = [line for line in text.splitlines() if line.strip()]
    try:
        vertex_count, face_count = map(int, "".join(lines[:1]).split()[:2])
        if not (vertex_count > 0 and face_count >= 0 and vertex_count + face_count < len(lines)):
            raise cut_short()
        vertices = np.loadtxt(lines[1 : 1 + vertex_count], usecols=(0, 1, 2), ndmin=2)
        rows = (line.split() for line in lines[1 + vertex_count :][:face_count])
        faces = [(int(size), rest[: int(size)]) for size, *rest in rows]
        if any(size != len(face) for size, face in faces):
            raise cut_short()
        corners = np.array([int(corner) for _, face in faces for corner in face], np.int64)
    except (ValueError, OverflowError) as error:
        raise damaged(f"it is cut short, or not OFF text ({error})") from error
    triangles, _ = triangulate(vertices, corners, np.array([size for size, _ in faces], np.int64))
    return SourceMesh(vertices, corners[triangles])
