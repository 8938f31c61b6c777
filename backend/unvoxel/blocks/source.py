"""A mesh as it comes in, from a file or from Blender."""

from dataclasses import dataclass

import numpy as np

from unvoxel.core.errors import UnvoxelError
from unvoxel.core.palette import Material

FAINTEST = 0.1  # Of a blended texture's alpha. Stained glass has more, and is no hole.


@dataclass(frozen=True)
class SourceMaterial:
    """As in glTF, what is seen is `colour` times the texture times the mesh's corner colours."""

    colour: tuple[float, float, float] = (1.0, 1.0, 1.0)  # Linear RGB, as in a Blender socket.
    texture: np.ndarray | None = None  # (H, W, 3 or 4) uint8, sRGB, top row first
    properties: Material = Material()
    # As `texture`: the colour of the light that `properties.emission` scales. None for the surface's own.
    glow: np.ndarray | None = None
    cutoff: float = 0.5  # Alpha below this share is a hole.
    is_drawn: bool = True  # Whether an artist chose the texture's pixels, which may then stand for blocks.


@dataclass(frozen=True)
class SourceMesh:
    """Triangles with Z up. They need not be welded, closed or wound one way.

    A mesh with neither corner colours nor materials is grey. Where only some faces have corner
    colours, the others hold white.
    """

    vertices: np.ndarray  # (V, 3) float
    faces: np.ndarray  # (F, 3) int
    colours: np.ndarray | None = None  # (F, 3, 3) float32 per corner, linear RGB
    uvs: np.ndarray | None = None  # (F, 3, 2) float32 per corner, origin at the bottom left; textures repeat
    face_materials: np.ndarray | None = None  # (F,) int, indices into `materials`; None means the first
    materials: tuple[SourceMaterial, ...] = ()
    locked: np.ndarray | None = None  # (F,) bool, faces whose blocks have the style Blocks
    notes: tuple[str, ...] = ()  # What the user should know about how it was read.

    def __post_init__(self) -> None:
        if len(self.faces) == 0:
            raise UnvoxelError("The mesh has no faces. Choose a model with a surface.")
        if self.faces.min() < 0 or self.faces.max() >= len(self.vertices):
            raise UnvoxelError("A face of the mesh names a vertex that is not there. Export the model again.")
        broken = ~np.isfinite(self.vertices).all(1)
        if broken.any() and broken[self.faces].any():
            raise UnvoxelError(
                f"The mesh has vertices at NaN or infinity ({broken.sum()} of them). Delete those first."
            )
