"""Shares a mesh's faces out among lattices, so that no odd part decides the blocks of the rest."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from unvoxel.blocks.agreement import TOLERANCE, Step, agreed_pose, agreed_step, off_whole
from unvoxel.blocks.find_lattice import (
    MANY_FACES,
    LatticePose,
    Survey,
    boxes_of,
    extent_of,
    find_lattice,
    is_stepped,
    surveyed,
)
from unvoxel.blocks.pixels import Coverage, coverage_of
from unvoxel.blocks.shells import (
    bounds_by,
    find_shells,
    flat_shells,
    row_numbers,
    with_triangles,
    without_inflation,
)
from unvoxel.blocks.solid import touched_cells
from unvoxel.blocks.source import SourceMesh, some_faces
from unvoxel.core.limits import check_grid
from unvoxel.core.mesh import scaled_normals

_MOST_LATTICES = 256  # Each is upscaled by itself. Smaller parts past these are left as they are.
# A mesh is blocky if so much of its solid parts lies on lattices: of modelled blocks, of pixels, or guessed.
_AS_BLOCKS, _AS_PIXELS, _AS_GUESSED = 0.2, 0.6, 0.85


class Group(NamedTuple):
    faces: np.ndarray  # (F,) bool
    lattice: LatticePose


@dataclass(frozen=True)
class Layout:
    mesh: SourceMesh  # The faces that the rest refers to.
    groups: list[Group]  # The largest first.
    # If the mesh was divided, (F,) each: a face's index in the given mesh, and a face that it is a layer on.
    origins: np.ndarray | None = None
    beneath: np.ndarray | None = None

    @property
    def is_whole(self) -> bool:
        return bool(self.groups[0].faces.all())

    @property
    def rest(self) -> np.ndarray:
        """(F,) bool, the faces on no lattice."""
        return ~np.logical_or.reduce([group.faces for group in self.groups])


def find_layout(mesh: SourceMesh, block_size: float | None = None) -> Layout | None:
    """None if the mesh is not blocky."""
    coverage = coverage_of(mesh)
    survey = surveyed(mesh, np.where(coverage.is_lacy, 1e-3, 1))
    step = agreed_step(mesh, survey, block_size)
    if block_size is not None:
        return (step and _divided(mesh, survey, coverage, step)) or _resampled(mesh, survey, block_size)
    lattice = find_lattice(mesh, survey, step.sides if step else 0)
    has_cut_outs = lattice is not None and coverage.cut_outs(mesh, lattice).any()
    if lattice and survey.is_square and not has_cut_outs:
        return _whole(coverage.filled_in(mesh, lattice), lattice)
    if lattice and (has_cut_outs or not (step and step.has_pixels)):  # The odd faces are slanted or clear.
        layout = _divided(mesh, survey, coverage, Step(lattice.steps, True, False), lattice)
        if layout or survey.texels is None:
            return layout
        step = Step(survey.texels, True, True)
    if step is None:
        return None
    layout = _divided(mesh, survey, coverage, step)
    if layout and (step.is_certain or _is_convincing(layout)):
        return _coarsened(layout) if layout.is_whole and not step.has_pixels else layout
    finer = lattice or find_lattice(mesh, survey)
    return _whole(mesh, finer) if finer and (finer.exact or not layout) else layout


def _whole(mesh: SourceMesh, lattice: LatticePose) -> Layout:
    return Layout(mesh, [Group(np.ones(len(mesh.faces), bool), lattice)])


def _resampled(mesh: SourceMesh, survey: Survey, block_size: float) -> Layout | None:
    """For a size that the faces do not fit: all on one lattice along their axes, if they have any."""
    if not survey.is_aligned:
        return None
    corner = survey.triangles[survey.alignment.face_axes >= 0].min((0, 1))
    return _whole(mesh, LatticePose(survey.alignment.axes, corner, np.full(3, block_size), exact=False))


def _coarsened(layout: Layout) -> Layout:
    """For faces that are all near one lattice. Put exactly on it, they may show larger blocks."""
    mesh, lattice = layout.mesh, layout.groups[0].lattice
    vertices = lattice.in_blocks(mesh.vertices)
    vertices = np.where(off_whole(vertices) < TOLERANCE, np.rint(vertices), vertices)
    snapped = replace(mesh, vertices=lattice.in_mesh(vertices))
    return _whole(mesh, find_lattice(snapped, surveyed(snapped)) or lattice)


def _is_convincing(layout: Layout) -> bool:
    """Whether merged faces show the blocks beyond doubt. Voxel art with a few fine details does not."""
    faces, lattice = layout.groups[0]
    triangles = lattice.in_blocks(layout.mesh.vertices)[layout.mesh.faces[faces]]
    low, high = boxes_of(triangles)
    planes = [np.unique(np.rint(low[high[:, k] - low[:, k] < 2 * TOLERANCE, k])) for k in range(3)]
    is_tiled = layout.mesh.uvs is not None and np.median(np.ptp(layout.mesh.uvs[faces], axis=1)) > 0.01
    return is_stepped(planes) and (is_tiled or off_whole(triangles).max() < TOLERANCE)


def _divided(
    mesh: SourceMesh, survey: Survey, coverage: Coverage, step: Step, lattice: LatticePose | None = None
) -> Layout | None:
    """First the lattice that most faces agree on, then one for the largest part that is left, and so on."""
    lattice = replace(lattice or agreed_pose(survey, step.sides), exact=True)
    sides = extent_of(lattice.in_blocks(mesh.vertices))
    check_grid(np.rint(sides).clip(1), "Give a larger block size, or split the model.")
    cut_outs = _uncovered(mesh, lattice, coverage.cut_outs(mesh, lattice))
    mesh, spans = coverage.filled_in(mesh, lattice), scaled_normals(mesh.vertices, mesh.faces)
    has_area = np.linalg.norm(spans, axis=1) > 1e-7 * step.sides.min() ** 2
    mesh, spans, cut_outs = some_faces(mesh, has_area), spans[has_area], cut_outs[has_area]
    triangles, areas = mesh.vertices[mesh.faces], np.linalg.norm(spans, axis=1)
    shells, beneath = find_shells(triangles), np.full(len(areas), -1)
    if step.has_pixels:
        triangles, beneath = without_inflation(triangles, shells, step.sides.mean())
        mesh = with_triangles(mesh, triangles)
    solid = ~flat_shells(spans, shells)[shells] & ~cut_outs
    solid = solid if solid.any() else ~cut_outs

    groups = [Group(_members(lattice.in_blocks(triangles), shells, cut_outs), lattice)]
    left = ~groups[0].faces & ~cut_outs & ~np.isin(shells, shells[groups[0].faces])
    for shell in _leaders(triangles, shells, areas * (left & solid), step):
        own = shells == shell
        if left[own].all() and (lattice := _own_lattice(some_faces(mesh, own), step)):
            own[left] |= _on_lattice(lattice.in_blocks(triangles[left]), shells[left])[0]
            groups.append(Group(own, lattice))
            left &= ~own
    groups = sorted((each for each in groups if each.faces.any()), key=lambda each: -areas @ each.faces)
    share = sum(areas @ (solid & each.faces) for each in groups) / (areas @ solid or 1)
    least = _AS_PIXELS if step.has_pixels else _AS_BLOCKS if step.is_certain else _AS_GUESSED
    return Layout(mesh, groups, np.flatnonzero(has_area), beneath) if share > least else None


def _uncovered(mesh: SourceMesh, lattice: LatticePose, cut_outs: np.ndarray) -> np.ndarray:
    """The `cut_outs` (F,) but for those that lie on an opaque face, as the fringe of a grass block does."""
    if not cut_outs.any():
        return cut_outs
    places = row_numbers(np.rint(np.hstack(boxes_of(lattice.in_blocks(mesh.vertices)[mesh.faces])) * 16))[1]
    return cut_outs & ~np.isin(places, places[~cut_outs])


def _on_lattice(triangles: np.ndarray, shells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(F,) bool each, for `triangles` (F, 3, 3) in blocks: all of its shell fits; it lies in a plane."""
    low, high = boxes_of(triangles)
    in_plane = (np.maximum(np.abs(low - np.rint(low)), np.abs(high - np.rint(low))) < TOLERANCE).any(1)
    shells = np.unique(shells, return_inverse=True)[1]
    is_bounded = off_whole(np.hstack(bounds_by(shells, low, high))).max(1) < TOLERANCE
    return (is_bounded & (np.bincount(shells, ~in_plane) == 0))[shells], in_plane


