"""How a user points out an object in a photo."""

from dataclasses import dataclass

from unvoxel.core.errors import UnvoxelError

Point = tuple[float, float]  # In pixels from the top left corner of the photo as it is shown.


@dataclass(frozen=True)
class Mark:
    """One object: the one in `box`, the one at `point`, or with neither the photo's main subject."""

    box: tuple[float, float, float, float] | None = None  # Two opposite corners.
    point: Point | None = None
    include: tuple[Point, ...] = ()  # Parts that the cut-out missed.
    exclude: tuple[Point, ...] = ()  # Parts that it should not have.

    @property
    def chooses(self) -> bool:
        return bool(self.box or self.point)

    def check(self, width: int, height: int) -> None:
        for x, y in (*self.include, *self.exclude, *([self.point] if self.point else [])):
            if not (0 <= x <= width and 0 <= y <= height):
                raise UnvoxelError(
                    f"The point {x:g}, {y:g} is outside the picture, which is {width} x {height} pixels. "
                    "Count from its top left corner."
                )
        if self.box and not all(
            min(max(ends), length) - max(min(ends), 0) >= 4
            for ends, length in ((self.box[::2], width), (self.box[1::2], height))
        ):
            raise UnvoxelError(
                f"The box covers almost nothing of the picture, which is {width} x {height} pixels. "
                "Give two opposite corners, in pixels from its top left corner."
            )
