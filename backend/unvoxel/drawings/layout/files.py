"""From a sheet, or from a file for each view, to drawings. Plain ones need no torch."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from unvoxel.core.errors import UnvoxelError
from unvoxel.core.files import about
from unvoxel.drawings.layout.matching import fit_of, matched
from unvoxel.drawings.layout.proposal import faces_right, lies_along, propose, rivals
from unvoxel.drawings.layout.sheet import Drawing, Sheet, laid
from unvoxel.drawings.options import VIEWS
from unvoxel.drawings.picks import Pick
from unvoxel.drawings.reading.figure import Figure
from unvoxel.drawings.reading.page import Page
from unvoxel.pictures.marks import Mark
from unvoxel.pictures.picture import Picture, read_picture

_MUCH_BETTER = 0.06  # With so much more of the outlines kept, a top view is turned round.
_LOPSIDED = 0.9  # Below this IoU with its mirror image, it matters which way a side view faces.
ASK = "Which figure is which view is unclear. Mark each view with a box or a click."


class Choice(NamedTuple):
    figure: Figure  # As it is on its page.
    flip: bool = False
    turn: int = 0

    @property
    def posed(self) -> Figure:
        return self.figure.posed(self.flip, self.turn)


@dataclass
class Reading:
    """What was found. It can be shown, and corrected, even if there is a `problem`."""

    names: dict[str, str] = field(default_factory=dict)  # By view, its picture's, for messages.
    pages: dict[str, Page] = field(default_factory=dict)
    choices: dict[str, Choice] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    problem: str = ""

    def take(self, view: str, mark: Mark, found: Sequence[Figure | None]) -> None:
        """The marked figure for a view, or else the only one `found`."""
        try:
            if len(found) > 1 and not mark.chooses:
                raise UnvoxelError(
                    "It holds several figures. Mark the one that you mean with a box or a click."
                )
            self.choices[view] = Choice(self.pages[view].marked(mark, next(iter(found), None)))
        except UnvoxelError as error:
            self.problem = self.problem or f"{self.names[view]} ({view}): {error}"

    def sheet(self) -> Sheet:
        if self.problem:
            raise UnvoxelError(self.problem)
        drawings = [_drawing(view, self.names[view], each.posed) for view, each in self.choices.items()]
        return matched(drawings, tuple(self.notes))


def read_files(
    paths: Mapping[str, Path], picks: Mapping[str, Pick], read: Callable[[Picture], Page]
) -> Reading:
    """`paths` is by the names of VIEWS, and "sheet" for a picture that holds any of the others."""
    if unknown := picks.keys() - VIEWS.keys():
        raise UnvoxelError(f"There is no view called {min(unknown)!r}. Choose one of {', '.join(VIEWS)}.")
    if not paths:
        raise UnvoxelError("There is no drawing. Give a sheet, or a front, a side or a top view.")

    pages = {}
    for path in dict.fromkeys(paths.values()):
        with about(path):
            pages[path] = read(read_picture(path, shortest=2))
    found = {path: rivals(page.figures()) for path, page in pages.items()}
    sheet = paths.get("sheet") or next((path for path in pages if len(found[path]) > 1 == len(pages)), None)
    reading, proposed = Reading(), propose(found[sheet]) if sheet else {}
    sources = dict.fromkeys(VIEWS, sheet) if sheet else {}
    for view, path in (sources | {view: paths[view] for view in VIEWS if view in paths}).items():
        pick = picks.get(view, Pick())
        reading.names[view], reading.pages[view] = path.name, pages[path]
        if pick.use and (path != sheet or view in proposed or pick.mark.chooses):
            reading.take(view, pick.mark, [proposed.get(view)] if path == sheet else found[path])
    # A mark overrules what else was proposed for its figure.
    marked = [
        each.figure for view, each in reading.choices.items() if view in picks and picks[view].mark.chooses
    ]
    for view in [
        view
        for view, each in proposed.items()
        if view in reading.choices and any(_holds(each, other) for other in marked)
    ]:
        if not picks.get(view, Pick()).mark.chooses:
            del reading.choices[view]
    if not (reading.choices or reading.problem):
        reading.problem = f"{sheet}: {ASK}" if sheet else "Every view is left out. Use one or more."
    _pose(reading, picks, sheet is not None)
    return reading


def _holds(figure: Figure, other: Figure) -> bool:
    middle = other.window.mean(0)
    return bool(((figure.window[0] < middle) & (middle < figure.window[1])).all())


def _pose(reading: Reading, picks: Mapping[str, Pick], on_sheet: bool) -> None:
    """Flip and turn each view as it was picked, or else so that the object faces left and down."""
    choices, (side, top) = reading.choices, (picks.get(view, Pick()) for view in ("side", "top"))
    for view, pick in picks.items():
        if view in choices:
            choices[view] = Choice(choices[view].figure, bool(pick.flip), (pick.turn or 0) % 360)
    if "side" not in choices:
        return
    front, back = (choices[view].posed if view in choices else None for view in ("front", "back"))
    flip = faces_right(choices["side"].posed, front, back) if side.flip is None else side.flip
    # On a sheet, a top view that lies beside the side view points the same way.
    sideways = (
        on_sheet and "top" in choices and lies_along(choices["top"].figure, choices["side"].figure, front)
    )
    turn = (90 if flip else 270) * sideways
    flips = [False, True] if flip is None else [flip]
    turns = [(turn + more) % 360 for more in (0, 180, 90, 270)] if top.turn is None else [top.turn]
    poses = [(one, other) for other in turns for one in flips]
    best = poses[0]
    if front and "top" in choices:
        fits = [
            fit_of(front, choices["side"]._replace(flip=one).posed, choices["top"]._replace(turn=other).posed)
            for one, other in poses
        ]
        best = next(pose for pose, fit in zip(poses, fits, strict=True) if fit > max(fits) - _MUCH_BETTER)
    choices["side"] = choices["side"]._replace(flip=best[0])
    if "top" in choices:
        choices["top"] = choices["top"]._replace(turn=best[1] % 360)
    if side.flip is None and (
        best[0] or flip is None and choices["side"].figure.mirrors(choices["side"].figure) < _LOPSIDED
    ):
        way, other = ("right", "left") if best[0] else ("left", "right")
        reading.notes.append(f"The side view was taken to face {way}. If it faces {other}, change its Flip.")


def _drawing(view: str, name: str, figure: Figure) -> Drawing:
    (right, up), (height, width) = np.array(VIEWS[view][:2], float), figure.page
    page = np.stack([np.zeros(3), -height * up, width * right])
    return laid(figure, f"{name} ({view})", page, np.cross(right, up))
