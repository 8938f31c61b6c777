"""Turning a whole lattice to one standard pose, so that a plain network respects the grid's symmetries.

Of a model's mirrored and turned copies the networks only ever see one, and its field is averaged over all
the turns that give that one. So a mirrored model gives the mirrored result, and a symmetric model a symmetric
result, from one evaluation.
"""

from dataclasses import dataclass, replace
from itertools import permutations, product

import numpy as np
import torch

from unvoxel.core.grids import SIDES, near
from unvoxel.field.bricks import FIRST_BRICK, Bricks, Layout
from unvoxel.field.lattice import Lattice
from unvoxel.field.on_device import device_batches, upload

_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Turn:
    """One of the grid's 48 symmetries: its axes are reordered, and then some are reversed."""

    order: tuple[int, ...]
    signs: tuple[int, ...]

    def grid(self, grid: np.ndarray) -> np.ndarray:
        """A grid whose first three axes are x, y and z, turned."""
        moved = grid.transpose(*self.order, *range(3, grid.ndim))
        return np.ascontiguousarray(moved[tuple(slice(None, None, sign) for sign in self.signs)])

    def offsets(self, offsets: np.ndarray) -> np.ndarray:
        """(..., 3) offsets from the middle of a grid, turned."""
        return offsets[..., list(self.order)] * self.signs

    def lattice(self, lattice: Lattice) -> Lattice:
        return replace(lattice, labels=self.grid(lattice.labels))


TURNS = [Turn(*each) for each in product(permutations(range(3)), product((1, -1), repeat=3))]
UPRIGHT = [turn for turn in TURNS if (turn.order[2], turn.signs[2]) == (2, 1)]


def standard_turns(layout: Layout, allowed: list[Turn]) -> list[Turn]:
    """The `allowed` turns that give the standard pose: one, unless the model is symmetric.

    It is the pose that leans furthest one way, which a small edit seldom changes. A hash settles ties.
    """
    lattice, blocks = layout.lattice, layout.blocks[layout.filled]
    offsets = _from_middle(blocks, lattice)
    lean = offsets.sum(0)
    leanings = np.array([turn.offsets(lean) @ (1, 2, -3) for turn in allowed])
    leading = [turn for turn, leaning in zip(allowed, leanings, strict=True) if leaning == leanings.max()]
    looks = _looks(lattice, blocks)
    hashes = [int(_hashed(turn.offsets(offsets), looks).sum()) for turn in leading]
    return [turn for turn, digest in zip(leading, hashes, strict=True) if digest == max(hashes)]


def turned_back(bricks: Bricks, layout: Layout, turns: list[Turn]) -> Bricks:
    """The bricks of a lattice that each of `turns` makes of the layout's, averaged over them."""
    f, device, offsets = bricks.factor, bricks.device, _from_middle(layout.blocks, layout.lattice)
    values = bricks.values.new_zeros(layout.count, f**3)
    for turn in turns:
        blocks = (turn.offsets(offsets) + bricks.layout.lattice.labels.shape - 1) // 2
        rows = upload(bricks.layout.bricks_near(blocks, np.zeros((1, 3), int))[:, 0], device)
        samples = upload(np.argsort(turn.grid(np.arange(f**3).reshape(f, f, f)), None), device)
        for run in device_batches(len(rows), device):
            part = bricks.values.flatten(1).index_select(0, rows[run])
            values[FIRST_BRICK:][run].add_(
                torch.gather(part, 1, samples.expand_as(part)), alpha=1 / len(turns)
            )
    return Bricks(layout, values.view(-1, f, f, f)).reset_far()


def _from_middle(blocks: np.ndarray, lattice: Lattice) -> np.ndarray:
    """(N, 3) in half blocks."""
    return 2 * blocks + 1 - lattice.labels.shape


def _looks(lattice: Lattice, blocks: np.ndarray) -> np.ndarray:
    """(N,) uint64 for (N, 3) blocks: equal for one style and one colour that shows, whatever their labels."""
    labels, looks = lattice.labels[tuple(blocks.T)], np.zeros(len(blocks), np.uint64)
    if lattice.colours is not None:
        shown = ~near(lattice.filled, blocks, SIDES).all(1, keepdims=True)
        looks = _hashed(lattice.colours[labels].astype(np.int64) * shown, looks)
    if lattice.styles is not None:
        looks = _hashed((255 * lattice.styles[labels]).astype(np.int64), looks)
    return looks


def _hashed(rows: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """(N,) uint64 from (N, K) int64 rows and (N,) uint64 seeds."""
    for column in rows.view(np.uint64).T:
        seeds = (seeds + column) * _SCRAMBLE
        seeds = (seeds ^ seeds >> 29) * _SCRAMBLE
        seeds ^= seeds >> 32
    return seeds
