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
from unvoxel.pictures.picture import Picture, read_picture

_MUCH_BETTER = 0.06  # With so much more of the outlines kept, a top view is turned round.
_LOPSIDED = 0.9  # Below this IoU with its mirror image, it matters which way a side view faces.
_ASK = "Which figure is which view is unclear. Mark each view with a box or a click."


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

    def take(self, view: str, pick: Pick, found: Sequence[Figure | None]) -> None:
        """The marked figure for a view, or else the only one `found`."""
        try:
            if len(found) > 1 and not pick.mark.chooses:
                raise UnvoxelError("It holds several figures. Mark one with a box or a click.")
            figure = self.pages[view].marked(pick.mark, next(iter(found), None))
            self.choices[view] = Choice(figure, bool(pick.flip), (pick.turn or 0) % 360)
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

    picks, pages = dict.fromkeys(VIEWS, Pick()) | dict(picks), {}
    for path in dict.fromkeys(paths.values()):
        with about(path):
            pages[path] = read(read_picture(path, shortest=2))
    found = {path: rivals(page.figures()) for path, page in pages.items()}
    sheet = paths.get("sheet") or next((path for path in pages if len(found[path]) > 1 == len(pages)), None)
    reading, proposed = Reading(), propose(found[sheet]) if sheet else {}
    for view, pick in picks.items():
        if source := paths.get(view, sheet):
            reading.names[view], reading.pages[view] = source.name, pages[source]
            if pick.use and (source != sheet or view in proposed or pick.mark.chooses):
                reading.take(view, pick, [proposed.get(view)] if source == sheet else found[source])
    # A mark overrules what else was proposed for its figure.
    taken = {view: each.figure for view, each in reading.choices.items() if paths.get(view, sheet) == sheet}
    marked = [taken.pop(view) for view in list(taken) if picks[view].mark.chooses]
    for view, figure in taken.items():
        if any(_holds(figure, other) for other in marked):
            del reading.choices[view]
    if not (reading.choices or reading.problem):
        reading.problem = f"{sheet}: {_ASK}" if sheet else "Every view is left out. Use one or more."
    if "side" in reading.choices:
        _pose(reading, picks["side"].flip, picks["top"].turn, sheet is not None)
    return reading


def _holds(figure: Figure, other: Figure) -> bool:
    middle = other.window.mean(0)
    return bool(((figure.window[0] < middle) & (middle < figure.window[1])).all())


def _pose(reading: Reading, picked_flip: bool | None, picked_turn: int | None, on_sheet: bool) -> None:
    """Flip the side view and turn the top view, unless that was picked, so that they face left and down."""
    choices, side = reading.choices, reading.choices["side"]
    front, back = (choices[view].posed if view in choices else None for view in ("front", "back"))
    flip = faces_right(side.posed, front, back) if picked_flip is None else picked_flip
    sides = [side._replace(flip=each) for each in ([False, True] if flip is None else [flip])]
    choices["side"] = sides[0]
    if top := choices.get("top"):
        # On a sheet, a top view that lies beside the side view points the same way.
        turn = (90 if flip else 270) * (on_sheet and lies_along(top.figure, side.figure, front))
        turns = [turn + more for more in (0, 180, 90, 270)] if picked_turn is None else [picked_turn]
        poses = [(one, top._replace(turn=each % 360)) for each in turns for one in sides]
        fits = np.array([fit_of(front, one.posed, other.posed) if front else 0 for one, other in poses])
        choices["side"], choices["top"] = poses[np.argmax(fits > fits.max() - _MUCH_BETTER)]
    unsure = flip is None and side.figure.mirrors(side.figure) < _LOPSIDED
    if picked_flip is None and (choices["side"].flip or unsure):
        way, other = ("right", "left") if choices["side"].flip else ("left", "right")
        reading.notes.append(f"The side view was taken to face {way}. If it faces {other}, change its Flip.")


def _drawing(view: str, name: str, figure: Figure) -> Drawing:
    (right, up), (height, width) = np.array(VIEWS[view][:2], float), figure.page
    page = np.stack([np.zeros(3), -height * up, width * right])
    return laid(figure, f"{name} ({view})", page, np.cross(right, up))
