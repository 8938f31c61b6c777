"""A mesh as a random camera sees it, with the truth that a photo model should find."""

from dataclasses import dataclass, replace

import numpy as np

from unvoxel.blocks.pieces import without_cavities
from unvoxel.blocks.touch import touching_faces
from unvoxel.core.errors import UnvoxelError
from unvoxel.photo.camera import GRID, SEEN_DEPTH, SIDE, Camera, to_cells
from unvoxel.pictures.cutout import FILL
from unvoxel_training.data.rays import first_hits

PICTURE = 224


@dataclass(frozen=True)
class Shot:
    vertices: np.ndarray  # (V, 3) upright, placed and scaled so that `camera` frames them
    faces: np.ndarray  # (F, 3)
    camera: Camera

    @classmethod
    def random(cls, vertices: np.ndarray, faces: np.ndarray, random: np.random.Generator) -> "Shot":
        """From where people photograph things: mostly a little above, with the camera nearly level."""
        tilt = random.triangular(-8, 10, 62) if random.random() < 0.92 else random.uniform(-20, 80)
        square_on = random.random() < 0.2
        turn = 90 * random.integers(4) + random.normal(0, 6) if square_on else random.uniform(0, 360)
        tilt, roll, turn = np.radians([tilt, random.normal(0, 3), turn]).tolist()
        return cls.framing(vertices, faces, Camera(tilt, roll, turn, random.uniform(0.1, 0.75)))

    @classmethod
    def framing(cls, vertices: np.ndarray, faces: np.ndarray, camera: Camera) -> "Shot":
        """Move and scale the mesh until it fills the frame, with its seen surface at depth 0."""
        vertices = vertices - (vertices.min(0) + vertices.max(0)) / 2
        vertices /= 2 * np.linalg.norm(vertices, axis=1).max()
        camera = _backed_off(camera, vertices)
        vertices = _centred(vertices, camera)
        depths = first_hits(to_cells(camera.project(vertices), 2 * SIDE), faces, 2 * SIDE)[1]
        if len(depths) < 16:
            raise UnvoxelError("From some sides it is too thin to see.")
        seen = (depths.mean() / 2 - SEEN_DEPTH) / SIDE
        # Scaling about the eye changes the depths and leaves the picture as it is.
        vertices = vertices * (1 - camera.perspective * seen) - seen * camera.rotation[1]
        return cls(vertices, faces, camera)

    def cells(self, side: int) -> np.ndarray:
        """(V, 3) the vertices as row, column and depth."""
        return to_cells(self.camera.project(self.vertices), side)

    def touched(self, factor: int = 1) -> np.ndarray:
        """The cells that the surface touches, in a grid `factor` times finer than GRID."""
        touched = np.zeros(np.multiply(GRID, factor), bool)
        touching_faces(self.cells(len(touched)), self.faces, touched)
        return touched

    def blocks(self) -> np.ndarray:
        """GRID bool: the touched cells with cavities filled, as the paper has them."""
        return without_cavities(self.touched())


def _backed_off(camera: Camera, vertices: np.ndarray) -> Camera:
    """Less perspective for what is seen end on, or the eye would be inside it."""
    width, depth, height = np.ptp(vertices @ camera.rotation.T, axis=0)
    return replace(camera, perspective=min(camera.perspective, 0.7 * max(width, height) / (depth + 1e-9)))


def _centred(vertices: np.ndarray, camera: Camera) -> np.ndarray:
    for _ in range(8):
        points = camera.project(vertices)[:, ::2]
        low, high = points.min(0), points.max(0)
        scale = FILL / max((high - low).max(), 1e-9)
        vertices = (vertices - (low + high) / 2 @ camera.rotation[::2]) * scale**0.85
    return vertices
