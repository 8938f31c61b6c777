"""The pixels that each face shows: how many are clear, and the faces cut along them."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from unvoxel.blocks.appearance import material_indices, texels_at, textured
from unvoxel.blocks.find_lattice import PICTURE_TEXELS, LatticePose, boxes_of
from unvoxel.blocks.shells import row_numbers, with_triangles
from unvoxel.blocks.source import SourceMesh, some_faces
from unvoxel.blocks.texels import INSET

_LACY = 0.4  # A face with less of its pixels opaque is a cut-out: a plant, or the frame of a pane.
_MOST_SAMPLES = 2**20
# Patches, which are rectangles of one colour, give about two triangles each. These many are allowed:
_MOST_PATCHES, _MOST_FOR_SHADES = 150_000, 20_000
_SHADE = 40  # Of 255. Colours nearer than this are shades of one.
_CLEAR = -1


class Tiles(NamedTuple):
    """The distinct rectangles of texture that faces show, each sampled on a grid, row by row."""

    of_face: np.ndarray  # (F,)
    corners: np.ndarray  # (T, 2) UV
    spacings: np.ndarray  # (T, 2) UV from one sample to the next
    counts: np.ndarray  # (T, 2) of samples
    tiles: np.ndarray  # (N,) of each sample
    places: np.ndarray  # (N, 2) its column and row
    looks: np.ndarray  # (N,) its packed RGBA, or _CLEAR

    def uvs(self, samples: np.ndarray) -> np.ndarray:
        tiles = self.tiles[samples]
        return self.corners[tiles] + (self.places[samples] + 0.5) * self.spacings[tiles]

    def opaque_shares(self) -> np.ndarray:
        return np.bincount(self.tiles, self.looks != _CLEAR) / self.counts.prod(1)

    def typical(self) -> np.ndarray:
        """(T,) the opaque sample of middling brightness."""
        brightness = sum(self.looks >> shift & 255 for shift in (8, 16, 24))
        order = np.argsort(self.tiles * 1024 + np.where(self.looks == _CLEAR, 1023, brightness))
        sizes = self.counts.prod(1)
        return order[sizes.cumsum() - sizes + (self.opaque_shares() * sizes / 2).astype(int)]


def _tiles(mesh: SourceMesh, uvs: np.ndarray, most: int) -> Tiles:
    """With at most `most` samples along a side. `uvs` (F, 3, 2) are the mesh's."""
    faces, sizes = np.arange(len(uvs)), np.zeros((len(uvs), 2))
    for chosen, texture in textured(mesh, faces):
        sizes[chosen] = texture.shape[1::-1]
    low, high = boxes_of(uvs * sizes[:, None])
    low = np.floor(np.minimum(low + INSET, (low + high) / 2))
    spans = (np.ceil(high - INSET) - low).clip(1)
    firsts, of_face = row_numbers(np.column_stack([material_indices(mesh, faces), low, spans]))
    low, spans, sizes = low[firsts], spans[firsts], sizes[firsts].clip(1)
    while spans.clip(max=most).prod(1).sum() > _MOST_SAMPLES and most > 1:
        most //= 2
    counts = spans.clip(max=most).astype(int)
    tiles, numbers = _enumerated(counts.prod(1))
    places = np.column_stack(np.divmod(numbers, counts[tiles, 0])[::-1])
    found = Tiles(of_face, low / sizes, spans / counts / sizes, counts, tiles, places, np.zeros_like(tiles))
    for chosen, texture in textured(mesh, firsts[tiles]):
        pixels = texels_at(texture, found.uvs(chosen)).astype(np.int64)
        cutoff = mesh.materials[material_indices(mesh, firsts[tiles[chosen[:1]]])[0]].cutoff
        looks = pixels @ np.array([1 << 24, 1 << 16, 1 << 8, 1])[: pixels.shape[1]]
        found.looks[chosen] = np.where((pixels[:, 3:] < 255 * cutoff).any(1), _CLEAR, looks)
    return found


