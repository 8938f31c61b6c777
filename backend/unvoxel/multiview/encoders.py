"""The encoder of Soltani et al. (2017), and the two multi-level ones of Mahad et al. (2023)."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import adaptive_avg_pool2d, interpolate, pad

from unvoxel.core.errors import UnvoxelError

ENCODERS = ("baseline", "pyramid", "branches")
LEVELS = ("C2", "C3", "C4", "P2", "P3", "P4")
SMALLEST = 4  # The side of the last map.
_WIDTHS = (4, 6, 8, 6, 1)  # Of the stem and the four blocks, in units of the model's width.
_FIRST_LOG_VARIANCE = -3  # Unit noise would drown the means at the start of training.
_BRANCH_KERNELS = ((2,), (3,), (3, 3))  # Low, mid and global.


class Encoder(nn.Module):
    """From (N, `views`, `size`, `size`) maps to the (N, `latent`) mean and log-variance of a Gaussian."""

    def __init__(
        self, views: int, size: int, width: int, latent: int, design: str, levels: list[str] | None = None
    ) -> None:
        super().__init__()
        self.levels = levels or ["P2", "P4"]
        if design not in ENCODERS or not set(self.levels) <= set(LEVELS):
            raise UnvoxelError(
                f"There is no encoder {design} with the levels {self.levels}. "
                f"Choose one of {', '.join(ENCODERS)}, and levels from {', '.join(LEVELS)}."
            )
        widths, sides = [share * width for share in _WIDTHS], _sides(size)
        self.stem = nn.Sequential(_Resizing(views, widths[0], 4, sides[0], False), *normed(widths[0]))
        self.branches = nn.ModuleList(
            nn.ModuleList(
                _Block(inputs, outputs, kernels, side)
                for (inputs, outputs), side in zip(pairwise(widths), sides[1:], strict=True)
            )
            for kernels in (_BRANCH_KERNELS if design == "branches" else [(4, 3)])
        )
        self.pyramid = _Pyramid(widths, self.levels) if design == "pyramid" else None
        channels = width * (len(self.levels) if self.pyramid else len(self.branches))
        self.norm = nn.BatchNorm2d(channels)
        self.mean, self.log_variance = (
            nn.Sequential(
                nn.Linear(channels * SMALLEST**2, 8 * width), nn.ReLU(), nn.Linear(8 * width, latent)
            )
            for _ in range(2)
        )

    def forward(self, maps: Tensor) -> tuple[Tensor, Tensor]:
        stem = self.stem(maps.contiguous(memory_format=torch.channels_last))
        ends: list[Tensor] = []
        for branch in self.branches.children():
            stages = [stem]
            for block in branch.children():
                stages.append(block(stages[-1]))
            ends += self.pyramid(stages) if self.pyramid else stages[-1:]
        features = self.norm(torch.cat(ends, 1)).flatten(1)
        return self.mean(features).float(), self.log_variance(features).float() + _FIRST_LOG_VARIANCE


def divergence(mean: Tensor, log_variance: Tensor) -> Tensor:
    """(N,) the KL of (N, latent) Gaussians from the unit one."""
    return (mean**2 + log_variance.exp() - 1 - log_variance).sum(1) / 2


def normed(channels: int) -> list[nn.Module]:
    return [nn.BatchNorm2d(channels), nn.ReLU()]


def factored(inputs: int, outputs: int, kernel: int) -> nn.Module:
    """A convolution that keeps the map's size, as two of one dimension."""
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, (kernel, 1), padding=(kernel // 2, 0), bias=False),
        nn.Conv2d(outputs, outputs, (1, kernel), padding=(0, kernel // 2)),
    )


def _sides(size: int) -> list[int]:
    """Of the five stages: the paper's at 224 pixels, else halves, with C2 always finer than C4."""
    if size == 224:
        return [110, 53, 25, 11, SMALLEST]
    return [size // 2, size // 4, max(size // 8, 2 * SMALLEST), max(size // 16, SMALLEST), SMALLEST]


class _Resizing(nn.Module):
    """A convolution of dilation 2, with the stride and the padding that make its output `side` long."""

    def __init__(self, inputs: int, outputs: int, kernel: int, side: int, in_two: bool = True) -> None:
        super().__init__()
        shapes = [(kernel, 1), (1, kernel)] if in_two else [(kernel, kernel)]
        self.weights = nn.ParameterList(
            nn.Conv2d(outputs if index else inputs, outputs, shape).weight
            for index, shape in enumerate(shapes)
        )
        self.side, self.extent = side, 2 * kernel - 1

    def forward(self, maps: Tensor) -> Tensor:
        stride = maps.shape[-1] // self.side
        padding = (self.side - 1) * stride + self.extent - maps.shape[-1]
        maps = pad(maps, [(padding + 1) // 2, padding // 2] * 2)
        for weight in self.weights:
            strides = [stride if length > 1 else 1 for length in weight.shape[2:]]
            maps = torch.conv2d(maps, weight, stride=strides, dilation=2)
        return maps


class _Block(nn.Module):
    """Pre-activation and residual. The first of `kernels` resizes."""

    def __init__(self, inputs: int, outputs: int, kernels: tuple[int, ...], side: int) -> None:
        super().__init__()
        self.entry = nn.Sequential(*normed(inputs))
        self.path = nn.Sequential(_Resizing(inputs, outputs, kernels[0], side))
        for kernel in kernels[1:]:
            self.path.extend([*normed(outputs), factored(outputs, outputs, kernel)])
        self.shortcut = _Resizing(inputs, outputs, 4, side)

    def forward(self, maps: Tensor) -> Tensor:
        maps = self.entry(maps)
        return self.path(maps) + self.shortcut(maps)


class _Pyramid(nn.Module):
    """Passes the last stage's meaning up to finer ones, and brings the chosen levels to the last's size."""

    def __init__(self, widths: list[int], levels: list[str]) -> None:
        super().__init__()
        width, self.levels = widths[4], levels
        self.merged = range(3, min([int(level[1]) for level in levels if level[0] == "P"], default=4) - 1, -1)
        needed = {*self.merged, *(int(level[1]) for level in levels)} - {4}
        self.laterals = nn.ModuleDict({str(at): nn.Conv2d(widths[at], width, 1) for at in sorted(needed)})
        self.merges = nn.ModuleList(nn.Conv2d(2 * width, width, 3, padding=1) for _ in self.merged)

    def forward(self, stages: list[Tensor]) -> list[Tensor]:
        maps = {f"C{at}": lateral(stages[int(at)]) for at, lateral in self.laterals.items()}
        maps["C4"] = maps["P4"] = stages[4]
        for at, merge in zip(self.merged, self.merges, strict=True):
            above = interpolate(maps[f"P{at + 1}"], stages[at].shape[2:])
            maps[f"P{at}"] = merge(torch.cat([above, maps[f"C{at}"]], 1))
        return [_reduced(maps[level]) for level in self.levels]


def _reduced(maps: Tensor) -> Tensor:
    """To the smallest side. Apple's GPUs pool only by whole factors."""
    return adaptive_avg_pool2d(interpolate(maps, -(-maps.shape[-1] // SMALLEST) * SMALLEST), SMALLEST)
