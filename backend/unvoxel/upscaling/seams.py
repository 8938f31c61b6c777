"""Parts that carry on into each other, as a kit's tiles and a terrain's chunks do, meet without a groove.

Their ends are cut flat. Chunks are cut from one field, so that a slope runs on across the cut. A model that
is used again must suit every place, so its ends are only carried straight on.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import torch

from unvoxel.blocks.grid import Blocks
from unvoxel.blocks.merging import contacts, linked_sets, merged
from unvoxel.blocks.model import Model
from unvoxel.core.grids import CORNERS, spread_out, widened
from unvoxel.core.limits import MAX_CELLS, MAX_SIDE
from unvoxel.core.mesh import Surface, unit
from unvoxel.core.parts import Part, moving, world_transforms
from unvoxel.core.transforms import affine, transformed
from unvoxel.field.bounded import Field
from unvoxel.field.bricks import FIRST_BRICK, Bricks, Layout
from unvoxel.field.lattice import MARGIN, Lattice, cell_cases
from unvoxel.field.lookup import FieldLookup
from unvoxel.field.surroundings import Surroundings

_MATCH = 0.4  # Of the larger end. A part that covers less stands on the other, and is not its sequel.
_CARRIED = 4  # Blocks, by which an end is carried on.


@dataclass(frozen=True)
class Chunk:
    blocks: Blocks
    world: np.ndarray  # (4, 4) from its blocks
    ends: np.ndarray  # (2, 3) bool, its low and high sides that are cut flat
    carried: np.ndarray  # (2, 3) bool, those beyond which no chunk of its own field lies


@dataclass(frozen=True)
class CutSurroundings(Surroundings):
    ends: np.ndarray = field(default_factory=lambda: np.zeros((2, 3), bool))

    @property
    def box(self) -> np.ndarray:
        sides = np.stack([np.full(3, MARGIN), np.subtract(self.lattice.labels.shape, MARGIN)])
        return np.where(self.ends, sides, super().box)


@dataclass(frozen=True)
class CutLattice(Lattice):
    # (X, Y, Z) bool: its blocks, and those past its cuts that they touch
    joined: np.ndarray = field(default_factory=lambda: np.zeros((0, 0, 0), bool))

    @cached_property
    def mixed_cells(self) -> np.ndarray:
        return Lattice(self.joined, self.fit).cells_between(self.filled)


class CutField(Field):
    """Marching draws the last samples before a cut up to it. These have the cut's own values."""

    def sample(self, batch: slice, positions: tuple[float, ...]) -> np.ndarray:
        middle = len(positions) // 2
        values = super().sample(batch, (*positions[:middle], 0.5, *positions[middle:]))
        for side, axis in np.argwhere(np.isfinite(self.box)):
            layers, on_cut = np.moveaxis(values, axis + 1, 1), self.cells[batch, axis] == self.box[side, axis]
            layers[on_cut, middle + (-1 if side else 1)] = layers[on_cut, middle]
        kept = np.delete(np.arange(len(positions) + 1), middle)
        return np.ascontiguousarray(values[(slice(None), *np.ix_(kept, kept, kept))])


def chunk_sets(parts: Sequence[Part[Model]]) -> list[list[Chunk]]:
    """The main grids that have a sequel, in sets that share a field. Limbs and moving parts have none."""
    if len(parts) < 2:
        return []
    seen = [
        (grid, world @ grid.transform)
        for part, world, moves in zip(parts, world_transforms(parts), moving(parts), strict=True)
        if part.model and not moves and not part.model.limbs
        for grid in part.model.grids[:1]
        if grid.fit == "keep"
    ]
    uses = Counter(id(grid) for grid, _ in seen)
    ends: dict[int, np.ndarray] = defaultdict(lambda: np.zeros((2, 3), bool))
    carried: dict[int, np.ndarray] = defaultdict(lambda: np.zeros((2, 3), bool))
    links = []
    for contact in contacts([replace(grid, transform=world) for grid, world in seen]):
        (one, here), (other, there) = (seen[index] for index in contact.grids)
        is_chunk = uses[id(one)] == uses[id(other)] == 1 and np.linalg.solve(here, there).trace() > 3.5
        # Two boxes have no slope to share. As limbs, they would keep the fillet between them when they part.
        is_chunk = is_chunk and not (one.labels.all() and other.labels.all())
        if contact.match >= _MATCH:
            links += [contact.grids] * bool(is_chunk)
            for grid, side in zip((one, other), contact.sides, strict=True):
                ends[id(grid)][side] = True
                carried[id(grid)][side] |= not is_chunk
    sets = []
    for linked in linked_sets(len(seen), links):
        members = [seen[index] for index in linked if id(seen[index][0]) in ends]
        chunks = [Chunk(grid, world, ends.pop(id(grid)), carried[id(grid)]) for grid, world in members]
        sets += [chunks] if _fit_one_grid(chunks) else [[replace(each, carried=each.ends)] for each in chunks]
    return sets


