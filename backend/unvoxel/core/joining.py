"""Several surfaces as one, side by side."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from unvoxel.core.limits import MAX_DENSE_TRIANGLES, check_count
from unvoxel.core.mesh import Surface, placed, with_normals
from unvoxel.core.palette import Material, Palette, label_colours
from unvoxel.core.parts import Part, placements


def whole(parts: Sequence[Part[Surface]]) -> Surface:
    """All that is seen at frame 0, in the world."""
    check_multiplied(parts)
    return joined([placed(surface, world) for _, surface, world in placements(parts)])


def face_count(parts: Sequence[Part[Surface]]) -> int:
    """Of the whole."""
    return sum(len(part.model.faces) for part in parts if part.model and part.is_shown)


def check_multiplied(parts: Sequence[Part[Surface]]) -> None:
    """For all that has no instances."""
    remedy = "Save it as a GLB, which holds each model once, or set fewer faces."
    check_count(face_count(parts), MAX_DENSE_TRIANGLES, "triangles, counting each instance's", remedy)


def joined(surfaces: Sequence[Surface]) -> Surface:
    """Vertices and faces keep their order, and nothing is welded. All have the same texture, if any."""
    if len(surfaces) == 1:
        return surfaces[0]
    if any(surface.normals is not None for surface in surfaces):
        surfaces = [with_normals(surface) for surface in surfaces]
    palette, labels_of = shared_palette([surface.palette for surface in surfaces])
    starts = np.cumsum([0, *(len(surface.vertices) for surface in surfaces)]).tolist()
    normals = [surface.normals for surface in surfaces if surface.normals is not None]
    uvs = [surface.uvs for surface in surfaces if surface.uvs is not None]
    limbs = [surface.limbs for surface in surfaces if surface.limbs is not None]
    firsts = np.cumsum([0, *(len(surface.faces) for surface in surfaces)]).tolist()
    # One that has no levels of detail is in all of them as it is.
    depth = max(len(surface.lods) for surface in surfaces)
    chains = [surface.lods or [surface] * depth for surface in surfaces]
    return Surface(
        np.concatenate([surface.vertices for surface in surfaces]),
        np.concatenate([surface.faces + start for surface, start in zip(surfaces, starts, strict=False)]),
        np.concatenate([labels[surface.labels] for surface, labels in zip(surfaces, labels_of, strict=True)]),
        palette,
        np.concatenate(normals) if normals else None,
        np.concatenate(uvs) if uvs else None,
        surfaces[0].texture,
        tuple(dict.fromkeys(note for surface in surfaces for note in surface.notes)),
        surfaces[0].maps,
        tuple(joined(level) for level in zip(*chains, strict=True)),
        tuple(
            replace(run, first=first + run.first)
            for surface, first in zip(surfaces, firsts, strict=False)
            for run in surface.unbaked
        ),
        np.concatenate(limbs) if len(limbs) == len(surfaces) else None,
    )


def shared_palette(palettes: Sequence[Palette]) -> tuple[Palette, list[np.ndarray]]:
    """One palette for all, and for each of them (P,) uint16: its labels in that one."""
    distinct = list({id(palette): palette for palette in palettes}.values())
    if len(distinct) == 1:
        return palettes[0], [np.arange(len(palettes[0].colours), dtype=np.uint16)] * len(palettes)
    plain = Material()
    materials = [each.materials.get(row, plain) for each in distinct for row in range(1, len(each.colours))]
    colours = np.concatenate([each.colours[1:] for each in distinct])
    labels, palette = label_colours(colours, np.arange(len(colours)), materials)
    runs = np.split(labels, np.cumsum([len(each.colours) - 1 for each in distinct]))
    labels_of = {id(each): np.insert(run, 0, 0) for each, run in zip(distinct, runs, strict=False)}
    return palette, [labels_of[id(each)] for each in palettes]
