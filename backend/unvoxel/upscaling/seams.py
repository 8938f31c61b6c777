"""Parts that carry on into each other, as a kit's tiles and a terrain's chunks do, meet without a groove.

Their ends are cut flat. Chunks are cut from one field, so that a slope runs on across the cut. A model that
is used again must suit every place, so its ends are only carried straight on.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import torch

from unvoxel.blocks.grid import Blocks
from unvoxel.blocks.merging import contacts, linked_sets, merged
from unvoxel.blocks.model import Model
from unvoxel.core.grids import CORNERS, spread_out
from unvoxel.core.limits import MAX_CELLS, MAX_SIDE
from unvoxel.core.parts import Part, moving, world_transforms
from unvoxel.core.transforms import affine
from unvoxel.field.bounded import Field
from unvoxel.field.bricks import FIRST_BRICK, Bricks, Layout
from unvoxel.field.lattice import MARGIN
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
        sides = [[MARGIN] * 3, np.subtract(self.lattice.labels.shape, MARGIN)]
        return np.where(self.ends, sides, super().box)


def chunk_sets(parts: Sequence[Part[Model]]) -> list[list[Chunk]]:
    """The main grids that have a sequel, in sets that share a field. Limbs and moving parts have none."""
    if len(parts) < 2:
        return []
    seen = [
        (part.model.grids[0], world @ part.model.grids[0].transform)
        for part, world, moves in zip(parts, world_transforms(parts), moving(parts), strict=True)
        if part.model and not moves and not part.model.limbs and part.model.grids[0].fit == "keep"
    ]
    uses = Counter(id(grid) for grid, _ in seen)
    ends, carried = (defaultdict(lambda: np.zeros((2, 3), bool)) for _ in range(2))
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


def cut_from(whole: Field, own: CutSurroundings, corner: np.ndarray, softness: float) -> Field:
    """The field within a chunk, whose grid begins at `corner` (3,) of the whole's."""
    layout = Layout(own.lattice)
    rows = bricks_at(whole, layout.blocks + corner + own.origin - MARGIN)
    values = whole.values[np.append(np.arange(FIRST_BRICK), rows)]
    return Field.bounded(own, Bricks(layout, torch.from_numpy(values)), softness)


def bricks_at(field: Field, blocks: np.ndarray) -> np.ndarray:
    """(N,) the field's bricks at (N, 3) blocks of its grid."""
    index = field.lattice.filled.astype(np.int32)
    for number, corner in enumerate(CORNERS - 1):
        index[tuple((field.cells + corner).T)] = field.corners[:, number]
    return index.take(np.ravel_multi_index((blocks - field.origin + MARGIN).T, index.shape, "clip"))


def _fit_one_grid(chunks: Sequence[Chunk]) -> bool:
    if not chunks:
        return False
    lows = np.array([np.linalg.solve(chunks[0].world, each.world)[:3, 3] for each in chunks])
    shape = (lows + [each.blocks.labels.shape for each in chunks]).max(0) - lows.min(0) + 2 * _CARRIED
    return shape.max() <= MAX_SIDE and math.prod(shape) <= MAX_CELLS