def tile_axes(parts: Sequence[Part[Model]], axes: str) -> dict[int, str | None]:
    """By each grid's id, the `axes` along which it is a tile, and not a thing in the midst of one."""
    seen = [
        (grid, world @ grid.transform)
        for part, world in zip(parts, world_transforms(parts), strict=True)
        for grid in (part.model.grids if part.model else ())
    ]
    corners = np.array([transformed(CORNERS * grid.labels.shape, world) for grid, world in seen])  # (N, 8, 3)
    found: dict[int, str | None] = {}
    for key, (grid, world) in {id(grid): (grid, world) for grid, world in seen}.items():
        boxes = transformed(corners.reshape(-1, 3), np.linalg.inv(world)).reshape(corners.shape)
        lows, highs, shape = boxes.min(1), boxes.max(1), np.array(grid.labels.shape)
        touching = ((lows < shape + 0.1) & (highs > -0.1)).all(1)
        is_within = ((lows < -0.5) & (highs > shape + 0.5))[touching].any(0)
        found[key] = "".join(axis for axis in axes if not is_within["xyz".index(axis)]) or None
    return found


def with_sequels(chunks: Sequence[Chunk]) -> Blocks:
    """All in one grid, in the world, with their ends carried on."""
    longer = []
    for chunk in chunks:
        blocks, widths = chunk.blocks, _CARRIED * chunk.carried.T
        styles = blocks.styles | ({} if blocks.locked is None else {"blocks": blocks.locked})
        place = chunk.world @ affine(np.eye(3), -widths[:, 0])
        styles = {style: np.pad(marked, widths, "edge") for style, marked in styles.items()}
        longer.append(Blocks(np.pad(blocks.labels, widths, "edge"), blocks.palette, place, styles=styles))
    return merged([*longer, *(replace(each.blocks, transform=each.world) for each in chunks if chunks[1:])])


def corner_in(whole: Blocks, chunk: Chunk) -> np.ndarray:
    """(3,) where the chunk's grid begins in that of `with_sequels`."""
    return np.rint(np.linalg.solve(whole.transform, chunk.world)[:3, 3]).astype(np.int64)


def with_hollows_of(whole: Blocks, filled_up: Blocks, chunk: Chunk) -> Blocks:
    """The chunk's blocks, and its share of the hollows that only the whole seals."""
    corner, own = corner_in(whole, chunk), chunk.blocks
    box = tuple(map(slice, corner, corner + own.labels.shape))
    hollow = (filled_up.labels[box] > 0) & (whole.labels[box] == 0)
    return (
        replace(own, labels=spread_out(own.labels, own.filled) * (own.filled | hollow))
        if hollow.any()
        else own
    )


def cut_from(whole: FieldLookup, own: CutSurroundings, corner: np.ndarray, softness: float) -> Field:
    """The field within a chunk, whose grid begins at `corner` (3,) of the whole's."""
    shift, filled = corner + own.origin - MARGIN, own.lattice.filled
    touching = np.argwhere(widened(filled) & ~filled)
    past = touching[
        (((touching < own.box[0]) & own.ends[0]) | ((touching >= own.box[1]) & own.ends[1])).any(1)
    ]
    joined = filled.copy()
    joined[tuple(past.T)] = whole.is_filled(past + shift)
    lattice = CutLattice(own.lattice.labels, own.lattice.fit, joined=joined)
    layout = Layout(lattice)
    values = whole.values[np.append(np.arange(FIRST_BRICK), whole.bricks(layout.blocks + shift))]
    cut = CutField.bounded(replace(own, lattice=lattice), Bricks(layout, torch.from_numpy(values)), softness)
    # Both sides of a cut must hold the same centres in and out.
    inside = cell_cases(joined, cut.cells)
    return replace(cut, cases=np.column_stack([cut.cases[:, :3], inside, ~inside]))


def with_slopes(surface: Surface, whole: FieldLookup, chunk: Chunk, corner: np.ndarray) -> Surface:
    """A tile's rims shade as if level across the cut. A chunk's take the slope that the whole has there."""
    assert surface.normals is not None
    normals = surface.normals.copy()
    for side, axis in np.argwhere(chunk.ends & ~chunk.carried):
        on_cut = (abs(surface.vertices[:, axis] - side * chunk.blocks.labels.shape[axis]) < 0.01)[
            surface.faces
        ]
        rim = on_cut & ~on_cut.all(1, keepdims=True)
        own, slopes = normals[rim], whole.outward(surface.vertices[surface.faces[rim]] + corner)
        across, lengths = (
            slopes[:, axis],
            [np.linalg.norm(np.delete(each, axis, 1), axis=1) for each in (own, slopes)],
        )
        own[:, axis] = across * lengths[0] / np.maximum(lengths[1], 1e-6)
        normals[rim] = unit(own)
    levels = tuple(with_slopes(level, whole, chunk, corner) for level in surface.lods)
    return replace(surface, normals=normals, lods=levels)


def _fit_one_grid(chunks: Sequence[Chunk]) -> bool:
    if not chunks:
        return False
    lows = np.array([np.linalg.solve(chunks[0].world, each.world)[:3, 3] for each in chunks])
    shape = (lows + [each.blocks.labels.shape for each in chunks]).max(0) - lows.min(0) + 2 * _CARRIED
    return shape.max() <= MAX_SIDE and math.prod(shape) <= MAX_CELLS
