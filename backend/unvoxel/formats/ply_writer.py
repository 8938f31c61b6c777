"""Writes binary PLY with vertex colours."""

from typing import BinaryIO

import numpy as np

from unvoxel.core.mesh import Surface
from unvoxel.core.seal import BLANK_SEAL
from unvoxel.formats.export_mesh import split

_START = f"ply\nformat binary_little_endian 1.0\ncomment {BLANK_SEAL}"
_TYPES = {4: "float", 8: "double"}


def write_ply(file: BinaryIO, surface: Surface) -> None:
    mesh = split(surface)
    floats = {"x y z": mesh.vertices, "nx ny nz": mesh.normals, "s t": mesh.uvs}
    columns = {names: values for names, values in floats.items() if values is not None}
    rgba = np.pad(surface.palette.colours, ((0, 0), (0, 1)), constant_values=255)
    header = [
        _START,
        f"element vertex {len(mesh.vertices)}",
        *(
            f"property {_TYPES[values.itemsize]} {name}"
            for names, values in columns.items()
            for name in names.split()
        ),
        *(f"property uchar {name}" for name in ("red", "green", "blue", "alpha")),
        f"element face {len(mesh.faces)}",
        "property list uchar int vertex_indices",
        "end_header\n",
    ]
    file.write("\n".join(header).encode())
    file.write(_rows([*columns.values(), rgba.take(mesh.labels, axis=0)]))
    file.write(_rows([np.full((len(mesh.faces), 1), 3, np.uint8), np.asarray(mesh.faces, "<i4")]))


def write_ply_points(file: BinaryIO, points: np.ndarray) -> None:
    header = [_START, f"element vertex {len(points)}", *(f"property float {name}" for name in "xyz")]
    file.write("\n".join([*header, "end_header\n"]).encode() + points.astype("<f4").tobytes())


def _rows(fields: list[np.ndarray]) -> memoryview:
    """Interleave arrays (N, any). Copying each one's rows as opaque items is NumPy's quickest way."""
    items = [np.ascontiguousarray(field).view(f"V{field[0].nbytes}")[:, 0] for field in fields]
    return np.rec.fromarrays(items).view(np.uint8, np.ndarray).data
