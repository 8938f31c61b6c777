"""A sparse U-Net on the mixed cells, which tells each of them about the whole object."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import pad, rms_norm, silu

from unvoxel.core.progress import Progress, unwatched
from unvoxel.field.on_device import device_batches, upload
from unvoxel.upscaling.cells import FEATURES, UNIT, Level
from unvoxel.upscaling.linear import Linear

_CHILD = 64  # Channels that pass between a cell and its parent.


class Trunk(nn.Module):
    """From (N, FEATURES) int8 and the cells' levels to (N, width)."""

    def __init__(self, width: int, narrow: int, hidden: int, blocks: Sequence[int]) -> None:
        super().__init__()
        self.blocks, self.stem = blocks, Linear(FEATURES, width)
        self.inward, self.outward = (
            nn.ModuleList(nn.ModuleList(_Block(width, narrow, hidden) for _ in range(n)) for n in blocks)
            for _ in range(2)
        )
        self.down = nn.ModuleList(_Down(width) for _ in blocks[1:])
        self.up = nn.ModuleList(_Up(width) for _ in blocks[1:])

    def forward(self, features: Tensor, levels: list[Level], progress: Progress = unwatched) -> Tensor:
        dtype, device = self.stem.weight.dtype, features.device
        neighbours = [upload(level.neighbours, device) for level in levels]
        work = sum(2 * count * len(rows) for count, rows in zip(self.blocks, neighbours, strict=True))
        done, skipped = 0, []

        def through(blocks: nn.Module, x: Tensor, depth: int) -> Tensor:
            nonlocal done
            for block in blocks.children():
                progress("Reading the shape", done / work)
                x, done = block(x, neighbours[depth]), done + len(x)
            return x

        x = _by_runs(lambda rows: self.stem(rows.to(dtype) / UNIT), pad(features, (0, 0, 1, 0)))
        for depth, down in enumerate(self.down):
            skipped.append(through(self.inward[depth], x, depth))
            x = down(skipped[-1], upload(levels[depth].children, device))
        x = through(self.outward[-1], through(self.inward[-1], x, -1), -1)
        for depth in reversed(range(len(self.up))):
            x = self.up[depth](skipped.pop(), x, upload(levels[depth].slots, device))
            x = through(self.outward[depth], x, depth)
        return _by_runs(_normal, x, reuse=True)[1:]


class _Block(nn.Module):
    """A residual step in which each cell hears a few channels of its 27 neighbours."""

    def __init__(self, width: int, narrow: int, hidden: int) -> None:
        super().__init__()
        self.squeeze, self.own = Linear(width, narrow, bias=False), Linear(width, hidden)
        self.around = Linear(27 * narrow, hidden, bias=False)
        self.out = Linear(hidden, width, bias=False)
        nn.init.zeros_(self.out.weight)

    def forward(self, x: Tensor, neighbours: Tensor) -> Tensor:
        normal = _by_runs(_normal, x)
        told = _silenced(_by_runs(self.squeeze, normal))

        def step(rows: Tensor, own: Tensor, around: Tensor) -> Tensor:
            return rows + self.out(silu(self.own(own) + self.around(_Neighbours.apply(told, around))))

        return _by_runs(step, x, normal, neighbours, reuse=True)


class _Down(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.child, self.parent = Linear(width, _CHILD), Linear(8 * _CHILD, width)

    def forward(self, x: Tensor, children: Tensor) -> Tensor:
        told = _silenced(_by_runs(lambda rows: self.child(_normal(rows)), x))
        return _by_runs(lambda rows: self.parent(silu(_side_by_side(told, rows))), children)


class _Up(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.parent, self.child = Linear(width, 8 * _CHILD), Linear(_CHILD, width)

    def forward(self, x: Tensor, coarse: Tensor, slots: Tensor) -> Tensor:
        told = _by_runs(lambda rows: self.parent(_normal(rows)), coarse).view(-1, _CHILD)
        return _by_runs(
            lambda rows, own: rows + self.child(silu(told.index_select(0, own))), x, slots, reuse=True
        )


class _Neighbours(torch.autograd.Function):
    """Being neighbours is mutual, so the gradient is gathered too, which is far quicker than scattering."""

    @staticmethod
    def forward(context: Any, rows: Tensor, neighbours: Tensor) -> Tensor:
        context.neighbours = neighbours
        return _side_by_side(rows, neighbours)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:  # type: ignore[override]
        mutual = context.neighbours.flip(1) * 27 + torch.arange(27, device=gradient.device)
        parts = _side_by_side(_silenced(gradient.contiguous()).view(mutual.numel(), -1), mutual)
        return parts.view(*mutual.shape, -1).sum(1, dtype=gradient.dtype), None


def _by_runs(step: Callable[..., Tensor], *tables: Tensor, reuse: bool = False) -> Tensor:
    """A step on the rows of some tables, a run at a time to bound memory. It may `reuse` the first table."""
    if torch.is_grad_enabled():
        return step(*tables)
    result = tables[0] if reuse else None
    for run in device_batches(len(tables[0]), tables[0].device):
        part = step(*(table[run] for table in tables))
        result = part.new_empty(len(tables[0]), part.shape[1]) if result is None else result
        result[run] = part
    assert result is not None
    return result


def _side_by_side(table: Tensor, rows: Tensor) -> Tensor:
    """(N, K * C): the (N, K) rows of an (R, C) table."""
    return table.index_select(0, rows.flatten()).view(len(rows), -1)


def _silenced(table: Tensor) -> Tensor:
    """Absent cells say nothing."""
    table[0].zero_()
    return table


def _normal(x: Tensor) -> Tensor:
    return rms_norm(x, x.shape[1:], eps=1e-4).to(x.dtype)
