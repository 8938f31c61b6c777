"""Input and ground truth as Smith et al. make them from any mesh, watertight or not."""

from dataclasses import dataclass

import numpy as np

from unvoxel.blocks.pieces import without_cavities
from unvoxel.blocks.touch import touching_faces
from unvoxel.core.grids import enlarge
from unvoxel.upscaling.odm import depth_maps
from unvoxel.upscaling.paper import FACTOR, RESOLUTION
from unvoxel_training.data.poses import fit_to_cube

FINE = RESOLUTION * FACTOR


@dataclass(frozen=True)
class PaperShape:
    vertices: np.ndarray  # (V, 3), in blocks
    faces: np.ndarray  # (F, 3)
    blocks: np.ndarray  # (32, 32, 32) bool: the blocks that the surface touches, with cavities filled
    depths: np.ndarray  # (3, 2, 256, 256) int16: the ODMs of the fine voxels that the surface touches

    @classmethod
    def from_mesh(cls, vertices: np.ndarray, faces: np.ndarray) -> "PaperShape":
        vertices = fit_to_cube(vertices, RESOLUTION)
        blocks, voxels = np.zeros((RESOLUTION,) * 3, bool), np.zeros((FINE,) * 3, bool)
        touching_faces(vertices, faces, blocks)
        touching_faces(vertices * FACTOR, faces, voxels)
        return cls(vertices, faces, without_cavities(blocks), np.stack(depth_maps(voxels)))

    def solid(self) -> np.ndarray:
        """(256, 256, 256) bool: the enlarged blocks, carved by the true ODMs."""
        solid = enlarge(self.blocks, FACTOR, (2, 1, 0))
        for axis, (front, back) in enumerate(self.depths):
            steps = np.expand_dims(np.arange(FINE, dtype=np.int16), [k for k in range(3) if k != axis])
            solid &= steps >= np.expand_dims(front, axis)
            solid &= steps < np.expand_dims(FINE - back, axis)
        return solid
