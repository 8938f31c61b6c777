"""Writes the example drawings beside this file: a penguin from the front and from the side."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps
from scipy.interpolate import splev, splprep

PAGE, FINER = (520, 700), 3
INK, COAT, WING, WHITE, ORANGE, SCARF = "#14141c", "#3d5580", "#2f4368", "#fbf8f0", "#f5a12b", "#d8433b"
Points = list[tuple[float, float]]


class Page:
    """x is measured from the middle, and y up from the ground."""

    def __init__(self) -> None:
        self.image = Image.new("RGB", (PAGE[0] * FINER, PAGE[1] * FINER), "white")

    def shape(self, points: Points, colour: str, pen: int = 3) -> None:
        """A smooth, closed curve through the points."""
        spline = splprep(np.transpose([*points, points[0]]), s=0, per=True)[0]
        x, y = splev(np.linspace(0, 1, 300), spline)
        curve = (np.column_stack([PAGE[0] / 2 + x, PAGE[1] - 50 - y]) * FINER).ravel().tolist()
        draw = ImageDraw.Draw(self.image)
        draw.polygon(curve, colour)
        draw.line(curve + curve[:6], INK if pen else colour, pen * FINER, "curve")

    def oval(self, x: float, y: float, width: float, height: float, colour: str, pen: int = 3) -> None:
        angles = np.linspace(0, 2 * np.pi, 12, endpoint=False)
        self.shape([(x + width * np.cos(a), y + height * np.sin(a)) for a in angles], colour, pen)

    def save(self, name: str) -> None:
        self.image.reduce(FINER).quantize(64, Image.Quantize.MAXCOVERAGE).save(Path(__file__).with_name(name))


def mirrored(points: Points) -> Points:
    return [(-x, y) for x, y in points]


def whole(half: Points) -> Points:
    """From its right half, which starts and ends in the middle."""
    return half + mirrored(half[-2:0:-1])


def front() -> Page:
    page = Page()
    wing: Points = [(105, 375), (165, 320), (215, 215), (212, 165), (175, 205), (120, 290)]
    for side in (wing, mirrored(wing)):
        page.shape(side, WING)
    page.shape(
        whole([(0, 600), (80, 570), (112, 490), (110, 400), (148, 270), (158, 150), (105, 42), (0, 20)]), COAT
    )
    page.shape(whole([(0, 385), (70, 355), (108, 250), (112, 150), (70, 66), (0, 50)]), WHITE, 2)
    page.shape(whole([(0, 412), (70, 416), (116, 422), (124, 388), (75, 372), (0, 366)]), SCARF)
    for x in (-1, 1):
        page.oval(x * 72, 22, 54, 22, ORANGE)
        page.oval(x * 42, 515, 22, 26, WHITE, 2)
        page.oval(x * 39, 512, 9, 11, INK)
    page.shape(whole([(0, 490), (22, 485), (33, 472), (18, 458), (0, 452)]), ORANGE, 2)
    return page


def side() -> Page:
    page = Page()
    page.shape([(-95, 494), (-135, 486), (-172, 468), (-135, 455), (-95, 452)], ORANGE)
    chest: Points = [(-104, 400), (-138, 280), (-146, 160), (-98, 48)]
    tail: Points = [(0, 20), (110, 28), (190, 40), (158, 95), (134, 230), (104, 390)]
    body: Points = [(105, 490), (72, 570), (-5, 600), (-80, 570), (-110, 490), *chest, *tail]
    page.shape(body, COAT)
    page.shape(
        [(-106, 380), (-139, 280), (-147, 160), (-108, 60), (-84, 110), (-80, 240), (-80, 340)], WHITE, 2
    )
    page.shape([(0, 418), (100, 424), (113, 392), (60, 378), (-50, 370), (-115, 378), (-104, 414)], SCARF)
    page.shape([(0, 368), (42, 325), (45, 235), (18, 165), (-25, 225), (-38, 320)], WING)
    page.shape([(10, 20), (-20, 42), (-90, 42), (-150, 16), (-125, 3), (-75, 0), (-25, 2)], ORANGE)
    page.oval(-92, 515, 9, 25, WHITE, 2)
    page.oval(-96, 512, 3, 10, INK, 2)
    return page


def save_sheet(name: str) -> None:
    """Both saved drawings on one page, with a title and swatches. Here the penguin faces right."""
    folder = Path(__file__).parent
    one, other = (Image.open(folder / f"penguin-{view}.png").convert("RGB") for view in ("front", "side"))
    sheet = Image.new("RGB", (2 * one.width, one.height + 90), one.getpixel((0, 0)))
    sheet.paste(one, (0, 90))
    sheet.paste(ImageOps.mirror(other), (one.width, 90))
    draw = ImageDraw.Draw(sheet)
    draw.text((40, 25), "Penguin", INK, font_size=56)
    for number, colour in enumerate((COAT, SCARF, ORANGE)):
        draw.rectangle([780 + 70 * number, 30, 835 + 70 * number, 85], colour)
    sheet.quantize(64, dither=Image.Dither.NONE).save(folder / name, optimize=True)


if __name__ == "__main__":
    front().save("penguin-front.png")
    side().save("penguin-side.png")
    save_sheet("penguin-sheet.png")
