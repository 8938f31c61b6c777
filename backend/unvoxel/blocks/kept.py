"""What is left as it is, because it is not made of blocks: torches, slabs, plants, decals and water.

Each face is cut along its pixels and has one colour, so that every format shows it, holes and all.
"""

from dataclasses import dataclass, replace

import numpy as np

from unvoxel.blocks.appearance import colours_at, face_middles, materials_at
from unvoxel.blocks.crossings import find_crossings
from unvoxel.blocks.find_lattice import boxes_of
from unvoxel.blocks.grid import Blocks
from unvoxel.blocks.pixels import cut_along_pixels
from unvoxel.blocks.shells import bounds_by, find_shells, row_numbers
from unvoxel.blocks.source import SourceMesh
from unvoxel.core.graphs import linked
from unvoxel.core.grids import SIDES, widened
from unvoxel.core.mesh import Surface, scaled_normals, unit
from unvoxel.core.palette import GREY_PALETTE, label_colours
from unvoxel.core.transforms import affine, transformed

LEFT_AS_IT_IS = "Parts that are not made of whole blocks were left as they are."
FREE = -1  # In place of a row of SIDES, for what rests on nothing.
_UP = 2
_WELD = 4096  # Corners within one such part of a block are one vertex.
# Lengths are in the main blocks.
_TOUCHING = 0.13
_TALLEST = np.array([1.1, 1.1, 3.1, 1.1, 1.1, 1.1])  # By row of SIDES. Larger things are not bent to fit.
_CLEARANCE = 0.03  # A decal floats by this much, and anything thicker sinks in, so that no gap shows.
_LONGEST_EDGE = 0.75  # Of what follows a smooth surface.
_SHORE = 4  # How far the bank of a pool may draw back when it is smoothed.


@dataclass(frozen=True)
class Kept:
    """A surface to add to the smooth ones, and how it rests on the main blocks."""

    surface: Surface  # In the main blocks. It is open, and may face either way.
    transform: np.ndarray  # (4, 4) from the main blocks to the mesh's space
    feet: np.ndarray  # (V, 3) the point of the blocks' surface under each vertex
    ups: np.ndarray  # (V,) where that surface faces, as a row of SIDES, or FREE


def kept_as_it_is(mesh: SourceMesh, host: Blocks) -> Kept | None:
    """None if all of the mesh is clear. `host` are the blocks that it may rest on."""
    to_blocks = np.linalg.inv(host.transform)
    whole = transformed(mesh.vertices, to_blocks)[mesh.faces]
    ups, levels, pools = supports(whole, host.filled)
    if (cut := cut_along_pixels(mesh)) is None:
        return None
    mesh, faces = cut
    middles = face_middles(mesh)
    colours = colours_at(mesh, middles)[0]
    labels, palette = label_colours(colours, *materials_at(mesh, middles, colours))
    triangles, rows = _shortened(transformed(mesh.vertices, to_blocks)[mesh.faces], ups[faces])
    heights = whole[:, 0, 2].round(2)
    for height in np.unique(heights[faces[pools[faces]]]):
        pool = pools & (heights == height)
        shore, own = _shore(whole[pool], host.filled), np.flatnonzero(pool[faces])
        commonest = own[labels[own] == np.bincount(labels[own]).argmax()][0]
        triangles, rows = np.concatenate([triangles, shore]), np.append(rows, np.full(len(shore), commonest))

    corners, ups, levels = triangles.reshape(-1, 3), ups[faces[rows]].repeat(3), levels[faces[rows]].repeat(3)
    firsts, numbers = row_numbers(np.column_stack([np.rint(corners * _WELD), ups, np.rint(levels * _WELD)]))
    vertices, welded = corners[firsts], numbers.astype(np.int32).reshape(-1, 3)
    has_area = (welded != np.roll(welded, 1, 1)).all(1)
    if not has_area.any():
        return None
    surface = Surface(vertices.astype(np.float32), welded[has_area], labels[rows[has_area]], palette)
    feet = np.where(SIDES[ups[firsts]] == 0, vertices, levels[firsts, None])
    return Kept(flat_shaded(surface), host.transform, feet, ups[firsts])


def kept_alone(mesh: SourceMesh) -> Kept | None:
    """With no blocks to rest on."""
    place = affine(np.eye(3) * np.ptp(mesh.vertices, axis=0).max(), mesh.vertices.min(0))
    kept = kept_as_it_is(mesh, Blocks(np.zeros((1, 1, 1), np.uint16), GREY_PALETTE, place))
    return kept and replace(kept, surface=replace(kept.surface, notes=(LEFT_AS_IT_IS,)))


def flat_shaded(surface: Surface) -> Surface:
    normals = unit(scaled_normals(surface.vertices, surface.faces))[:, None].repeat(3, 1)
    return Surface(surface.vertices, surface.faces, surface.labels, surface.palette, normals)