def _members(triangles: np.ndarray, shells: np.ndarray, cut_outs: np.ndarray) -> np.ndarray:
    """(F,) bool: the `triangles` (F, 3, 3), in blocks, that bound whole blocks.

    An exporter that drops hidden faces joins slabs and stairs to the ground's shell. The cells that their
    stray faces pass through are no whole blocks, so those cells' other faces go with them.
    """
    fits, in_plane = _on_lattice(triangles, shells)
    spans = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    areas = np.linalg.norm(spans, axis=1)
    on_corners = in_plane & (off_whole(triangles).max((1, 2)) < TOLERANCE)
    mixed = ~fits & (np.bincount(shells, areas * on_corners) > 0.5 * np.bincount(shells, areas))[shells]
    if mixed.any():
        points = triangles[mixed] - np.floor(triangles[mixed].min((0, 1))) + 2
        middles = points.mean(1, keepdims=True)
        outward = np.sign((spans[mixed] * middles[:, 0]).sum()) * spans[mixed] / areas[mixed, None]
        strays = (points + (middles - points) * 0.1)[~in_plane[mixed]].reshape(-1, 3)
        shape = tuple(points.max((0, 1)).astype(int) + 2)
        partial = touched_cells(strays, np.arange(len(strays)).reshape(-1, 3), shape)
        behind = (middles[:, 0] - 0.5 * outward).astype(int)
        fits[mixed] = in_plane[mixed] & ~partial[tuple(behind.T)]
    return fits & ~cut_outs