def _enumerated(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For `counts` (G,) of things: the group of each (N,), and its number in the group."""
    groups = np.arange(len(counts)).repeat(counts)
    return groups, np.arange(len(groups)) - (counts.cumsum() - counts)[groups]


@dataclass(frozen=True)
class Coverage:
    """The faces that show clear pixels. Where a pixel is less than a block, a face is all there or not."""

    is_lacy: np.ndarray  # (F,) bool
    faces: np.ndarray  # (N,) those with any clear pixel
    texels: np.ndarray  # (N,) along the longer side of each one's rectangle of texture
    typical: np.ndarray  # (N, 2) the UV of its typical opaque pixel

    def _pictures(self, mesh: SourceMesh, lattice: LatticePose) -> np.ndarray:
        low, high = boxes_of(lattice.in_blocks(mesh.vertices[mesh.faces[self.faces]]))
        return self.texels >= PICTURE_TEXELS * (high - low).max(1, initial=0).clip(1)

    def cut_outs(self, mesh: SourceMesh, lattice: LatticePose) -> np.ndarray:
        """(F,) bool, the faces that are too clear to be sides of these blocks."""
        found = np.zeros_like(self.is_lacy)
        found[self.faces] = self.is_lacy[self.faces] & self._pictures(mesh, lattice)
        return found

    def filled_in(self, mesh: SourceMesh, lattice: LatticePose) -> SourceMesh:
        """The mesh without the small holes in the sides of these blocks, as in leaves."""
        low, high = boxes_of(lattice.in_blocks(mesh.vertices[mesh.faces[self.faces]]))
        is_side = (np.abs(low - np.rint(low)) + np.abs(high - np.rint(high)) < 0.06).all(1)
        is_side &= (high - low < 0.06).any(1)
        chosen = is_side & self._pictures(mesh, lattice) & ~self.is_lacy[self.faces]
        if mesh.uvs is None or not chosen.any():
            return mesh
        uvs = mesh.uvs.copy()
        uvs[self.faces[chosen]] = self.typical[chosen, None]
        return replace(mesh, uvs=uvs)


def coverage_of(mesh: SourceMesh) -> Coverage:
    is_lacy, texels = np.zeros(len(mesh.faces), bool), np.zeros(len(mesh.faces))
    for chosen, texture in textured(mesh, np.arange(len(mesh.faces))):
        if mesh.uvs is not None and texture[..., 3:].min(initial=255) < 255:
            low, high = boxes_of(mesh.uvs[chosen] * texture.shape[1::-1])
            texels[chosen] = np.maximum(*(high - low).T)
    faces = np.flatnonzero(texels >= PICTURE_TEXELS)
    if mesh.uvs is None or len(faces) == 0:
        return Coverage(is_lacy, faces, np.zeros(0), np.zeros((0, 2)))
    tiles = _tiles(some_faces(mesh, faces), mesh.uvs[faces], 16)
    shares = tiles.opaque_shares()[tiles.of_face]
    is_lacy[faces], holed = shares < _LACY, shares < 1
    typical = tiles.uvs(tiles.typical())[tiles.of_face[holed]]
    return Coverage(is_lacy, faces[holed], texels[faces[holed]], typical)


def cut_along_pixels(mesh: SourceMesh) -> tuple[SourceMesh, np.ndarray] | None:
    """Faces that each show a patch of equal, opaque pixels, and the face (N,) that each is from, if any."""
    if mesh.uvs is None:
        return mesh, np.arange(len(mesh.faces))
    tiles, first, last, shown = _affordable_patches(mesh, mesh.uvs)
    counts = np.bincount(tiles.tiles[first], minlength=len(tiles.counts))
    faces, numbers = _enumerated(counts[tiles.of_face])
    patches = (counts.cumsum() - counts)[tiles.of_face[faces]] + numbers
    tile, low, high = tiles.of_face[faces], tiles.places[first[patches]], tiles.places[last[patches]] + 1
    corners = (mesh.uvs[faces] - tiles.corners[tile, None]) / tiles.spacings[tile, None]  # In samples.
    # A patch at a tile's rim reaches as far as the face, which may stray a little over it.
    least, most = boxes_of(corners)
    whole = ((low == 0) & (high == tiles.counts[tile])).all(1)
    low, high = np.where(low == 0, least, low), np.where(high == tiles.counts[tile], most, high)
    weights, rows = _overlaps(corners, low, high, whole)
    if len(rows) == 0:
        return None
    cut = some_faces(mesh, faces[rows])
    uvs = tiles.uvs(shown[patches[rows]]).astype(np.float32)[:, None].repeat(3, 1)
    colours = None if cut.colours is None else (weights @ cut.colours).astype(np.float32)
    cut = with_triangles(replace(cut, uvs=uvs, colours=colours), weights @ cut.vertices[cut.faces])
    return cut, faces[rows]


def _affordable_patches(
    mesh: SourceMesh, uvs: np.ndarray
) -> tuple[Tiles, np.ndarray, np.ndarray, np.ndarray]:
    """Tiles, and for each patch (P,) its first sample, its last, and the one that it shows.

    The tiles that would cost the most faces lose their shades. If that is not enough, pixels merge.
    """
    for most in (128, 32, 16, 8, 4, 1):
        tiles = _tiles(mesh, uvs, most)
        uses, typical = np.bincount(tiles.of_face), tiles.typical()[tiles.tiles]
        gaps = [
            (tiles.looks >> shift & 255) - (tiles.looks[typical] >> shift & 255) for shift in (0, 8, 16, 24)
        ]
        is_shade = np.abs(gaps).max(0) < _SHADE
        calm = np.where(tiles.looks == _CLEAR, _CLEAR, np.where(is_shade, 1, tiles.looks & 0xC0C0C0C0))
        full, plain = (
            uses * np.bincount(tiles.tiles[_patches(tiles, looks)[0]], minlength=len(uses))
            for looks in (tiles.looks, calm)
        )
        order = np.argsort(full - plain, kind="stable")
        in_full = np.zeros(len(uses), bool)
        in_full[order] = (full - plain)[order].cumsum() <= _MOST_FOR_SHADES
        if plain.sum() <= _MOST_PATCHES + len(uvs):
            break
    in_full = in_full[tiles.tiles]
    first, last = _patches(tiles, np.where(in_full, tiles.looks, calm))
    return tiles, first, last, np.where(is_shade & ~in_full, typical, np.arange(len(typical)))[first]


def _patches(tiles: Tiles, looks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(P,) the first and last samples of opaque rectangles of equal `looks` (N,), in order."""
    starts = np.flatnonzero((tiles.places[:, 0] == 0) | (looks != np.roll(looks, 1)))
    ends = np.append(starts[1:], len(looks)) - 1
    starts, ends = starts[looks[starts] != _CLEAR], ends[looks[starts] != _CLEAR]
    runs = np.column_stack([tiles.tiles[starts], tiles.places[starts, 0], ends - starts, looks[starts]])
    kinds = row_numbers(runs)[1]
    order = np.argsort(kinds, kind="stable")
    is_new = (np.diff(kinds[order], prepend=-1) != 0) | (
        np.diff(tiles.places[starts[order], 1], prepend=0) != 1
    )
    first, last = starts[order][is_new], ends[order][np.roll(is_new, -1)]
    return np.sort(first), last[np.argsort(first)]


def _overlaps(
    corners: np.ndarray, low: np.ndarray, high: np.ndarray, whole: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """What triangles (N, 3, 2) share with rectangles from `low` to `high` (N, 2), or all if `whole` (N,).

    Returns triangles as weights of those corners (M, 3, 3), and the row (M,) that each is from.
    """
    weights, rows = np.tile(np.eye(3), (np.count_nonzero(~whole), 1, 1)), np.flatnonzero(~whole)
    for axis, (sign, ends) in ((axis, end) for axis in (0, 1) for end in ((1, low), (-1, high))):
        depths = sign * (np.einsum("nij,nj->ni", weights, corners[rows, :, axis]) - ends[rows, axis, None])
        weights, kept = _clipped(weights, np.where(np.abs(depths) < 1e-3, 0, depths))
        rows = rows[kept]
    uncut = np.tile(np.eye(3), (np.count_nonzero(whole), 1, 1))
    return np.concatenate([uncut, weights]), np.append(np.flatnonzero(whole), rows)


def _clipped(triangles: np.ndarray, depths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The parts (M, 3, C) of `triangles` (N, 3, C) with positive `depths` (N, 3), and their rows (M,)."""
    outside = depths < 0
    counts = outside.sum(1)
    inside, rows = np.flatnonzero(counts == 0), np.flatnonzero((counts > 0) & (depths > 0).any(1))
    is_tip = counts[rows] == 2
    # The corner that is alone on its side comes first.
    order = ((outside[rows] != is_tip[:, None]).argmax(1)[:, None] + np.arange(3)) % 3
    (a, b, c), (at_a, at_b, at_c) = (
        each[rows[:, None], order].swapaxes(0, 1) for each in (triangles, depths)
    )
    ab, ac = a + (b - a) * (at_a / (at_a - at_b))[:, None], a + (c - a) * (at_a / (at_a - at_c))[:, None]
    parts = [((a, ab, ac), is_tip), ((ab, b, c), ~is_tip & (at_b > 0)), ((ab, c, ac), ~is_tip & (at_c > 0))]
    return (
        np.concatenate([triangles[inside], *(np.stack(part, 1)[chosen] for part, chosen in parts)]),
        np.concatenate([inside, *(rows[chosen] for _, chosen in parts)]),
    )
