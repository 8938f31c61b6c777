"""Filling a drawing in: which of the blank regions between its strokes are solid, and which are air."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from unvoxel.blocks.flood import SHUT, spread
from unvoxel.core.grids import exposed, widened
from unvoxel.drawings.reading.masks import depth_in

OUTSIDE = 1  # The label of the region around the figure. Strokes are 0.


@dataclass(frozen=True)
class Regions:
    """The blank regions of a page that has a blank rim."""

    labels: np.ndarray  # (H, W) int32
    enclosed: int  # Labels up to this are closed by strokes. Higher ones are closed only across a gap.

    @classmethod
    def between(cls, strokes: np.ndarray) -> "Regions":
        return cls(*ndimage.label(~strokes))

    def bridged(self, gaps: list[float]) -> "Regions":
        """With the pockets split off the outside that it reaches only through gaps of these rising widths."""
        labels = self.labels.copy()
        room = depth_in(labels > 0)
        room[[0, -1]] = room[:, [0, -1]] = np.inf
        for gap in gaps:
            outside = labels == OUTSIDE
            cores, count = ndimage.label(outside & (room > gap / 2))
            if count > 1:
                spread(cores[None], ~outside[None] * SHUT)
                labels = np.where(cores > OUTSIDE, cores + (labels.max() - OUTSIDE), labels)
        return Regions(labels, self.enclosed)

    @cached_property
    def areas(self) -> np.ndarray:
        return np.bincount(self.labels.ravel())

    @cached_property
    def shores(self) -> np.ndarray:
        """(H, W) bool: the pixels of inner regions that lie along strokes."""
        return exposed(self.labels > 0) & (self.labels > OUTSIDE)

    @cached_property
    def from_outside(self) -> np.ndarray:
        return depth_in(self.labels != OUTSIDE)

    def total(self, where: np.ndarray) -> np.ndarray:
        """How many of the (H, W) bool pixels each region has."""
        return np.bincount(self.labels[where], minlength=len(self.areas))

    def walled(self, pen: float) -> np.ndarray:
        """For each region, whether a stretch of it has only a line of the `pen`'s width to the outside."""
        length = self.total(self.shores & (self.from_outside <= pen + 1))
        shore, closed = self.total(self.shores), np.arange(len(length)) <= self.enclosed
        # Beside the mouth of an open pocket, the outside is near too.
        return length > np.where(
            closed, np.minimum(0.1 * shore, 2 * pen), np.clip(0.15 * shore, 5 * pen, 12 * pen)
        )

    def banded(self, candidates: np.ndarray, pen: float, reach: float) -> np.ndarray:
        """The candidates that much of the way round have only a band to the air, as within a handle.

        A band is at most `reach` times as wide as the region's radius. Eyes and buttons lie deeper.
        """
        holes, from_air, shore = np.zeros_like(candidates), self.from_outside, self.total(self.shores)
        widest = (reach * np.sqrt(self.areas / np.pi) + 1.5 * pen).astype(np.float32)[self.labels]
        for _ in range(3):  # The gaps between a chair's slats are found from the outermost inwards.
            found = candidates & ~holes & (self.total(self.shores & (from_air < widest)) > 0.36 * shore)
            holes |= found
            if not (found.any() and (candidates & ~holes).any()):
                break
            from_air = depth_in((self.labels != OUTSIDE) & ~holes[self.labels])
            candidates = candidates & (holes | (self.total(self.shores & (from_air <= pen + 1)) < 2 * pen))
        return holes

    def set_in(self, others: np.ndarray, pen: float) -> np.ndarray:
        """For each region, whether most of the way round it has only a line to one of the `others`."""
        return self.total(self.shores & widened(others[self.labels], pen + 1)) > 0.7 * self.total(self.shores)

    def belly(self) -> np.ndarray:
        """For each region, whether it is the figure's middle, and what is around it is no ring or frame."""
        label = self.labels.flat[self.from_outside.argmax()]
        found = np.zeros(len(self.areas), bool)
        if label > OUTSIDE:
            thin, thick = np.percentile(self.from_outside[self.shores & (self.labels == label)], [20, 95])
            found[label] = thick > 1.6 * thin and thin > 0.15 * self.from_outside.max()
        return found

    def inhabited(self, candidates: np.ndarray) -> np.ndarray:
        """The candidates that have a stroke within them, as an eye has its pupil."""
        found, boxes = np.zeros_like(candidates), ndimage.find_objects(self.labels)
        for label in np.flatnonzero(candidates):
            around = ndimage.label(np.pad(self.labels[boxes[label - 1]] != label, 1, constant_values=True))[0]
            found[label] = np.bincount(around.ravel())[2:].max(initial=0) > 0.015 * self.areas[label] + 6
        return found

    def mouth(self, label: int) -> np.ndarray:
        """(2,) the row and column where a pocket opens."""
        pocket = self.labels == label
        meeting = widened(pocket, 1) & (self.labels == OUTSIDE)
        return np.argwhere(meeting if meeting.any() else pocket).mean(0)
