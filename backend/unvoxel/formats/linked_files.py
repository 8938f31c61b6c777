"""Finds the material libraries, textures and buffers that a mesh file names."""

import io
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote

import numpy as np
from PIL import Image

from unvoxel.blocks.source import SourceMaterial
from unvoxel.core.colour import GREY, to_linear, to_srgb
from unvoxel.core.images import eight_bits
from unvoxel.core.limits import MAX_FILE_BYTES, MAX_TEXELS

PLAIN_GREY = SourceMaterial(tuple(to_linear(np.array(GREY)).tolist()))
_FORMATS = ("PNG", "JPEG", "WEBP", "BMP", "TGA", "TIFF", "GIF", "DDS")


def find_linked(model: Path, name: str) -> Path | None:
    """Where `name` points, or else the file of that name beside the model, as after a move."""
    for spelling in dict.fromkeys((name, unquote(name))):
        written = PureWindowsPath(spelling.strip('"'))  # It takes either kind of slash.
        # Merely looking at a network share would send the user's login to its host.
        places = [written.name] if written.drive.startswith("\\\\") else [written.as_posix(), written.name]
        for place in places:
            path = model.parent / place
            try:
                if path.is_file() and path.stat().st_size <= MAX_FILE_BYTES:
                    return path
            except OSError:
                continue
    return None


def read_texture(source: Path | bytes | None, name: str, notes: list[str]) -> np.ndarray | None:
    """(H, W, 4) uint8, or None with the reason added to `notes`."""
    problem = "is missing"
    if source is not None:
        try:
            with Image.open(
                io.BytesIO(source) if isinstance(source, bytes) else source, formats=_FORMATS
            ) as image:
                if image.width * image.height <= MAX_TEXELS:
                    return np.asarray(eight_bits(image).convert("RGBA"))
                problem = f"has more than {MAX_TEXELS:,} pixels"
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
            problem = "is not a readable image"
    notes.append(f"The texture {name} {problem}, so its faces lack its colours.")
    return None


def glow_map(colour: np.ndarray, texture: np.ndarray | None) -> np.ndarray:
    """(H, W, 3) uint8 sRGB: a linear `colour` (3,) times a texture, if there is one."""
    if texture is None:
        return to_srgb(colour)[None, None]
    return texture[..., :3] if (colour == 1).all() else to_srgb(to_linear(texture[..., :3]) * colour)
