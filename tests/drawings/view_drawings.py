"""Figures whose truth is known, and pages that show them."""

import numpy as np
from PIL import Image

from unvoxel.core.grids import box_of
from unvoxel.drawings.reading.figure import find_figure
from unvoxel.pictures.picture import picture_of


def ellipse(width, height):
    rows, columns = np.indices((height, width)) + 0.5
    return (2 * rows / height - 1) ** 2 + (2 * columns / width - 1) ** 2 < 1


def vase(height=300):
    rows, columns = (np.indices((height, height * 2 // 3)) + 0.5) / height
    return abs(columns - 1 / 3) < 0.2 - 0.12 * np.sin(7 * rows)


def mug():
    """Its handle is on the right."""
    rows, columns = np.indices((300, 360))
    ring = abs(np.hypot(rows - 150, columns - 250) - 90) < 18
    return (columns < 250) | ring


def boot(width=260, height=300):
    """Its toe is on the left."""
    rows, columns = np.indices((height, width))
    return (rows > 0.65 * height) | (columns > 0.55 * width)


def save(path, mask, margin=30):
    """Black on white."""
    Image.fromarray(~np.pad(mask, margin)).save(path)
    return path


def figure_of(image, holes=None):
    return find_figure(picture_of(np.asarray(image.convert("RGBA"))), holes)


def likeness(found, drawn):
    """The IoU of two masks, each cropped to its figure."""
    drawn = drawn[box_of(drawn)]
    found = np.asarray(Image.fromarray(found[box_of(found)]).resize(drawn.shape[::-1]))
    return np.count_nonzero(found & drawn) / np.count_nonzero(found | drawn)
