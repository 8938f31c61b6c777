"""Pictures of voxel grids."""

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from unvoxel.core.grids import enlarge
from unvoxel.core.kernels import compiled

SIDE = 320
_EYE = np.array([1.0, -1.4, 0.85]) / np.linalg.norm([1.0, -1.4, 0.85])
_LIGHT = np.array([0.25, -0.55, 0.8]) / np.linalg.norm([0.25, -0.55, 0.8])
_CLAY = np.array([226, 178, 128])
_PLAIN_GAP = 40  # Between two shades out of 255, which anyone would see.
_SMOOTHING = 3  # Voxels around a point that give its normal.


def picture(shown: np.ndarray) -> np.ndarray:
    """(SIDE, SIDE, 3) uint8 of an (X, Y, Z) bool grid, from the front right. A picture stays as it is."""
    if shown.dtype != bool:
        return shown
    # Coarse grids are enlarged, so that their blocks keep crisp edges.
    grid = np.pad(enlarge(shown, max(256 // max(shown.shape), 1), (2, 1, 0)), _SMOOTHING + 1)
    right = np.cross([0, 0, 1], _EYE) / np.hypot(*_EYE[:2])
    normals = _cast(grid, np.stack([np.cross(right, _EYE), right, -_EYE]))
    shade = 0.3 + 0.55 * (normals @ _LIGHT).clip(0) + 0.25 * (normals @ _EYE).clip(0)
    return (
        np.where(normals.any(2, keepdims=True), shade[..., None] * _CLAY, 255).clip(0, 255).astype(np.uint8)
    )


def marked_difference(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, tuple[int, int, int, int]]:
    """The second of two pictures, red where they differ, and the box that frames the most of that."""
    gaps, half = abs(first.astype(float) - second).max(2), SIDE // 6
    row, column = np.clip(
        divmod(ndimage.gaussian_filter(gaps, half / 3).argmax(), SIDE), half, SIDE - half
    ).tolist()
    shares = (gaps[..., None] / _PLAIN_GAP).clip(0, 1)
    marked = Image.fromarray((second + shares * (np.array([220, 20, 20]) - second)).astype(np.uint8))
    box = column - half, row - half, column + half, row + half
    ImageDraw.Draw(marked).rectangle(box, outline="black")
    return np.array(marked), box


@compiled
def _cast(grid: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """(SIDE, SIDE, 3) normals where rays first meet `grid`. `axes` (3, 3) point down, right and away."""
    normals = np.zeros((SIDE, SIDE, 3))
    middle, width = np.array(grid.shape) / 2, 1.5 * max(grid.shape)
    for row, column in np.ndindex(SIDE, SIDE):
        start = middle + width * ((row / SIDE - 0.5) * axes[0] + (column / SIDE - 0.5) * axes[1])
        for along in range(-int(0.6 * width), int(0.6 * width)):
            x = int(start[0] + along * axes[2, 0])
            y = int(start[1] + along * axes[2, 1])
            z = int(start[2] + along * axes[2, 2])
            within = 0 <= x < grid.shape[0] and 0 <= y < grid.shape[1] and 0 <= z < grid.shape[2]
            if within and grid[x, y, z]:
                normals[row, column] = _normal(grid, x, y, z, -axes[2])
                break
    return normals


@compiled
def _normal(grid: np.ndarray, x: int, y: int, z: int, eye: np.ndarray) -> np.ndarray:
    normal = 0.5 * eye  # It decides for a sheet, which has as much air on one side as on the other.
    for i, j, k in np.ndindex(2 * _SMOOTHING + 1, 2 * _SMOOTHING + 1, 2 * _SMOOTHING + 1):
        dx, dy, dz = i - _SMOOTHING, j - _SMOOTHING, k - _SMOOTHING
        if not grid[x + dx, y + dy, z + dz]:
            weight = max(1 - (dx**2 + dy**2 + dz**2) / (_SMOOTHING + 1) ** 2, 0) ** 2
            normal[0] += weight * dx
            normal[1] += weight * dy
            normal[2] += weight * dz
    return normal / np.sqrt(np.sum(normal**2))
