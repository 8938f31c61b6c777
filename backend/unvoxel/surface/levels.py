"""A surface's levels of detail, and what baking must know of each."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from unvoxel.core.mesh import Surface, Unbaked, scaled_normals
from unvoxel.core.palette import Material, Palette
from unvoxel.options import Options
from unvoxel.surface.colour.labeller import Labeller
from unvoxel.surface.simplify.schedule import Limits
from unvoxel.surface.texture.maps import glass_of

Simplifier = Callable[[Surface, Limits], Surface]
# Engines show a LOD at between its share of the faces and the root of that. So its texels get this power.
_FADING = 0.75
# Of the diagonal, over a LOD's share of the faces. One that cannot reach its share stops at this error.
_ERROR = 0.004


def kinds_of(palette: Palette, shown: np.ndarray, options: Options) -> np.ndarray:
    """(P,) for each label, the first that it may share a face with."""
    kinds = np.arange(len(palette.colours), dtype=np.uint16)
    first: dict[tuple[float, float], int] = {}
    for label in shown.tolist() if options.is_unwrapped else ():
        kinds[label] = first.setdefault(glass_of(palette.materials.get(label, Material())), label)
    return kinds


def levels_of(
    dense: Surface, limits: Limits, simplified: Simplifier, options: Options
) -> tuple[list[Surface], Surface | None]:
    """The levels from the finest down, and the full shape if a normal map needs it. `dense` is used up."""
    has_normal_map = options.normal_map and options.is_unwrapped
    # Only a mesh without a budget is sure to keep its mirrors, so all LODs come from that.
    is_needed = options.faces and (has_normal_map or options.lods)
    full = simplified(_copy(dense), limits._replace(budget=None)) if is_needed else None
    levels, notes = [dense if options.faces == 0 else simplified(dense, limits)], []
    if not full or len(full.faces) <= len(levels[0].faces):
        full = levels[0]
    for number in range(1, options.lod_count if options.lods else 1):
        budget = max(round(len(levels[0].faces) * options.lod_ratio**number), 4)
        error = min(_ERROR * len(full.faces) / budget, 1)
        # From afar, the outline counts for more than each block does.
        coarser = limits._replace(budget=budget, keep_centres=False, crispness=0, coarsest=error)
        levels.append(replace(simplified(_copy(full), coarser), notes=()))
        if len(levels[-1].faces) > 1.1 * budget + 12:
            notes = ["Some LODs have more faces than their share, so as to keep their shape, holes and ends."]
    if has_normal_map and full is levels[-1]:
        notes.append("The mesh has the full shape, so its normal map is flat. Set fewer faces, or add LODs.")
    levels[0] = replace(levels[0], notes=(*levels[0].notes, *notes))
    return levels, full if has_normal_map else None


def unbaked(
    levels: list[Surface], full: Surface | None, shown: np.ndarray, labeller: Labeller, options: Options
) -> Surface:
    """The first level, holding the others."""
    if options.is_unwrapped:
        kinds, levels = kinds_of(levels[0].palette, shown, options), list(levels)
        for number, level in enumerate(levels):
            # Formats without textures show the labels, so each face takes the colour at its middle if it may.
            middles = labels_at_middles(level.vertices, level.faces, labeller)
            target = None if full and full.faces is level.faces else full
            density = options.lod_ratio ** (_FADING * number)
            source = Unbaked(0, len(level.faces), np.eye(4), labeller, level.palette, shown, target, density)
            labels = np.where(kinds[middles] == level.labels, middles, level.labels)
            levels[number] = replace(level, labels=labels, unbaked=(source,))
    return replace(levels[0], lods=tuple(levels[1:]))


def labels_at_middles(vertices: np.ndarray, faces: np.ndarray, labeller: Labeller) -> np.ndarray:
    return labeller(vertices[faces].mean(1), scaled_normals(vertices, faces).astype(np.float32))


def _copy(surface: Surface) -> Surface:
    """Simplifying overwrites these arrays."""
    return replace(surface, vertices=surface.vertices.copy(), faces=surface.faces.copy())