def _leaders(triangles: np.ndarray, shells: np.ndarray, areas: np.ndarray, step: Step) -> np.ndarray:
    """The shells with any of `areas` (F,) that may have a lattice of their own, the largest first."""
    sizes = np.bincount(shells, areas)
    if not step.has_pixels:  # Torches and slabs come by the thousand, and hold no block.
        low, high = bounds_by(shells, *boxes_of(triangles))
        holds_block = ((high - low).min(1) > 0.9 * step.sides.min()) & (sizes > 5.6 * step.sides.min() ** 2)
        sizes *= holds_block | (np.bincount(shells) >= MANY_FACES)
    return np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes), _MOST_LATTICES)]


def _own_lattice(shell: SourceMesh, step: Step) -> LatticePose | None:
    """In the shell's own frame: with its pixels as blocks, else the main blocks, else its own."""
    survey = surveyed(shell)
    if not survey.is_aligned:
        return None
    sides, size = step.sides, extent_of(survey.triangles)
    if step.has_pixels:
        sides = sides if survey.typical_texels is None else survey.typical_texels.clip(sides.min() / 4)
        sides = np.where(size < TOLERANCE * sides, sides, size / np.rint(size / sides).clip(1))
    lattice = LatticePose(survey.alignment.axes, survey.triangles.min((0, 1)), sides)
    fits = _on_lattice(lattice.in_blocks(shell.vertices)[shell.faces], np.zeros(len(shell.faces), int))[0]
    if fits.all() or step.has_pixels:
        return lattice
    return find_lattice(shell, survey) if len(shell.faces) >= MANY_FACES else None
