"""Writes binary STL, which has no colours."""

from typing import BinaryIO

import numpy as np

from unvoxel.formats.export_mesh import face_normals, unit
from unvoxel.formats.stl import FACET
from unvoxel.surface.mesh import Surface


def write_stl(file: BinaryIO, surface: Surface) -> None:
    rows = np.zeros(len(surface.faces), FACET)
    rows["normal"], rows["corners"] = unit(face_normals(surface)), surface.vertices[surface.faces]
    file.write(b"Unvoxel".ljust(80) + len(rows).to_bytes(4, "little"))
    file.write(rows.data)
