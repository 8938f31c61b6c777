"""Pictures of what was read, for the user to check."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from unvoxel.drawings.layout.files import Reading
from unvoxel.drawings.reading.figure import Figure
from unvoxel.drawings.reading.masks import resized
from unvoxel.pictures.cutout import lit

_BOARD, _THUMBNAIL = 1024, 128
_ACTIVE, _OTHER = "#ffa028", "#c8d2e6"


def board(reading: Reading, view: str, active: bool = True) -> Image.Image:
    """The view's picture, with every figure that was taken from it lit and named."""
    page = reading.pages[view]
    pixels, scale = page.picture.on_paper().pixels, _BOARD / max(page.picture.size)
    shape = np.rint(np.multiply(page.picture.size[::-1], scale))
    pixels = resized(pixels, shape, Image.Resampling.NEAREST if page.sprite else Image.Resampling.HAMMING)
    taken = {name: each.figure for name, each in reading.choices.items() if reading.pages[name] is page}
    boxes = {name: np.rint(each.window[:, ::-1] * scale).astype(int) for name, each in taken.items()}
    shown = Image.new("1", (pixels.shape[1], pixels.shape[0]))
    for figure, box in zip(taken.values(), boxes.values(), strict=True):
        mask = resized(figure.mask, np.ptp(box, axis=0)[::-1], Image.Resampling.NEAREST)
        shown.paste(1, tuple(box[0].tolist()), Image.fromarray(mask))
    image = Image.fromarray(lit(pixels, np.asarray(shown)))
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(20)
    for name, box in boxes.items():
        colour = _ACTIVE if active and name == view else _OTHER
        draw.rectangle((box + [[-4], [4]]).ravel().tolist(), outline=colour, width=2)
        place = max(box[0, 0] - 4, 0), max(box[0, 1] - 30, 0)
        draw.text(place, name.capitalize(), colour, font, stroke_width=2, stroke_fill="black")
    return image


def boards(reading: Reading) -> Image.Image:
    """Of every picture, side by side."""
    images = [
        board(reading, view, False)
        for view in {id(page): view for view, page in reading.pages.items()}.values()
    ]
    height = max(each.height for each in images)
    return Image.fromarray(np.hstack([np.array(each.crop((0, 0, each.width, height))) for each in images]))


def thumbnail(figure: Figure) -> Image.Image:
    """A square with alpha. Plain lines and silhouettes are pale, to show on a dark panel."""
    pixels = figure.pixels if figure.coloured else figure.pixels // 3 + np.uint8(150)
    image = Image.fromarray(np.dstack([pixels, figure.mask * np.uint8(255)]))
    how = Image.Resampling.NEAREST if figure.sprite else Image.Resampling.HAMMING
    return ImageOps.pad(image, (_THUMBNAIL, _THUMBNAIL), how)
