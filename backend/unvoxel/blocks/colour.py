"""Conversions between sRGB, which palettes and images hold, and linear light, which multiplies."""

import numpy as np

# The colour of anything that has none of its own, in sRGB.
GREY = (188, 188, 188)

_LEVELS = np.arange(256) / 255
_LINEAR = np.where(_LEVELS <= 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4).astype(np.float32)


def to_linear(srgb: np.ndarray) -> np.ndarray:
    """uint8 sRGB to float32 linear light from 0 to 1, of the same shape."""
    return _LINEAR[srgb]


def to_srgb(linear: np.ndarray) -> np.ndarray:
    """Linear light to uint8 sRGB, of the same shape."""
    linear = np.clip(np.nan_to_num(linear), 0, 1)
    curve = np.where(linear <= 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)
    return np.rint(curve * 255).astype(np.uint8)
