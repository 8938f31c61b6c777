"""One figure, cut out of its page."""

from dataclasses import dataclass, replace

import numpy as np

from unvoxel.core.grids import overlap
from unvoxel.drawings.reading.masks import resized

_CELLS = 48  # Figures are compared at this size.


@dataclass(frozen=True, eq=False)
class Figure:
    mask: np.ndarray  # (H, W) bool, cropped to the figure, top row first
    pixels: np.ndarray  # (H, W, 3) uint8 sRGB
    window: np.ndarray  # (2, 2) where the arrays' corner and far corner are on the page, as row and column
    page: tuple[int, int]  # Its height and width
    coloured: bool  # False for plain lines or a plain silhouette.
    sprite: bool  # Whether it is pixel art, with an entry for each of its pixels.
    label: int = 0  # On its page, if it was found there without a mark.

    @property
    def height(self) -> int:
        return self.mask.shape[0]

    @property
    def width(self) -> int:
        return self.mask.shape[1]

    def posed(self, flip: bool, turn: int = 0) -> "Figure":
        """Mirrored left to right, then turned clockwise by `turn` degrees, on a page of its own."""
        mask, pixels = (
            np.rot90(each[:, :: -1 if flip else 1], -turn // 90) for each in (self.mask, self.pixels)
        )
        sides = np.ptp(self.window, axis=0)[:: -1 if turn % 180 else 1]
        return replace(self, mask=mask, pixels=pixels, window=np.outer([0, 1], sides), page=tuple(sides))

    def small(self) -> tuple[np.ndarray, np.ndarray]:
        """Its mask and, as floats from 0 to 1, its pixels, stretched to a small square."""
        pixels = np.ascontiguousarray(self.pixels * self.mask[..., None])
        return resized(self.mask, (_CELLS, _CELLS)), resized(pixels, (_CELLS, _CELLS)) / 255

    def mirrors(self, other: "Figure") -> float:
        """The IoU of its outline with the other's mirror image."""
        return overlap(self.small()[0], other.small()[0][:, ::-1])
