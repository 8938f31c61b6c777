"""How a user corrects what was read for one view."""

from dataclasses import dataclass

from unvoxel.core.errors import UnvoxelError
from unvoxel.pictures.marks import Mark


@dataclass(frozen=True)
class Pick:
    """What is left at its default is worked out from the drawings."""

    mark: Mark = Mark()  # The figure, in the pixels of the view's picture or of the sheet.
    flip: bool | None = None  # Whether it is mirrored left to right,
    turn: int | None = None  # and by how many degrees it is then turned clockwise.
    use: bool = True

    def __post_init__(self) -> None:
        if self.turn is not None and self.turn % 90:
            raise UnvoxelError(f"A view cannot be turned by {self.turn}°. Choose 0, 90, 180 or 270.")
