"""A model from a Blender scene as a mesh file, for training to read like any other."""

import io
from pathlib import Path

import numpy as np
from PIL import Image

from unvoxel.blocks.appearance import face_colours
from unvoxel.core.files import replacing
from unvoxel.core.images import eight_bits
from unvoxel.core.mesh import Surface, placed
from unvoxel.core.palette import Palette
from unvoxel.formats.ply_writer import write_ply
from unvoxel.worker.serving import Values
from unvoxel.worker.upscale_tasks import source_mesh

_TEXTURE_SIDE = 512
_HIGH_BITS = 0b11111000  # Of each channel, so that all colours fit one palette.


def write_model(path: Path, request: Values, arrays: Values) -> None:
    """As PLY, with each face in the colour of its centre. A texture may come as the bytes of its file."""
    files = {name: _decoded(array) for name, array in arrays.items() if array.ndim == 1 and "texture" in name}
    mesh = source_mesh(request, arrays | files)
    colours = face_colours(mesh) & _HIGH_BITS
    _, firsts, labels = np.unique(colours @ [1 << 16, 1 << 8, 1], return_index=True, return_inverse=True)
    palette = Palette(np.pad(colours[firsts], ((1, 0), (0, 0))))
    surface = Surface(mesh.vertices, mesh.faces, labels.astype(np.uint16) + 1, palette)
    with replacing(path) as file:
        write_ply(file, placed(surface, np.array(request["to_upright"])))


def _decoded(file: np.ndarray) -> np.ndarray | None:
    """(H, W, 3) uint8, or None for a format that only Blender reads."""
    try:
        image = Image.open(io.BytesIO(file.tobytes()))
        image.thumbnail((_TEXTURE_SIDE, _TEXTURE_SIDE), Image.Resampling.NEAREST)  # Palettes must not blend.
        return np.asarray(eight_bits(image).convert("RGB"))
    except (OSError, ValueError, Image.DecompressionBombError):
        return None
