"""A coloured grid of blocks: what every input becomes."""

from dataclasses import dataclass, field, replace

import numpy as np

from unvoxel.core.errors import UnvoxelError
from unvoxel.core.grids import box_of, corners_of
from unvoxel.core.palette import Palette
from unvoxel.core.transforms import affine


@dataclass(frozen=True)
class Blocks:
    """Block (i, j, k) spans i..i+1, j..j+1, k..k+1, with Z up and the front facing -Y."""

    labels: np.ndarray  # (X, Y, Z) uint16, rows of the palette; 0 is empty
    palette: Palette
    transform: np.ndarray = field(default_factory=lambda: np.eye(4))  # (4, 4), blocks to the source's space
    fit: str = "keep"  # The fit that suits how these blocks were made.
    locked: np.ndarray | None = None  # (X, Y, Z) bool, short for `styles["blocks"]`
    notes: tuple[str, ...] = ()  # What the user should know about how the input was read.
    styles: dict[str, np.ndarray] = field(default_factory=dict)  # By style, (X, Y, Z) bool: its blocks
    # (N, 5) the sides that have another label than their block: x, y, z, a row of SIDES, the label
    sides: np.ndarray | None = None

    @property
    def filled(self) -> np.ndarray:
        """(X, Y, Z) bool."""
        return self.labels > 0

    def labels_from(self, side: int) -> np.ndarray:
        """(X, Y, Z) uint16: the labels on one side of the blocks, a row of SIDES. Often they are `labels`."""
        if self.sides is None or not (chosen := self.sides[:, 3] == side).any():
            return self.labels
        labels = self.labels.copy()
        labels[tuple(self.sides[chosen, :3].T)] = self.sides[chosen, 4]
        return labels

    def has_even_sides(self, axis: int, plane: float) -> bool:
        """Whether `sides` are their own mirror image in a plane across `axis`."""
        if self.sides is None:
            return True
        image = self.sides.copy()
        image[:, axis] = 2 * plane - 1 - image[:, axis]
        image[:, 3] = (image[:, 3] + 3 * (image[:, 3] % 3 == axis)) % 6
        return np.array_equal(*(rows[np.lexsort(rows.T)] for rows in (self.sides, image)))

    @property
    def block_size(self) -> float:
        """A block's side in the source's space, or the mean side of a stretched one."""
        return float(abs(np.linalg.det(self.transform[:3, :3])) ** (1 / 3))


def cropped(blocks: Blocks) -> Blocks:
    """The same blocks in the same place, without empty margins."""
    if not blocks.labels.any():
        raise UnvoxelError("The model has no blocks. Choose one with at least one filled block.")
    box = box_of(blocks.labels)
    return replace(
        blocks,
        labels=np.ascontiguousarray(blocks.labels[box]),
        locked=None if blocks.locked is None else np.ascontiguousarray(blocks.locked[box]),
        styles={style: marked[box] for style, marked in blocks.styles.items()},
        sides=None if blocks.sides is None else blocks.sides - [*corners_of(box)[0], 0, 0],
        transform=blocks.transform @ affine(np.eye(3), corners_of(box)[0]),
    )


def resized(blocks: Blocks, block_size: float | None) -> Blocks:
    """Scaled about the source's origin, so that each block has this side. None leaves them as they are."""
    if block_size is None:
        return blocks
    scaling = affine(np.eye(3) * block_size / blocks.block_size, 0)
    return replace(blocks, transform=scaling @ blocks.transform)


def noted(blocks: Blocks, notes: tuple[str, ...]) -> Blocks:
    return replace(blocks, notes=blocks.notes + notes) if notes else blocks
