"""Holding a field to the outlines of pictures, which are finer than any network sees."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Protocol

import numpy as np
from scipy import ndimage

Spread = Callable[[np.ndarray], np.ndarray]


class Outline(Protocol):
    """A picture's outline, and the rays of its pixels through a field's samples."""

    @property
    def insets(self) -> np.ndarray:
        """How far each sample lies within the outline. It broadcasts against the field."""

    def shortfall(self, values: np.ndarray, wanted: np.ndarray, usable: np.ndarray) -> np.ndarray:
        """(A, B) by ray: the least that a `usable` sample lacks of what is `wanted`, or inf without one."""

    def along_rays(self, picture: np.ndarray) -> np.ndarray:
        """An (A, B) picture at the samples."""


@dataclass(frozen=True)
class AxisOutline:
    """The outline of a whole grid, as seen along an axis."""

    axis: int
    picture: np.ndarray  # (A, B) insets

    @property
    def insets(self) -> np.ndarray:
        return self.along_rays(self.picture)

    def shortfall(self, values: np.ndarray, wanted: np.ndarray, usable: np.ndarray) -> np.ndarray:
        return wanted.squeeze(self.axis) - values.max(self.axis, initial=-np.inf, where=usable)

    def along_rays(self, picture: np.ndarray) -> np.ndarray:
        return np.expand_dims(picture, self.axis)


@dataclass(frozen=True)
class Hold:
    """How firmly. Lengths are in the field's units."""

    core: float  # Every ray well within an outline passes this deep through the shape.
    spread: Spread  # Shares a ray's growth with its neighbours, or the surface would be as rough as the rays.
    slack: float = np.inf  # Samples further outside the outlines will be cut off, and count for no ray.
    fillet: float = 0.0  # Rounds the edge where an outline cuts the shape,
    fillet_reach: float = np.inf  # and fades out this far from the outline.


def hold_to_outlines(values: np.ndarray, outlines: Sequence[Outline], hold: Hold) -> None:
    """Grow a field in place where it falls short of an outline, and cut it where it passes one."""
    hull = np.broadcast_to(reduce(np.minimum, (outline.insets for outline in outlines)), values.shape)
    usable = hull > -hold.slack
    for outline in outlines:
        lack = outline.shortfall(values, np.minimum(outline.insets + hold.fillet / 2, hold.core), usable)
        values += outline.along_rays(hold.spread(np.where(np.isfinite(lack), lack, 0).clip(0)))
    if not hold.fillet:
        np.minimum(values, hull, out=values)
        return
    near = np.nonzero((abs(values - hull) < hold.fillet) & (abs(hull) < hold.fillet_reach))
    fillet = (hold.fillet - abs(values[near] - hull[near])) ** 2 / (4 * hold.fillet)
    np.minimum(values, hull, out=values)
    values[near] -= fillet * (1 - (hull[near] / hold.fillet_reach) ** 2) ** 2


def plateau(reach: int, blur: float) -> Spread:
    """Neighbours within `reach` rays grow as much, and past them the growth fades."""
    return lambda lack: ndimage.gaussian_filter(ndimage.maximum_filter(lack, 2 * reach + 1), blur)
