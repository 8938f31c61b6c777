"""Finds the coarsest lattice that fits all of a blocky mesh's geometry and colours.

It starts from the finest lattice that the vertices and texture pixels suggest, looks where shape or
colour really change on it, and merges the cells between.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from unvoxel.blocks.alignment import Alignment, find_alignment
from unvoxel.blocks.appearance import colours_at, material_indices
from unvoxel.blocks.crossings import find_crossings
from unvoxel.blocks.source import SourceMesh
from unvoxel.blocks.spacing import MOST_STEPS_IN_GAP, find_spacing
from unvoxel.blocks.texels import texel_sizes
from unvoxel.core.grids import flat_strides
from unvoxel.core.limits import MAX_CELLS, MAX_SIDE, check_grid
from unvoxel.core.transforms import affine, transformed

_WHOLLY_BLOCKY, _MOSTLY_BLOCKY = 0.999, 0.9  # Shares of the surface that follow the axes.
_MOST_TEXELS = 256  # Along the model. A finer texture is a picture on the blocks, not more blocks.
PICTURE_TEXELS = 4.5  # So are over this many along a modelled block.
MANY_FACES = 200  # Enough that their common measure is no accident.
_MANY_PLANES = 8  # Enough along one axis that their common step is no accident.
_LONGEST_PLAIN = 128.5  # Boxes with few steps that need more blocks than this were not built on a lattice.
_TOO_FEW_BLOCKS = 4  # Along the model. Merging modelled blocks down to so few would lose the shape.
_SHEET_BLOCKS = 16  # Along a sheet that does not show its own.


@dataclass(frozen=True)
class LatticePose:
    """Where a lattice of blocks lies in a mesh's space."""

    axes: np.ndarray  # (3, 3) unit columns
    start: np.ndarray  # (3,) a corner of a block, along the axes
    steps: np.ndarray  # (3,) a block's sides
    exact: bool = True  # Whether every face lies on it.

    @property
    def transform(self) -> np.ndarray:
        """(4, 4), from blocks to the mesh's space."""
        return affine(self.axes * self.steps, self.axes @ self.start)

    def in_blocks(self, points: np.ndarray) -> np.ndarray:
        return transformed(points, np.linalg.inv(self.transform))

    def in_mesh(self, points: np.ndarray) -> np.ndarray:
        return transformed(points, self.transform)


@dataclass(frozen=True)
class Survey:
    """A mesh, measured along its own axes."""

    alignment: Alignment
    triangles: np.ndarray  # (F, 3, 3) along the axes
    typical_texels: np.ndarray | None  # (3,) a pixel's sides, if the pixels are large enough to be blocks
    texels: np.ndarray | None  # The same, if most of the mesh has pixels of that very size.

    @property
    def is_aligned(self) -> bool:
        """Whether most faces follow the axes. Facing one way is not enough: a disc does that too."""
        return self.alignment.aligned_share >= _MOSTLY_BLOCKY and (
            all((self.alignment.face_axes == axis).any() for axis in range(3))
            or _made_of_rectangles(self.triangles, self.alignment.areas)
        )

    @property
    def is_square(self) -> bool:
        """Whether all do."""
        return self.alignment.aligned_share > 1 - 1e-12


def surveyed(mesh: SourceMesh, weights: np.ndarray | float = 1) -> Survey:
    """`weights` (F,) scale each face's say."""
    alignment = find_alignment(mesh.vertices[mesh.faces], weights)
    triangles = (mesh.vertices @ np.linalg.inv(alignment.axes).T)[mesh.faces]
    texels, are_even = texel_sizes(mesh, triangles, alignment.areas)
    if texels is not None and not _are_coarse(texels, triangles, alignment):
        texels = None
    return Survey(alignment, triangles, texels, texels if are_even else None)


def _are_coarse(texels: np.ndarray, triangles: np.ndarray, alignment: Alignment) -> bool:
    """Whether pixels of this size (3,) can be blocks. A large creature of small, turned boxes has more."""
    longest = (extent_of(triangles) / texels).max() - 0.5
    return longest < _MOST_TEXELS or bool(
        longest < 4 * _MOST_TEXELS
        and alignment.aligned_share < _MOSTLY_BLOCKY
        and 2 * np.median(alignment.areas) < (texels.min() * _MOST_TEXELS / 8) ** 2
        and _made_of_rectangles(triangles, alignment.areas)
    )


def is_stepped(planes: list[np.ndarray]) -> bool:
    """Whether faces in these planes, numbered in order along each axis, are unmistakably built of blocks."""
    gaps = np.concatenate([np.diff(marks) for marks in planes])
    return bool(len(gaps) >= 2 * _MANY_PLANES and np.median(gaps) <= 2)


