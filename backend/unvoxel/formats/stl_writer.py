"""Writes binary STL, which has no colours."""

from typing import BinaryIO

import numpy as np

from unvoxel.core.mesh import Surface, scaled_normals, unit
from unvoxel.core.seal import BLANK_SEAL
from unvoxel.formats.stl import FACET


def write_stl(file: BinaryIO, surface: Surface) -> None:
    rows = np.zeros(len(surface.faces), FACET)
    rows["normal"] = unit(scaled_normals(surface.vertices, surface.faces))
    rows["corners"] = surface.vertices[surface.faces]
    file.write(BLANK_SEAL.encode().ljust(80) + len(rows).to_bytes(4, "little"))
    file.write(rows.data)
