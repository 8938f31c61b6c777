"""Figures whose truth is known, and pages that show them."""

import numpy as np
from PIL import Image, ImageDraw

from unvoxel.core.grids import box_of
from unvoxel.core.progress import unwatched
from unvoxel.drawings.options import ViewOptions
from unvoxel.drawings.pipeline import page_reader
from unvoxel.pictures.marks import Mark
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


def reader(holes=None):
    return page_reader(ViewOptions(holes=holes), unwatched)


def figure_of(image, holes=None, **mark):
    return reader(holes)(picture_of(np.asarray(image.convert("RGBA")))).marked(Mark(**mark))


def likeness(found, drawn):
    """The IoU of two masks, each cropped to its figure."""
    drawn = drawn[box_of(drawn)]
    found = np.asarray(Image.fromarray(found[box_of(found)]).resize(drawn.shape[::-1]))
    return np.count_nonzero(found & drawn) / np.count_nonzero(found | drawn)


SKIN, SHIRT, TROUSERS, HAIR = (240, 190, 150), (200, 40, 40), (40, 60, 160), (90, 50, 20)


def person(view, fill=True, hands_on_hips=False):
    """An inked figure of 600 pixels on a clear page. From the side it faces left, with its arm forward."""
    page = Image.new("RGBA", (320, 620))
    shapes = {
        "front": [
            (TROUSERS, 105, 330, 154, 605),
            (TROUSERS, 166, 330, 215, 605),
            (SHIRT, 102, 120, 218, 345),
        ],
        "side": [(TROUSERS, 135, 330, 200, 605), (TROUSERS, 85, 570, 200, 605), (SHIRT, 115, 120, 215, 345)],
    }[view] + [(HAIR, 115, 10, 205, 125)]
    if view == "front":
        shapes += [(SHIRT, 55, 125, 265, 170), (SKIN, 130, 45, 190, 120)]
        shapes += [(HAIR, left, 65, left + 12, 77) for left in (142, 166)]
        for left in (55, 230):
            shapes += [(SHIRT, left, 125, left + 35, 290), (SKIN, left, 270, left + 35, 340)]
        shapes += [(SKIN, 55, 315, 110, 340), (SKIN, 210, 315, 265, 340)] * hands_on_hips
    else:
        shapes += [(SKIN, 115, 45, 155, 120), (SHIRT, 122, 130, 157, 290), (SKIN, 122, 270, 157, 340)]
    for colour, *box in shapes:
        ImageDraw.Draw(page).rounded_rectangle(box, 12, colour if fill else "white", "black", 2)
    return page