def is_picture(steps: np.ndarray | float, longest: float, faces: int, texels: np.ndarray) -> bool:
    """Whether `texels` (3,) are a picture on blocks of `steps` (3,), in a model `longest` blocks long."""
    has_many_blocks = longest > _MANY_PLANES - 0.5 or faces >= MANY_FACES
    return bool(has_many_blocks and (steps >= PICTURE_TEXELS * texels).all())


def find_lattice(mesh: SourceMesh, survey: Survey, least: np.ndarray | float = 0) -> LatticePose | None:
    """The lattice of all faces that follow the axes, unless it needs steps well under `least` (3,)."""
    if not survey.is_aligned:
        return None
    alignment, texels = survey.alignment, survey.texels
    face_axes = alignment.face_axes[alignment.face_axes >= 0]
    triangles = _without_gaps(survey.triangles[alignment.face_axes >= 0], face_axes)
    finest = _fit_vertices(triangles, face_axes)
    if finest is None or (finest[1] < 0.7 * least).any():
        return None
    start, steps, counts = finest
    lattice = LatticePose(alignment.axes, start, steps, alignment.aligned_share >= _WHOLLY_BLOCKY)
    planes = [np.unique(np.rint((triangles[face_axes == k, 0, k] - start[k]) / steps[k])) for k in range(3)]
    stepped = is_stepped(planes)
    if not lattice.exact and not stepped:
        return None
    if stepped:
        check_grid(counts, "Give a larger block size, or split the model.")
    if counts.max() > MAX_SIDE or math.prod(counts.tolist()) > MAX_CELLS:
        return None

    if texels is not None and not is_picture(steps, counts.max(), len(triangles), texels):
        lattice = replace(lattice, steps=steps / np.rint(steps / texels).clip(1))
    elif stepped and np.ptp(steps) < 1e-3 * steps.min() and all(1 in np.diff(marks) for marks in planes):
        return lattice  # No colour could make these cubes any larger.
    # Where each block was given its own faces, they show its proportions.
    unmerged = len(triangles) > 12 and (np.subtract(*boxes_of(triangles)[::-1]) < 1.5 * steps).all()
    trusted = unmerged and (counts.min() > 1 or np.ptp(steps) < 0.01 * steps.min())
    coarse = _coarsest(_changes(mesh, lattice), lattice.steps, steps if trusted else None)
    if not counts.all() and (length := (counts * steps / coarse).max()) < _TOO_FEW_BLOCKS + 0.5:
        # A plain sheet becomes one block thick, and must not turn into a cube.
        coarse = coarse / np.ceil(_SHEET_BLOCKS / length) if texels is None else lattice.steps
    if not stepped and texels is None and not trusted and (counts * steps / coarse).max() > _LONGEST_PLAIN:
        return None
    return None if (coarse < 0.7 * least).any() else replace(lattice, steps=coarse)


def boxes_of(triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The lows and highs over the corners of (F, 3, ...). NumPy is slow to reduce so short an axis."""
    a, b, c = triangles.swapaxes(0, 1)
    return np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)


def extent_of(triangles: np.ndarray) -> np.ndarray:
    return np.array([np.ptp(triangles[..., axis]) for axis in range(3)])


def _coarsest(changes: list[np.ndarray], steps: np.ndarray, modelled: np.ndarray | None) -> np.ndarray:
    """Block sides (3,) that miss none of `changes`, which count `steps`. `modelled` are the mesh's own."""
    flat = np.array([len(marks) < 2 for marks in changes])
    if flat.all():
        return steps
    coarse = steps * [max(np.gcd.reduce(marks), 1) for marks in changes]
    if modelled is not None:
        factors = (coarse / modelled)[~flat]
        if np.allclose(factors, np.rint(factors)):
            factor = np.gcd.reduce(np.rint(factors).astype(int))
            longest = max(
                np.ptp(marks) * step
                for marks, step in zip(changes, steps / modelled, strict=True)
                if len(marks)
            )
            return modelled * (factor if longest > _TOO_FEW_BLOCKS * factor else 1)
    coarse[flat] = coarse[~flat].min()
    return _squared_up(coarse, np.array([len(marks) >= _MANY_PLANES for marks in changes]))


def _without_gaps(triangles: np.ndarray, face_axes: np.ndarray) -> np.ndarray:
    """Equal cubes that stand a little apart, or overlap a little, resized to meet."""
    low, high = boxes_of(triangles)
    ratios, sides = [], np.zeros(3)
    for axis in range(3):
        across = face_axes != axis
        widths = (high - low)[across, axis]
        if len(widths) == 0 or widths.min() < 0.99 * widths.max():
            return triangles
        sides[axis] = widths.mean()
        pitches = np.diff(np.sort(low[across, axis])) / sides[axis]
        ratios += pitches[pitches > 0.02].tolist()
    ratio = min(ratios, default=1.0)
    if not 0.8 < ratio < 1.4 or abs(ratio - 1) < 0.01:
        return triangles
    centres = (low + high) / 2
    facing = np.sign(np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]))
    inward = -np.eye(3)[face_axes] * facing * sides / 2
    # A mirrored mesh is wound the other way; the true centres are the ones that lie closer together.
    centres = min((centres + inward, centres - inward), key=lambda points: np.ptp(points, axis=0).sum())
    return centres[:, None] + (triangles - centres[:, None]) * ratio


