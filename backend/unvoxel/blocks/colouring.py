"""Gives filled cells the colours of the mesh they came from."""

from itertools import permutations

import numpy as np

from unvoxel.blocks.appearance import colours_at, materials_at
from unvoxel.blocks.crossings import Crossings, find_crossings
from unvoxel.blocks.flood import SHUT, spread
from unvoxel.blocks.grid import Blocks
from unvoxel.blocks.source import SourceMesh
from unvoxel.core.colour import perceived
from unvoxel.core.grids import AROUND, exposed, flat_strides
from unvoxel.core.kernels import kernel
from unvoxel.core.limits import MAX_COLOURS
from unvoxel.core.palette import GREY_PALETTE, Palette, label_colours
from unvoxel.core.vectors import row, squared, sub

# A block has one main colour. Where its sides disagree, the front counts most and the underside least.
_SIDE_WEIGHTS = np.array([[1.02, 1.02], [1.1, 1.01], [0.4, 1.04]])  # By axis, then low or high side.
_FEWEST_ALIKE = 8  # Blocks that must agree, before a hidden side is taken to be like theirs.

_VOXELISED_COLOURS = 32
_SAMPLES_ALONG_MODEL = 192
_HIDDEN_WEIGHT = 0.05
_REACH = 2  # Blocks. A surface further from a block has no say in its colour.
# A block takes its neighbours' colour if that is no further than this from its own, in Oklab.
_NOISE = 0.07


def colour_sides(
    mesh: SourceMesh, filled: np.ndarray, hollow: np.ndarray, crossings: Crossings, colours: np.ndarray
) -> Blocks:
    """The blocks, each exposed side in its own colour. `colours` (N, 3) are those of the crossings."""
    before, after = crossings.sides(filled.shape)
    high_side = filled.reshape(-1)[before]
    bare = np.flatnonzero(high_side != filled.reshape(-1)[after])
    cells = np.where(high_side, before, after)
    # Of several faces on one side, the outermost is seen; at equal depth, one that faces out.
    outward = np.where(high_side, 1, -1)[bare]
    height = outward * (crossings.depths[bare] + 1e-3 * crossings.facing[bare])
    seen = bare[_best(after[bare] * 3 + crossings.axes[bare], height)]

    labels, palette = _label(mesh, crossings[seen], colours[seen], MAX_COLOURS)
    weights = _SIDE_WEIGHTS[crossings.axes[seen], high_side[seen].astype(int)]
    weights[hollow.take(before[seen]) | hollow.take(after[seen])] *= _HIDDEN_WEIGHT
    behind = np.where(filled.reshape(-1)[before] & (crossings.facing > 0), before, after)
    behind[bare] = cells[bare]
    locked = _locks(mesh, filled, behind, crossings.faces)
    grid = _filled_out(filled, *_vote(cells[seen], labels, weights))
    facing = crossings.axes[seen] + 3 * ~high_side[seen]
    return Blocks(grid, palette, locked=locked, sides=_own_sides(grid, cells[seen], facing, labels))


def _own_sides(
    grid: np.ndarray, cells: np.ndarray, facing: np.ndarray, labels: np.ndarray
) -> np.ndarray | None:
    """As `Blocks.sides`, from the flat `cells` (N,), rows of SIDES and labels of the sides that are seen.

    Smoothing turns hidden sides into view. They get what the same side shows on blocks that look alike.
    """
    if (grid.take(cells) == labels).all():
        return None
    cells, rows = np.unique(cells, return_inverse=True)
    seen = np.zeros((6, len(cells)), np.int64)
    seen[facing, rows] = labels
    known = seen.copy()
    for side, other in permutations(range(6), 2):
        both = (seen[side] > 0) & (seen[other] > 0)
        clues, usual = _vote(seen[other, both], seen[side, both], np.ones(np.count_nonzero(both)))
        guesses = np.zeros(labels.max() + 1, np.int64)
        guesses[clues] = usual
        right = guesses[seen[other, both]] == seen[side, both]
        hits, tries = (np.bincount(seen[other, both], each, len(guesses)) for each in (right, None))
        guesses *= (hits >= _FEWEST_ALIKE) & (hits >= 0.8 * tries)
        known[side] = np.where(known[side] > 0, known[side], guesses[seen[other]])
    facing, rows = np.nonzero((known > 0) & (known != grid.take(cells)))
    return np.column_stack([*np.unravel_index(cells[rows], grid.shape), facing, known[facing, rows]])


