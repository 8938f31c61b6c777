"""Matching drawings by the sides that they share, or saying why they cannot belong together."""

from itertools import combinations

import numpy as np

from unvoxel.core.errors import UnvoxelError
from unvoxel.drawings.layout.sheet import Drawing, Sheet
from unvoxel.drawings.reading.figure import Figure

_FORGIVEN, _NOTED = 1.2, 1.06  # How far the proportions of three drawings may disagree.
_CELLS = 48
_CONTRADICTED = 0.7  # With less of an outline left by the two others, they show different things.


def matched(drawings: list[Drawing], notes: tuple[str, ...] = ()) -> Sheet:
    """Drawings of any size, each scaled to agree with the others."""
    check_opposites(drawings)
    outlines = list(Sheet(tuple(drawings), np.zeros((2, 3))).outlines.values())
    # Each drawing gives the ratio of two sides. In logarithms, the best compromise is linear.
    rows = np.array([np.subtract(*np.eye(3)[each.across]) for each in outlines])
    ratios = np.log([np.divide(*np.ptp(each.bounds, axis=0)) for each in outlines])
    sides = np.exp(np.linalg.lstsq(rows, ratios, rcond=1e-6)[0]) * rows.any(0)
    notes += _proportions(outlines, ratios) if len(outlines) == 3 else ()
    return checked(Sheet(tuple(drawings), np.stack([np.zeros(3), sides]), notes=notes))


def check_opposites(drawings: list[Drawing]) -> None:
    """Refuse two drawings from one side, and drawings from opposite sides that differ in shape."""
    for first, second in (pair for pair in combinations(drawings, 2) if pair[0].axis == pair[1].axis):
        names = f"{first.name} and {second.name}"
        if first.side == second.side:
            raise UnvoxelError(f"{names} face the same way. Turn one a quarter, or leave it out.")
        one, other = (each.coverage((_CELLS, _CELLS)) for each in (first, second))
        if np.minimum(one, other).sum() < _CONTRADICTED * np.maximum(one, other).sum():
            raise UnvoxelError(
                f"{names} show opposite sides, but their outlines differ. "
                "Draw one as the other's mirror image, or leave it out."
            )


def checked(sheet: Sheet) -> Sheet:
    """The sheet, unless its outlines contradict one another."""
    outlines = [each.coverage((_CELLS, _CELLS)) for each in sheet.outlines.values()]
    if len(outlines) == 3 and _kept(*outlines) < _CONTRADICTED:
        raise UnvoxelError(
            "No object has these three outlines. Check that they show the same thing the same way round, "
            "or leave one out."
        )
    return sheet


def fit_of(front: Figure, side: Figure, top: Figure) -> float:
    """How well three views go together, up to 1."""
    error = np.log(front.width / front.height * side.height / side.width * top.height / top.width)
    kept = _kept(*(each.small()[0][::-1].T for each in (side, front, top)))
    return kept - float(abs(error) > np.log(_FORGIVEN))


def _proportions(outlines: list[Drawing], ratios: np.ndarray) -> tuple[str, ...]:
    """Notes on the side, front and top. `ratios` are the logarithms of Y/Z, X/Z and X/Y."""
    wanted, drawn = ratios[1] - ratios[0], ratios[2]
    error, top = np.exp(abs(wanted - drawn)), outlines[2].name
    figures = (
        f"The front and side make the object {np.exp(wanted):.2f} times as wide as deep, "
        f"but {top} makes it {np.exp(drawn):.2f} times."
    )
    if error > _FORGIVEN:
        raise UnvoxelError(f"The proportions contradict. {figures} Correct one view, or leave it out.")
    return (f"{figures} Each was stretched a little.",) * bool(error > _NOTED)


def _kept(side: np.ndarray, front: np.ndarray, top: np.ndarray) -> float:
    """The least share of an outline that is left when all three are cut out of one block."""
    hull = (side[None] > 0) & (front[:, None] > 0) & (top[..., None] > 0)
    return min(float(view[hull.any(axis)].sum() / view.sum()) for axis, view in enumerate((side, front, top)))
