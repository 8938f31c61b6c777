"""Writes STL, which has no colours: binary, or text where single precision would not do."""

from typing import BinaryIO

import numpy as np

from unvoxel.core.mesh import Surface, scaled_normals, unit
from unvoxel.core.seal import BLANK_SEAL
from unvoxel.formats.export_mesh import write_rows
from unvoxel.formats.stl import FACET

_TEXT_FACET = (
    b"facet normal %g %g %g\nouter loop\n" + b"vertex %.17g %.17g %.17g\n" * 3 + b"endloop\nendfacet\n"
)


def write_stl(file: BinaryIO, surface: Surface) -> None:
    normals, corners = unit(scaled_normals(surface.vertices, surface.faces)), surface.vertices[surface.faces]
    if corners.dtype == np.float64:
        file.write(f"solid {BLANK_SEAL}\n".encode())
        write_rows(file, _TEXT_FACET, np.hstack([normals, corners.reshape(-1, 9)]))
        file.write(b"endsolid\n")
        return
    rows = np.zeros(len(corners), FACET)
    rows["normal"], rows["corners"] = normals, corners
    file.write(BLANK_SEAL.encode().ljust(80) + len(rows).to_bytes(4, "little"))
    file.write(rows.data)
