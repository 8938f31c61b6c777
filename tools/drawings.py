"""Draws a silhouette in the ways that people do, for the tests and the benchmark of From Views."""

import io
from collections.abc import Callable

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

Random = np.random.Generator
Style = Callable[[np.ndarray, Random], Image.Image]  # From an (H, W) bool silhouette, top row first.


def on_page(mask: np.ndarray, random: Random) -> np.ndarray:
    """With uneven margins."""
    return np.pad(mask, (random.uniform(0.08, 0.3, (2, 2)) * max(mask.shape)).astype(int))


def cut_out(mask: np.ndarray, random: Random) -> Image.Image:
    """In one colour, with alpha."""
    return Image.fromarray(np.uint8(mask[..., None] * [*random.integers(0, 256, 3), 255]))


def filled(mask: np.ndarray, random: Random) -> Image.Image:
    """Black on white, or white on black."""
    return Image.fromarray(mask ^ (random.random() < 0.5)).convert("L")


def outlined(mask: np.ndarray, random: Random) -> Image.Image:
    """A clean line, with a few more within the figure."""
    return Image.fromarray(~_lines(mask, random)).convert("L")


def photographed(mask: np.ndarray, random: Random) -> Image.Image:
    """A pencil line with gaps and a note beside it, on grainy paper in uneven light, saved as a JPEG."""
    lines, size = _lines(mask, random), max(mask.shape)
    rows, columns = np.indices(mask.shape)
    for row, column in random.permutation(np.argwhere(lines))[:3]:
        lines &= np.hypot(rows - row, columns - column) > 0.006 * size
    page = Image.fromarray(np.uint8(lines) * 255)
    ImageDraw.Draw(page).text(
        (0.02 * size, 0.005 * size), "view 2, 1:10", 255, ImageFont.load_default(size / 40)
    )
    pressure = 0.65 + 0.1 * np.sin(rows / size * 9 + random.uniform(0, 6)) * np.cos(columns / size * 7)
    ink = ndimage.gaussian_filter(np.asarray(page) / 255, 0.7) * pressure
    lamp = random.uniform(0, 1, 2) * mask.shape
    light = 1 - 0.35 * (np.hypot(rows - lamp[0], columns - lamp[1]) / size) ** 1.5
    pixels = ((1 - ink) * light + random.normal(0, 0.012, mask.shape))[..., None] * [236, 226, 205]
    jpeg = io.BytesIO()
    Image.fromarray(np.uint8(pixels.clip(0, 255))).save(jpeg, "JPEG", quality=60)
    return Image.open(jpeg)


def _lines(mask: np.ndarray, random: Random) -> np.ndarray:
    """The outline, and two seams across the figure."""
    pen = max(max(mask.shape) / 250, 2)
    lines = ndimage.distance_transform_edt(mask) <= pen
    for row in random.choice(np.nonzero(mask)[0], 2):
        lines[row : row + round(pen)] = True
    return lines & mask


STYLES: dict[str, Style] = {each.__name__: each for each in (cut_out, filled, outlined, photographed)}
