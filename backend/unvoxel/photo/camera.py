"""The camera that saw an object, and the grid that is aligned with its pixels.

*Upright* space has Z up. *Picture* space is (right, away, up) after the perspective divide, in units of the
square frame around the cut-out, with the seen surface's mean depth at 0. Depth is divided too, so that
planes stay flat.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from unvoxel.core.transforms import affine

SIDE = 32  # Cells across the frame.
DEPTH = 48  # Cells along a ray: a car seen from the front is longer than its picture is wide.
GRID = (SIDE, SIDE, DEPTH)  # Row, column, depth.
SEEN_DEPTH = 20  # Cells in front of the seen surface's mean depth.


@dataclass(frozen=True)
class Camera:
    """Angles are in radians. With all at 0 the camera looks along +Y, as in Blender's Front view."""

    tilt: float = 0.0  # Positive when looking down.
    roll: float = 0.0
    turn: float = 0.0  # Of the object about Z.
    perspective: float = 0.0  # The frame's side over its distance; 0 is orthographic.

    @cached_property
    def rotation(self) -> np.ndarray:
        """(3, 3) from upright axes to (right, away, up)."""
        return Rotation.from_euler("zxy", [self.turn, self.tilt, self.roll]).as_matrix()

    def project(self, points: np.ndarray) -> np.ndarray:
        """(N, 3) upright points in picture space."""
        turned = points @ self.rotation.T.astype(points.dtype)
        return turned / np.maximum(1 + self.perspective * turned[:, 1:2], 0.05)

    def unproject(self, points: np.ndarray) -> np.ndarray:
        """(N, 3) points of picture space, upright."""
        return points / np.maximum(1 - self.perspective * points[:, 1:2], 0.05) @ self.rotation

    @property
    def matrix(self) -> np.ndarray:
        """(4, 4) `project` and `to_cells` in one: from upright points to row, column and depth, in frames."""
        turning = affine(self.rotation, 0)
        turning[3, :3] = self.perspective * self.rotation[1]
        origin = to_cells(np.zeros((1, 3)), 1)
        return affine((to_cells(np.eye(3), 1) - origin).T, origin[0]) @ turning


def to_cells(points: np.ndarray, side: int = SIDE) -> np.ndarray:
    """(N, 3) points of picture space as (row, column, depth), with `side` cells across the frame."""
    right, away, up = points.T
    return np.stack([0.5 - up, 0.5 + right, away + SEEN_DEPTH / SIDE], 1) * side


def from_cells(cells: np.ndarray, side: int = SIDE) -> np.ndarray:
    """The inverse of `to_cells`."""
    row, column, depth = cells.T / side
    return np.stack([column - 0.5, depth - SEEN_DEPTH / SIDE, 0.5 - row], 1)
