"""From the dense mesh of marching cubes to the finished surface."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from unvoxel.blocks.grid import Blocks
from unvoxel.core.mesh import Surface, with_normals
from unvoxel.core.palette import GREY_PALETTE
from unvoxel.core.progress import Progress, unwatched
from unvoxel.field.mirrors import Mirrors
from unvoxel.options import Options
from unvoxel.surface.colour.cut import cut_along_borders
from unvoxel.surface.colour.labeller import Labeller, labeller_for, plain_labeller
from unvoxel.surface.levels import Simplifier, kinds_of, labels_at_middles, levels_of, unbaked
from unvoxel.surface.mesher.scale import FEWEST_KNOTS
from unvoxel.surface.mirroring import part_labeller, part_labels, part_of, whole_labels, whole_mesh
from unvoxel.surface.normals import corner_normals
from unvoxel.surface.seams import seam_normals
from unvoxel.surface.separate import separated
from unvoxel.surface.simplify.schedule import BORDERS_YIELD, Limits, simplify

_FACES_PER_KNOT = 1200  # Foliage has fewer, as it is meshed coarsely.
_MIRROR_COST = 8  # The most faces that mirrors add to a mesh, over the square root of their number.


def finish(
    vertices: np.ndarray,
    faces: np.ndarray,
    blocks: Blocks | None,
    options: Options,
    progress: Progress = unwatched,
    mirrors: Mirrors = (),
    steady: Callable[[Simplifier, Surface, Limits], Surface] | None = None,
    ends: np.ndarray | None = None,
) -> Surface:
    """Colour and simplify a closed mesh of `vertices` (V, 3) and `faces` (F, 3), in block coordinates.

    Without `blocks` it stays grey, for pictures to paint. `mirrors` are those that it was meshed with.
    A texture is left to `bake_together`. The frames of an animation are simplified through `steady`.
    `ends` (2, 3) bool are the low and high sides that are cut flat, if not those of a tile.
    """
    progress("Colouring", 0.0)
    vertices, faces = np.ascontiguousarray(vertices, np.float32), np.ascontiguousarray(faces, np.int32)
    shown, labeller = labeller_for(blocks) if blocks else plain_labeller(1)
    palette = blocks.palette if blocks else GREY_PALETTE
    kinds = kinds_of(palette, shown, options)
    limits = _limits(vertices, len(faces), blocks, options, ends)._replace(mirrors=mirrors)
    if (kinds[shown] == shown[0]).all():
        labels = np.full(len(faces), shown[0], np.uint16)
        if options.faces != 0:
            vertices, faces = vertices.copy(), faces.copy()
    else:
        kind_at = part_labeller(lambda *where: kinds[labeller(*where)], mirrors, len(kinds))
        vertices, faces, labels = cut_along_borders(*part_of(vertices, faces, mirrors), kind_at)
        if options.faces == 0:
            vertices = separated(vertices, limits.part_walls)
        vertices, faces = whole_mesh(vertices, faces, mirrors)
        labels = whole_labels(labels, mirrors, len(kinds))
    report = partial(progress, "Simplifying")
    simplified = partial(_simplified, labeller=lambda *where: kinds[labeller(*where)], progress=report)
    dense = Surface(vertices, faces, labels, palette)
    if options.faces == 0:
        dense = _with_seams(dense, limits)
    levels, full = levels_of(dense, limits, partial(steady, simplified) if steady else simplified, options)
    return unbaked(levels, full, shown, labeller, options)


def _limits(
    vertices: np.ndarray, face_count: int, blocks: Blocks | None, options: Options, ends: np.ndarray | None
) -> Limits:
    """The ground and the ends of a tile are walls, which the mesh stays on and within."""
    walls, seams = np.array([[-np.inf] * 3, [np.inf] * 3]), 0
    walls[0, 2] = vertices[:, 2].min()
    tiled = [[axis in (options.tileable or "") for axis in "xyz"]] * 2
    for side, axis in np.argwhere(tiled if ends is None else ends).tolist():
        walls[side, axis] = vertices[:, axis].max() if side else vertices[:, axis].min()
        seams |= 1 << 3 * side + axis
    if blocks is None:  # Fairing would sharpen the unevenness of a guess into edges.
        return Limits(walls, seams, False, options.faces, 1 - (options.softness or 0))
    softness = options.softness_for(options.style if blocks.locked is None else "blocks", blocks.fit)
    knots = abs(len(vertices) / 2 - face_count / 4)  # Pieces less holes
    foliage = not seams and knots > max(FEWEST_KNOTS, face_count / _FACES_PER_KNOT)
    return Limits(walls, seams, blocks.fit == "keep", options.faces, rounded=softness > 0, is_foliage=foliage)


def _simplified(
    dense: Surface, limits: Limits, labeller: Labeller, progress: Callable[[float], None]
) -> Surface:
    mirrors, colours, notes = limits.mirrors, len(dense.palette.colours), []
    part = *part_of(dense.vertices, dense.faces, mirrors), part_labels(dense.labels, mirrors, colours)
    vertices, faces, labels, tolerance = simplify(*part, limits, progress)
    if labels is None:
        labels = labels_at_middles(vertices, faces, part_labeller(labeller, mirrors, colours))
    vertices, faces = whole_mesh(separated(vertices, limits.part_walls), faces, mirrors)
    labels = whole_labels(labels, mirrors, colours)
    surplus = len(faces) - (limits.budget or len(faces))
    if mirrors and 0 < surplus <= _MIRROR_COST * np.sqrt(len(faces)):
        uneven = replace(dense, vertices=dense.vertices.copy(), faces=dense.faces.copy())
        uneven = _simplified(uneven, limits._replace(mirrors=()), labeller, progress)
        if len(uneven.faces) <= len(faces) - surplus:
            return replace(uneven, notes=(*uneven.notes, "So few faces cannot be symmetric. Allow more."))
    if tolerance > BORDERS_YIELD and (dense.labels != dense.labels[0]).any():
        notes.append("So few faces lose some detail of the colours. Allow more, or bake a texture.")
    if surplus > 0:
        kept = "every block, gap and piece" if limits.keep_centres else "every piece and hole"
        notes.append(f"The result has {len(faces):,} faces, not {limits.budget:,}, so as to keep {kept}.")
    normals = corner_normals(vertices, faces, tolerance, limits.rounded, mirrors)
    return _with_seams(Surface(vertices, faces, labels, dense.palette, normals, notes=tuple(notes)), limits)


def _with_seams(surface: Surface, limits: Limits) -> Surface:
    if not limits.seams:
        return surface
    normals = with_normals(surface).normals
    assert normals is not None
    normals = seam_normals(surface.vertices, surface.faces, normals, limits.walls, limits.seams)
    return replace(surface, normals=normals)
