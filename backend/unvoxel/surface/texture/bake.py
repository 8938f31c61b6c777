"""Bakes the colours and materials of any number of surfaces, and of their LODs, to one texture."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from unvoxel.core.kernels import kernel
from unvoxel.core.mesh import Surface, Unbaked, placed, scaled_normals, with_normals, without_loose_vertices
from unvoxel.core.palette import GREY_PALETTE, Material, Palette
from unvoxel.options import Options
from unvoxel.surface.texture.atlas import SAMPLES, Atlas, corner_values
from unvoxel.surface.texture.maps import Looks, encoded
from unvoxel.surface.texture.normal_map import FLAT, normal_map
from unvoxel.surface.texture.pack import SWATCH

TEXELS_PER_STEP = 2  # Along a block, the texture has about this many texels for each step of `scale`.


class Piece(NamedTuple):
    """Some faces of one level of one surface, with charts of their own."""

    level: int
    faces: slice
    mesh: Surface  # In block coordinates.
    source: Unbaked


def bake_together(surfaces: Sequence[Surface], options: Options) -> list[Surface]:
    """The same surfaces, on one texture and with one material besides glass, if the options ask for that.

    Faces that have no piece, as all do with a palette texture, lie on a swatch of their look.
    """
    if not options.is_textured:
        return list(surfaces)
    levels = [with_normals(level) for surface in surfaces for level in (surface, *surface.lods)]
    pieces = [piece for number, level in enumerate(levels) for piece in _pieces_of(number, level)]
    plain = [np.ones(len(level.faces), bool) for level in levels]
    for piece in pieces:
        plain[piece.level][piece.faces] = False
    looks, tables = Looks.of(
        [each.palette for each in levels] + [piece.source.palette for piece in pieces],
        [np.unique(each.labels[mask]) for each, mask in zip(levels, plain, strict=True)]
        + [piece.source.shown for piece in pieces],
    )
    meshes, shares = [piece.mesh for piece in pieces], [piece.source.density for piece in pieces]
    swatches = len(looks.colours) if any(mask.any() for mask in plain) else 0
    atlas = Atlas.of(
        meshes, shares, TEXELS_PER_STEP * options.scale, side=options.texture_size, swatches=swatches
    )
    images = _images(atlas, pieces, tables[len(levels) :], looks)
    if options.normal_map and pieces:
        images["normal"] = normal_map(atlas, meshes, [piece.source.full for piece in pieces])
    centres = _add_swatches(images, looks, swatches)
    uvs = [
        centres[table[each.labels], None].repeat(3, 1) for each, table in zip(levels, tables, strict=False)
    ]
    for number, piece in enumerate(pieces):
        order = -1 if np.linalg.det(piece.source.to_blocks) < 0 else 1
        uvs[piece.level][piece.faces] = atlas.uvs(number)[:, ::order]
    maps = {name: np.ascontiguousarray(image[::-1]) for name, image in images.items()}
    texture = maps.pop("colour")
    baked = (
        replace(each, palette=_palette(each.palette, looks), uvs=own, texture=texture, maps=maps, unbaked=())
        for each, own in zip(levels, uvs, strict=True)
    )
    return [replace(next(baked), lods=tuple(next(baked) for _ in surface.lods)) for surface in surfaces]


def bake_colours(
    vertices: np.ndarray,
    faces: np.ndarray,
    normals: np.ndarray,
    colour_at: Callable[[np.ndarray, np.ndarray], np.ndarray],
    density: float,
) -> tuple[np.ndarray, np.ndarray]:
    """UVs (F, 3, 2) and a texture (H, W, 3) of about `density` texels a unit.

    It holds colours (N, 3) that vary smoothly with points and with corner `normals` (F, 3, 3).
    """
    bare = Surface(vertices, faces, np.ones(len(faces), np.uint16), GREY_PALETTE)
    atlas = Atlas.of([bare], [1], density, patient=False)
    texture, corners = np.zeros((*atlas.owner.shape, 3), np.uint8), corner_values(vertices[faces], normals)

    def colour(mesh: int, texels: np.ndarray) -> None:
        texture.reshape(-1, 3)[texels] = colour_at(*atlas.blended(mesh, corners, texels))

    atlas.for_texels(atlas.owner >= 0, colour)
    atlas.fill_gaps(texture)
    return atlas.uvs(0), np.ascontiguousarray(texture[::-1])


def _pieces_of(number: int, level: Surface) -> Iterator[Piece]:
    assert level.normals is not None
    for source in level.unbaked:
        run = slice(source.first, source.first + source.count)
        vertices, faces = without_loose_vertices(level.vertices, level.faces[run])
        mesh = placed(
            Surface(vertices, faces, level.labels[run], level.palette, level.normals[run]), source.to_blocks
        )
        yield Piece(number, run, replace(mesh, vertices=mesh.vertices.astype(np.float32)), source)


def _images(
    atlas: Atlas, pieces: list[Piece], tables: list[np.ndarray], looks: Looks
) -> dict[str, np.ndarray]:
    """The colour and the maps of the materials, antialiased in linear light."""
    shown, values = np.full(atlas.owner.shape, -1, np.int32), looks.values()
    corners = [
        corner_values(mesh.vertices[mesh.faces], scaled_normals(mesh.vertices, mesh.faces).repeat(3, 0))
        for mesh in (piece.mesh for piece in pieces)
    ]

    def looks_at(piece: int, texels: np.ndarray, x: float = 0.5, y: float = 0.5) -> np.ndarray:
        return tables[piece].take(
            pieces[piece].source.labeller(*atlas.blended(piece, corners[piece], texels, x, y))
        )

    def antialias(piece: int, texels: np.ndarray) -> None:
        samples = [looks_at(piece, texels, x, y) for x, y in SAMPLES]
        for name, image in images.items():
            total = sum(values[name].take(each, 0) for each in samples)
            image.reshape(-1, 3)[texels] = encoded(name, np.divide(total, len(samples)))

    def label(piece: int, texels: np.ndarray) -> None:
        shown.ravel()[texels] = looks_at(piece, texels)

    is_even = np.arange(len(shown)) % 2 == 0
    atlas.for_texels(is_even[:, None] & is_even, label)
    _fill_between(shown, atlas.owner)
    atlas.for_texels(shown < 0, label)
    images = {name: np.empty((*shown.shape, 3), np.uint8) for name in values}
    for name, image in images.items():
        _paint(shown, np.ascontiguousarray(encoded(name, values[name])), image)
    on_border = np.zeros(shown.shape, bool)
    _mark_borders(shown, on_border)
    atlas.for_texels(on_border, antialias)
    for image in images.values():
        atlas.fill_gaps(image)
    return images


def _add_swatches(images: dict[str, np.ndarray], looks: Looks, count: int) -> np.ndarray:
    """Paint the first `count` looks from the top left. Returns the UVs (L, 2) of the middles of all."""
    side, values = len(images["colour"]), looks.values()
    rows, columns = np.divmod(np.arange(len(looks.colours)), side // SWATCH)
    for name, image in images.items():
        swatches = image[::-1].reshape(side // SWATCH, SWATCH, side // SWATCH, SWATCH, 3)
        texels = FLAT if name == "normal" else encoded(name, values[name])[:count, None, None]
        swatches[rows[:count], :, columns[:count]] = texels
    return (np.column_stack([columns + 0.5, side / SWATCH - rows - 0.5]) * SWATCH / side).astype(np.float32)


def _palette(own: Palette, looks: Looks) -> Palette:
    materials = {each: looks.material(each) for each in {Material(), *own.materials.values()}}
    labels = range(len(own.colours))
    return Palette(own.colours, {label: materials[own.materials.get(label, Material())] for label in labels})


@kernel
def _fill_between(shown: np.ndarray, owner: np.ndarray) -> None:
    """Most texels lie between four of even row and column that agree, and need no labeller."""
    for y in range(len(shown) - 2):
        for x in range(len(shown) - 2):
            bottom, top, left, right = y - y % 2, y + y % 2, x - x % 2, x + x % 2
            look = shown[bottom, left]
            if owner[y, x] >= 0 and look == shown[bottom, right] == shown[top, left] == shown[top, right]:
                shown[y, x] = look


@kernel
def _paint(shown: np.ndarray, colours: np.ndarray, image: np.ndarray) -> None:
    for y in range(len(shown)):
        for x in range(len(shown)):
            for channel in range(3):
                image[y, x, channel] = colours[max(shown[y, x], 0), channel]


@kernel
def _mark_borders(shown: np.ndarray, on_border: np.ndarray) -> None:
    for y in range(1, len(shown)):  # The first row and column are gutter.
        for x in range(1, len(shown)):
            for v, u in ((y - 1, x), (y, x - 1)):
                if shown[v, u] != shown[y, x] and min(shown[v, u], shown[y, x]) >= 0:
                    on_border[y, x] = on_border[v, u] = True