def colour_regions(mesh: SourceMesh, vertices: np.ndarray, filled: np.ndarray) -> Blocks:
    """Colour blocks as the surface near them, in few colours. `vertices` (V, 3) are in cells."""
    fineness = int(np.clip(_SAMPLES_ALONG_MODEL // max(filled.shape), 1, 5))
    crossings = find_crossings(vertices * fineness, mesh.faces)
    colours, opaque = colours_at(mesh, crossings)
    crossings, colours = crossings[opaque], colours[opaque]
    if len(colours) == 0:
        return Blocks(filled.astype(np.uint16), GREY_PALETTE)

    # A surface that no axis can see, such as a lining under a coat, has little say.
    weights = np.where(_outermost(crossings), 1, _HIDDEN_WEIGHT)

    nearest = np.empty(len(colours), np.int64)
    _nearest_cells(exposed(filled), crossings.points / fineness, nearest)
    near = nearest >= 0
    cells, faces = nearest[near], crossings.faces[near]
    labels, palette = _label(mesh, crossings[near], colours[near], _VOXELISED_COLOURS)
    coloured, chosen = _vote(cells, labels, weights[near])
    if len(coloured):
        chosen = _calmed(coloured, chosen, palette, filled.shape)
    return Blocks(_filled_out(filled, coloured, chosen), palette, locked=_locks(mesh, filled, cells, faces))


def _outermost(crossings: Crossings) -> np.ndarray:
    """(N,) bool, the first and the last crossing of each line."""
    side, (x, y, z) = int(crossings.cells.max()) + 1, crossings.cells.T
    axes = crossings.axes.astype(np.int64)
    lines = (axes * side + np.where(axes == 0, z, x)) * side + np.where(axes == 1, z, y)
    outermost = np.zeros(len(lines), bool)
    outermost[_best(lines, crossings.depths)] = outermost[_best(lines, -crossings.depths)] = True
    return outermost


@kernel
def _nearest_cells(marked: np.ndarray, points: np.ndarray, nearest: np.ndarray) -> None:
    """Fill `nearest` with the flat index of the marked cell nearest each point, or -1 if none is in reach."""
    for index in range(len(points)):
        point, least = row(points, index), float(_REACH**2)
        x, y, z = int(point[0]), int(point[1]), int(point[2])
        reach = 0 if marked[x, y, z] else _REACH
        nearest[index] = -1
        for i in range(max(x - reach, 0), min(x + reach + 1, marked.shape[0])):
            for j in range(max(y - reach, 0), min(y + reach + 1, marked.shape[1])):
                for k in range(max(z - reach, 0), min(z + reach + 1, marked.shape[2])):
                    distance = squared(sub((i + 0.5, j + 0.5, k + 0.5), point))
                    if marked[i, j, k] and distance < least:
                        nearest[index], least = (i * marked.shape[1] + j) * marked.shape[2] + k, distance


def _label(
    mesh: SourceMesh, crossings: Crossings, colours: np.ndarray, most: int
) -> tuple[np.ndarray, Palette]:
    if len(colours) == 0:
        return np.zeros(0, np.uint16), GREY_PALETTE
    return label_colours(colours, *materials_at(mesh, crossings, colours), most)


def _best(groups: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The index of the highest score in each group, in the groups' order."""
    distinct, groups = np.unique(groups, return_inverse=True)
    highest, first = np.full(len(distinct), -np.inf, scores.dtype), np.full(len(distinct), len(groups))
    np.maximum.at(highest, groups, scores)
    winners = np.flatnonzero(scores == highest[groups])
    np.minimum.at(first, groups[winners], winners)
    return first


def _vote(cells: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct cells in order, and for each the label with the most weight."""
    pairs, pair = np.unique(cells << 16 | labels, return_inverse=True)
    winners = pairs[_best(pairs >> 16, np.bincount(pair, weights, len(pairs)))]
    return winners >> 16, (winners & 0xFFFF).astype(np.uint16)


def _calmed(cells: np.ndarray, labels: np.ndarray, palette: Palette, shape: tuple[int, ...]) -> np.ndarray:
    """Labels (N,) without the speckle of a noisy texture. A spot of a clearly different colour stays."""
    look = perceived(palette.colours)
    alike = np.linalg.norm(look[:, None] - look, axis=2) <= _NOISE  # (P, P)
    kinds = [palette.materials.get(label) for label in range(len(look))]
    alike &= np.array([[first == second for second in kinds] for first in kinds])
    alike[:, 0] = False
    allowed, rows = alike[labels], np.arange(len(cells))
    offsets = AROUND @ flat_strides(shape)
    grid = np.zeros(np.prod(shape), np.uint8)
    for _ in range(3):
        grid[cells] = labels
        counts = np.zeros(allowed.shape, np.uint8)
        counts[rows, labels] = 1  # A tie changes nothing.
        for offset in offsets:
            counts[rows, grid[cells + offset]] += 1
        labels = ((counts + 1) * allowed).argmax(1).astype(np.uint16)
    return labels


def _filled_out(filled: np.ndarray, cells: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """(X, Y, Z) uint16, in which blocks that show no colour take the nearest one's."""
    grid = np.zeros(filled.shape, np.uint16)
    grid.reshape(-1)[cells] = labels
    spread(grid, ~filled * SHUT)
    return np.maximum(grid, filled, out=grid)


def _locks(mesh: SourceMesh, filled: np.ndarray, cells: np.ndarray, faces: np.ndarray) -> np.ndarray | None:
    if mesh.locked is None or not mesh.locked.any():
        return None
    locked = np.zeros(filled.shape, bool)
    locked.reshape(-1)[cells[mesh.locked[faces]]] = True
    return locked & filled
