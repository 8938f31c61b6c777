"""A mesh as it comes in, from a file or from Blender."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from unvoxel.core.errors import UnvoxelError
from unvoxel.core.palette import Material
from unvoxel.core.parts import Part, placements
from unvoxel.core.transforms import transformed

_OF_FACES = ("colours", "uvs", "face_materials", "locked")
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
    bones: np.ndarray | None = None  # (V,) int, the bone that moves each vertex most, or -1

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


def is_flat(mesh: SourceMesh) -> bool:
    """Whether all its faces lie in one plane."""
    corners = mesh.vertices[mesh.faces.ravel()].astype(np.float64)
    corners -= corners.mean(0)
    spreads = np.linalg.eigvalsh(corners.T @ corners)
    return bool(spreads[0] <= 1e-8 * spreads[2])


def some_faces(mesh: SourceMesh, chosen: np.ndarray) -> SourceMesh:
    """Those that an index or a mask has `chosen`, with only their own vertices."""
    used, faces = np.unique(mesh.faces[chosen], return_inverse=True)
    return replace(
        mesh,
        vertices=mesh.vertices[used],
        faces=faces.reshape(-1, 3),
        bones=None if mesh.bones is None else mesh.bones[used],
        **{name: values[chosen] for name in _OF_FACES if (values := getattr(mesh, name)) is not None},
    )


def whole_mesh(parts: Sequence[Part[SourceMesh]]) -> SourceMesh:
    """In the world. The meshes share their materials, and each array is there in all of them or in none."""
    meshes, start = [], 0
    lists: dict[str, list[np.ndarray]] = {name: [] for name in ("vertices", "faces", "bones", *_OF_FACES)}
    for _, mesh, world in placements(parts):
        order = slice(None, None, -1 if np.linalg.det(world) < 0 else 1)
        with np.errstate(invalid="ignore"):  # A loose vertex may be at infinity.
            own = vars(mesh) | {"vertices": transformed(mesh.vertices, world), "faces": mesh.faces + start}
        for name, arrays in lists.items():
            if own[name] is not None:
                arrays.append(own[name][:, order] if name in ("faces", "colours", "uvs") else own[name])
        meshes.append(mesh)
        start += len(mesh.vertices)
    joined: dict[str, Any] = {name: np.concatenate(arrays) for name, arrays in lists.items() if arrays}
    return replace(meshes[0], **joined)
