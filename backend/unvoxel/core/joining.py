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
    seen = placements(parts)
    check_count(sum(len(surface.faces) for _, surface, _ in seen), MAX_DENSE_TRIANGLES, "triangles in all")
    return joined([placed(surface, world) for _, surface, world in seen])


def joined(surfaces: Sequence[Surface]) -> Surface:
    """Vertices and faces keep their order, and nothing is welded."""
    if len(surfaces) == 1:
        return surfaces[0]
    if any(surface.normals is not None for surface in surfaces):
        surfaces = [with_normals(surface) for surface in surfaces]
    palette, labels_of = shared_palette([surface.palette for surface in surfaces])
    starts = np.cumsum([0, *(len(surface.vertices) for surface in surfaces)]).tolist()
    normals = [surface.normals for surface in surfaces if surface.normals is not None]
    uvs, texture = shared_texture(surfaces)
    return Surface(
        np.concatenate([surface.vertices for surface in surfaces]),
        np.concatenate([surface.faces + start for surface, start in zip(surfaces, starts, strict=False)]),
        np.concatenate([labels[surface.labels] for surface, labels in zip(surfaces, labels_of, strict=True)]),
        palette,
        np.concatenate(normals) if normals else None,
        np.concatenate(uvs) if uvs else None,
        texture,
        tuple(dict.fromkeys(note for surface in surfaces for note in surface.notes)),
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


def shared_texture(surfaces: Sequence[Surface]) -> tuple[list[np.ndarray], np.ndarray | None]:
    """Each surface's UVs (F, 3, 2) on one texture that holds all theirs, if any has one."""
    if all(surface.texture is None for surface in surfaces):
        return [], None
    mapped = [(each.uvs, each.texture) if each.texture is not None else _swatches(each) for each in surfaces]
    textures = sorted({id(texture): texture for _, texture in mapped}.values(), key=len, reverse=True)
    width = max(int(sum(each.size / 3 for each in textures) ** 0.5), *(each.shape[1] for each in textures))
    corners, x, y, height = {}, 0, 0, 0
    for texture in textures:
        if x + texture.shape[1] > width:
            x, y = 0, height
        corners[id(texture)] = x, y
        x, height = x + texture.shape[1], max(height, y + len(texture))
    sheet = np.zeros((height, width, 3), np.uint8)
    for texture in textures:
        x, y = corners[id(texture)]
        sheet[::-1][y : y + len(texture), x : x + texture.shape[1]] = texture[::-1]
    return [
        ((uvs * np.array(texture.shape[1::-1]) + corners[id(texture)]) / (width, height)).astype(np.float32)
        for uvs, texture in mapped
    ], sheet


def on_one_texture(surfaces: Sequence[Surface]) -> list[Surface]:
    """The same surfaces. If any has a texture, all have the very same one."""
    if len({id(each.texture) for each in surfaces}) == 1:
        return list(surfaces)
    uvs, texture = shared_texture(surfaces)
    return [replace(each, uvs=own, texture=texture) for each, own in zip(surfaces, uvs, strict=True)]


def _swatches(surface: Surface) -> tuple[np.ndarray, np.ndarray]:
    """UVs and a texture that show the faces' colours."""
    used, rows = np.unique(surface.labels, return_inverse=True)
    side = int(np.ceil(len(used) ** 0.5))
    uvs = (np.column_stack([rows % side, rows // side]) + 0.5) / side
    texture = np.resize(surface.palette.colours[used], (side, side, 3))[::-1]
    return uvs[:, None].repeat(3, 1), texture.repeat(4, 0).repeat(4, 1)
