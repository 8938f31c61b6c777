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


def perceived(colours: np.ndarray) -> np.ndarray:
    """sRGB (N, 3) uint8 as points (N, 3) in Oklab, where distance follows what the eye tells apart."""
    to_cones = [[0.41222, 0.53633, 0.05145], [0.21190, 0.68070, 0.10740], [0.08830, 0.28172, 0.62998]]
    to_lab = [[0.21045, 0.79362, -0.00407], [1.97800, -2.42859, 0.45059], [0.02590, 0.78277, -0.80868]]
    # The offset keeps the cube root from spreading near-blacks far apart.
    cones = np.cbrt(to_linear(colours) @ np.array(to_cones, np.float32).T + np.float32(0.005))
    return cones @ np.array(to_lab, np.float32).T
