"""Images of any depth as 8 bits a channel, and arrays as files."""

import hashlib
import io

import numpy as np
from PIL import Image

from unvoxel.core.colour import to_srgb

_REMEMBERED = 5
_pngs: dict[tuple[bytes, tuple[int, ...]], bytes] = {}


def eight_bits(image: Image.Image) -> Image.Image:
    """In the mode L, RGB, RGBA or CMYK. Pillow's own conversion would clip deep greys, not scale them."""
    if image.mode.startswith("I"):
        return Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.mode == "F":
        return Image.fromarray(to_srgb(np.asarray(image)))
    if image.has_transparency_data:
        return image.convert("RGBA")
    return image if image.mode in ("L", "RGB", "CMYK") else image.convert("RGB")


def png_of(pixels: np.ndarray) -> bytes:
    """Of (H, W) or (H, W, 3) uint8. The last few are remembered, as each file of a set holds the same."""
    key = hashlib.sha1(np.ascontiguousarray(pixels).data).digest(), pixels.shape
    if key not in _pngs:
        file = io.BytesIO()
        Image.fromarray(pixels).save(file, "PNG")
        _pngs[key] = file.getvalue()
        if len(_pngs) > _REMEMBERED:
            del _pngs[next(iter(_pngs))]
    return _pngs[key]