def _holds(filled: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(N,) whether `points` (N, 3) lie in blocks."""
    cells = np.floor(points).astype(np.int64)
    within = cells.clip(0, np.subtract(filled.shape, 1))
    return filled[tuple(within.T)] & (cells == within).all(1)


def _pools(triangles: np.ndarray, filled: np.ndarray) -> np.ndarray:
    """(F,) bool: the level faces that span whole cells a little below their top, as water does."""
    low, high = boxes_of(triangles)
    is_level = (high[:, 2] - low[:, 2] < 0.01) & (low[:, 2] % 1 > 0.6) & (low[:, 2] % 1 < 0.98)
    return is_level & (high - low > 0.97)[:, :2].all(1) & ~_holds(filled, triangles.mean(1))


def _shore(pool: np.ndarray, filled: np.ndarray) -> np.ndarray:
    """Triangles (N, 3, 3) that carry a `pool` (F, 3, 3) on into its banks, but not out at their far side."""
    height, layer = pool[0, 0, 2], int(np.floor(pool[0, 0, 2]))
    if not 0 <= layer < filled.shape[2]:
        return pool[:0]
    corners = (pool.reshape(-1, 3) + 1).clip(0, np.add(filled.shape, 2))
    cells = find_crossings(corners, np.arange(len(corners)).reshape(-1, 3), (2,)).cells
    wet = np.zeros(np.add(filled.shape[:2], 2), bool)
    wet[cells[:, 0], cells[:, 1]] = True
    wet, land = wet[1:-1, 1:-1], filled[:, :, layer]
    bank = land & ~widened(~land & ~wet, corners=False)
    is_bare = ~filled[:, :, layer + 1 : layer + 2].any(2)
    reached = wet
    for _ in range(_SHORE):
        reached = reached | widened(reached & (wet | is_bare)) & bank
    squares = np.argwhere(reached & ~wet)[:, None] + [(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)]
    return np.insert(squares.reshape(-1, 3, 2).astype(float), 2, height, 2)


def supports(triangles: np.ndarray, filled: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each face (F,): where the surface under it faces, its place along that axis, and if it is a pool's.

    A thing is a shell with all that shares a cell with it, as the planes of a torch do.
    """
    shells, middles, pools = find_shells(triangles), triangles.mean(1), _pools(triangles, filled)
    spans = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    middles -= 0.001 * unit(spans)
    dry = np.flatnonzero(~np.isin(shells, shells[pools]))
    firsts, cells = row_numbers(np.floor(middles[dry]))
    things = linked(shells.max() + 1, shells[dry], shells[dry[firsts[cells]]])[shells]
    low, high = bounds_by(things, *boxes_of(triangles))
    bottoms, heights = np.hstack([low, -high]), np.tile(high - low, 2)  # (T, 6) along each of SIDES
    planes, costs = np.ceil(bottoms - _TOUCHING), np.full(bottoms.shape, np.inf)
    for up, side in enumerate(SIDES):
        under = np.where(side == 0, middles, planes[things, up, None] * side)
        rests = _holds(filled, under - side / 2) & ~_holds(filled, under + side / 2)
        is_held = np.bincount(things, rests) >= 0.5 * np.bincount(things)
        # A ladder touches the floor too, but is thinnest against its wall.
        costs[:, up] = np.where(
            is_held & (heights[:, up] < _TALLEST[up]), heights[:, up] - (up == _UP) / 2, np.inf
        )
    costs[things[pools]] = np.inf
    rows, ups = np.arange(len(costs)), costs.argmin(1)
    levels = planes[rows, ups] + np.where(heights[rows, ups] < 4 * _CLEARANCE, -_CLEARANCE, _CLEARANCE)
    return np.where(np.isinf(costs.min(1)), FREE, ups)[things], (levels * SIDES[ups].sum(1))[things], pools


def _shortened(triangles: np.ndarray, ups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`triangles` (F, 3, 3), halved until they can follow what they rest on, and each one's row."""
    across = (SIDES[ups] == 0) & (ups != FREE)[:, None]
    rows, done = np.arange(len(triangles)), []
    while len(rows):
        lengths = np.linalg.norm((np.roll(triangles, -1, 1) - triangles) * across[rows, None], axis=2)
        long = lengths.max(1) > _LONGEST_EDGE
        done.append((triangles[~long], rows[~long]))
        order = (lengths[long].argmax(1)[:, None] + np.arange(3)) % 3
        a, b, c = triangles[np.flatnonzero(long)[:, None], order].swapaxes(0, 1)
        triangles = np.concatenate([np.stack([a, (a + b) / 2, c], 1), np.stack([(a + b) / 2, b, c], 1)])
        rows = np.tile(rows[long], 2)
    return np.concatenate([each for each, _ in done]), np.concatenate([each for _, each in done])
