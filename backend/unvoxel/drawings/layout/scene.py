"""Drawings that hang in a scene, whose placement gives each one's view and the object's size."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import combinations, permutations

import numpy as np

from unvoxel.core.errors import UnvoxelError
from unvoxel.core.files import about
from unvoxel.drawings.layout.files import Reading
from unvoxel.drawings.layout.matching import check_opposites, checked
from unvoxel.drawings.layout.proposal import rivals
from unvoxel.drawings.layout.sheet import Drawing, Sheet, laid
from unvoxel.drawings.picks import Pick
from unvoxel.drawings.reading.figure import Figure
from unvoxel.drawings.reading.page import Page
from unvoxel.pictures.picture import Picture

_ASKEW = 6  # Degrees that drawings may be from square.
_OVERLAP = 0.8  # Of the stretches that two drawings cover along the axis that they share.


@dataclass(frozen=True)
class Placed:
    name: str
    view: str
    picture: Picture  # Images that show the same one hold the same object.
    page: np.ndarray  # (3, 3) in the world: the top left corner, and the left and top edges from there
    facing: np.ndarray  # (3,) out of its front
    origin: np.ndarray  # (3,) of the object that shows it


def read_images(images: list[Placed], picks: Mapping[str, Pick], read: Callable[[Picture], Page]) -> Reading:
    """Their placement has flipped and turned them already."""
    reading = Reading()
    pages: dict[int, Page] = {}
    for image in images:
        with about(image.name):
            page = pages[id(image.picture)] = pages.get(id(image.picture)) or read(image.picture)
        reading.names[image.view], reading.pages[image.view] = image.name, page
        found = _over_origin(image, rivals(page.figures()), images)
        reading.take(image.view, Pick(picks.get(image.view, Pick()).mark), found)
    return reading


def arranged(images: list[Placed], reading: Reading) -> Sheet:
    frame = _frame(images)
    drawings = [
        laid(reading.choices[each.view].figure, each.name, each.page @ frame, each.facing @ frame)
        for each in images
    ]
    check_opposites(drawings)
    outlines = Sheet(tuple(drawings), np.zeros((2, 3))).outlines.values()
    box = np.tile(images[0].page[0] @ frame, (2, 1))  # One drawing alone has the object around its plane.
    for axis in range(3):
        if spanning := [each for each in outlines if axis in each.across]:
            box[:, axis] = _shared_span(spanning, axis)
    return checked(Sheet(tuple(drawings), box, frame))


def _frame(images: list[Placed]) -> np.ndarray:
    """(3, 3) right-handed axes, as columns, that are square to the images and nearest to the world's."""
    normals = []
    for each in images:
        normal = np.cross(*each.page[1:])
        if not np.linalg.norm(normal) > 0:
            raise UnvoxelError(f"{each.name} is scaled to nothing. Give it a size.")
        normals.append(normal / np.linalg.norm(normal))
    for (first, one), (second, other) in combinations(zip(images, normals, strict=True), 2):
        angle = np.degrees(np.arccos(min(abs(one @ other), 1)))
        if _ASKEW < angle < 90 - _ASKEW:
            raise UnvoxelError(
                f"{first.name} and {second.name} are at {angle:.0f}° to one another. Turn them to be square."
            )
    # One image alone leaves the roll open, so the world settles it.
    second = next(each for each in [*normals, *np.eye(3)[::-1]] if abs(each @ normals[0]) < 0.75)
    axes = np.linalg.qr(np.column_stack([normals[0], second]), "complete")[0]
    axes = max((axes[:, order] for order in permutations(range(3))), key=lambda each: abs(each).trace())
    return axes * np.where(axes.diagonal() < 0, -1, 1)


def _shared_span(drawings: list[Drawing], axis: int) -> np.ndarray:
    spans = np.array([each.bounds[:, each.across.index(axis)] for each in drawings])  # (1 or 2, 2)
    common, lengths = spans[:, 1].min() - spans[:, 0].max(), np.ptp(spans, axis=1)
    if common < _OVERLAP * np.ptp(spans):
        names = " and ".join(each.name for each in drawings)
        one, other = (f"{low:.3g} to {high:.3g}" for low, high in spans)
        if common > 0 and lengths.min() < 0.85 * lengths.max():
            fault, remedy = f"differ in {('width', 'depth', 'height')[axis]}", "Scale"
        else:
            fault, remedy = "do not line up" if common > 0 else "do not overlap", "Move"
        raise UnvoxelError(
            f"The figures of {names} {fault}: along {'XYZ'[axis]}, one spans {one} "
            f"and the other {other}. {remedy} one to match the other."
        )
    return spans.mean(0)


def _over_origin(image: Placed, figures: list[Figure], images: list[Placed]) -> list[Figure]:
    """Of several views on one page, the one that was moved to the origin or onto another image's plane."""
    for point in (np.zeros(3), image.origin, *(each.origin for each in images)):
        row, column = (point - image.page[0]) @ np.linalg.pinv(image.page[1:]) * image.picture.size[::-1]
        # Views stand side by side, so the ground may be well below them.
        under = [each for each in figures if each.window[0, 1] <= column <= each.window[1, 1]]
        if under and len(images) > 1:
            return [min(under, key=lambda each: abs(row - np.clip(row, *each.window[:, 0])))]
    return figures
