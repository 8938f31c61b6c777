"""The finished mesh, and its normals."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from unvoxel.core.palette import Palette
from unvoxel.core.transforms import transformed

_FAR = 2**14  # In a surface's own units. Past that, single precision is coarser than 1/1000 of one.


@dataclass(frozen=True)
class Surface:
    """A closed, manifold, outward-facing triangle mesh. Colour borders run along its edges."""

    vertices: np.ndarray  # (V, 3) float32, or float64 far from the origin; welded
    faces: np.ndarray  # (F, 3) int32, anticlockwise from outside
    labels: np.ndarray  # (F,) uint16, rows of the palette
    palette: Palette
    normals: np.ndarray | None = None  # (F, 3, 3) float32 per corner, split at sharp edges; None is smooth
    uvs: np.ndarray | None = None  # (F, 3, 2) float32 per corner, origin at the texture's bottom left
    texture: np.ndarray | None = None  # (H, W, 3) uint8, sRGB, top row first
    notes: tuple[str, ...] = ()  # What the user should know about this result.
    # Further images like the texture: "glow" (sRGB), "metal_roughness" (in blue and green) and "normal".
    # The first two multiply the palette's materials.
    maps: dict[str, np.ndarray] = field(default_factory=dict)
    lods: tuple["Surface", ...] = ()  # Ever coarser levels of detail, on the same images.
    unbaked: tuple["Unbaked", ...] = ()  # Only until the texture is baked.
    limbs: np.ndarray | None = None  # (V,) int32, if bones part it


@dataclass(frozen=True)
class Unbaked:
    """Where the texture of a closed run of a surface's faces is to come from, all in block coordinates."""

    first: int
    count: int
    to_blocks: np.ndarray  # (4, 4)
    labeller: Callable[[np.ndarray, np.ndarray], np.ndarray]  # From points and normals to labels,
    palette: Palette  # which are rows of this,
    shown: np.ndarray  # and among these.
    full: Surface | None  # The shape for its normal map, unless that is flat.
    density: float  # Of its texels, as a share of the finest level's.


def placed(surface: Surface, transform: np.ndarray) -> Surface:
    """The surface moved by `transform` (4, 4), still facing outward if that mirrors it."""
    if np.array_equal(transform, np.eye(4)):
        return surface
    axes = transform[:3, :3] / np.abs(transform[:3, :3]).max()
    order = slice(None, None, -1 if np.linalg.det(axes) < 0 else 1)
    normals = surface.normals
    if normals is not None:
        normals = unit(normals.reshape(-1, 3) @ np.linalg.inv(axes)).reshape(-1, 3, 3)[:, order]
    is_far = np.abs(transform[:3, 3]).max() > _FAR * np.abs(transform[:3, :3]).max()
    is_far |= surface.vertices.dtype == np.float64
    return replace(
        surface,
        vertices=transformed(surface.vertices, transform).astype(np.float64 if is_far else np.float32),
        faces=surface.faces[:, order],
        normals=normals,
        uvs=None if surface.uvs is None else surface.uvs[:, order],
        lods=tuple(placed(level, transform) for level in surface.lods),
        unbaked=tuple(
            replace(each, to_blocks=each.to_blocks @ np.linalg.inv(transform)) for each in surface.unbaked
        ),
    )


def without_loose_vertices(vertices: np.ndarray, faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Only the `vertices` (V, 3) that `faces` (F, 3) use, which are the ones that bounds should count."""
    used = np.zeros(len(vertices), bool)
    used[faces] = True
    return vertices[used], (np.cumsum(used, dtype=faces.dtype) - 1)[faces]


def is_closed(faces: np.ndarray) -> bool:
    """Whether each edge of `faces` (F, 3) is run both ways, by a sum in which such pairs cancel."""
    starts = faces.astype(np.uint64)
    ends = np.roll(starts, -1, 1)
    return bool((starts * ends * (starts - ends)).sum() == 0)


def with_normals(surface: Surface) -> Surface:
    """Adds smooth normals if it has none. They come first, so that colour borders leave no crease."""
    if surface.normals is not None:
        return surface
    from unvoxel.core.vertex_normals import summed_normals  # Numba is slow to import.

    normals = unit(summed_normals(surface.vertices, surface.faces).astype(np.float64))
    return replace(surface, normals=normals.take(surface.faces, 0))


def scaled_normals(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """(F, 3) float64 face normals, each as long as its face's area."""
    a, b, c = vertices.astype(np.float64)[faces.T]
    return np.cross(b - a, c - a) / 2


def unit(vectors: np.ndarray) -> np.ndarray:
    """`vectors` (N, 3) at length 1, as float32. Those with no length point up."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.where(lengths > 0, vectors / np.where(lengths > 0, lengths, 1), (0, 0, 1)).astype(np.float32)