def _fit_vertices(triangles: np.ndarray, face_axes: np.ndarray) -> tuple[np.ndarray, ...] | None:
    """Start, step and count along each axis, (3,) each, of a lattice through the vertices."""
    size = extent_of(triangles).max()
    depths = triangles[np.arange(len(triangles)), :, face_axes]  # (F, 3)
    noise = np.subtract(*boxes_of(depths)[::-1]).max()
    spacings = []
    for axis in range(3):
        positions = triangles[..., axis].ravel()
        spacing = find_spacing(positions, size, noise)
        if spacing is None or spacing.count > MAX_SIDE:
            # Cuts across a face leave vertices anywhere in it, but its plane is still on the lattice.
            planes = np.append(depths[face_axes == axis], [positions.min(), positions.max()])
            spacing = find_spacing(planes, size, noise)
        if spacing is None:
            return None
        spacings.append((spacing.start, spacing.step, spacing.count))
    start, steps, counts = np.array(spacings).T
    if not counts.any():
        return None
    steps[counts == 0] = steps[counts > 0].min()
    return (start, steps, counts.astype(int)) if noise < 0.1 * steps.min() else None


def _changes(mesh: SourceMesh, lattice: LatticePose) -> list[np.ndarray]:
    """For each axis, the lattice planes at which the surface ends, turns or changes its look."""
    vertices = lattice.in_blocks(mesh.vertices)
    low = np.floor(vertices.min(0)).astype(int) - 1
    shape = np.ceil(vertices.max(0)).astype(int) + 2 - low
    check_grid(shape - 5, "Give a larger block size, or split the model.")
    crossings = find_crossings(vertices - low, mesh.faces)
    colours, opaque = colours_at(mesh, crossings)
    properties = [material.properties for material in mesh.materials]
    kinds = np.array([properties.index(entry) for entry in properties] or [0])
    looks = colours @ [1 << 16, 1 << 8, 1] | kinds[material_indices(mesh, crossings.faces)] << 26
    looks = np.where(opaque, looks, 1 << 24)
    if mesh.locked is not None:
        looks |= mesh.locked[crossings.faces] * (1 << 25)

    keys, first = np.unique(crossings.sides(shape)[1] * 3 + crossings.axes, return_index=True)
    cells, axes, looks = crossings.cells[first] + low, crossings.axes[first], looks[first]
    changes = []
    for axis, stride in enumerate(flat_strides(shape)):
        marks = [cells[axes == axis, axis]]
        for step in (-1, 1):
            neighbour = np.searchsorted(keys, keys + 3 * step * stride).clip(max=len(keys) - 1)
            differs = (keys[neighbour] != keys + 3 * step * stride) | (looks[neighbour] != looks)
            marks.append(cells[differs & (axes != axis), axis] + (step > 0))
        changes.append(np.unique(np.concatenate(marks)))
    return changes


def _squared_up(steps: np.ndarray, certain: np.ndarray) -> np.ndarray:
    """Cubes that divide `steps` (3,), unless all axes are `certain` (3,) of their own step."""
    if certain.all():
        return steps
    for parts in range(1, MOST_STEPS_IN_GAP + 1):
        cuts = steps / steps.min() * parts
        if np.abs(cuts - np.rint(cuts)).max() < 0.01 and (cuts[certain] < 8.5).all():
            return steps / np.rint(cuts)
    # A long plain side is cut up, or a plank would be rounded like a single block.
    cuts = steps / (steps[certain].max() if certain.any() else steps.min())
    return steps / np.where(~certain & (cuts > 4), np.rint(cuts), 1)


def _made_of_rectangles(triangles: np.ndarray, areas: np.ndarray) -> bool:
    sides = triangles - np.roll(triangles, 1, 1)
    short, middle, long = np.sort(np.einsum("fki,fki->fk", sides, sides), 1).T
    right = np.abs(short + middle - long) <= 0.01 * np.sqrt(short * middle)
    return len(triangles) > 1 and bool(areas[right].sum() >= 0.95 * areas.sum())
