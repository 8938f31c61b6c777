"""The small network that works on one window at a time."""

import numpy as np
import torch
from torch import nn

from unvoxel.upscaling.linear import Linear


class Perceptron(nn.Module):
    """A residual network from (N, F) int8 windows to (N, P) patches."""

    input_scales: torch.Tensor

    def __init__(self, input_scales: np.ndarray, outputs: int, width: int, blocks: int) -> None:
        super().__init__()
        self.register_buffer("input_scales", torch.tensor(input_scales, dtype=torch.float32))
        self.stem = Linear(len(input_scales), width)
        self.body = nn.ModuleList(
            nn.Sequential(nn.SiLU(), Linear(width, width), nn.SiLU(), Linear(width, width))
            for _ in range(blocks)
        )
        self.head = Linear(width, outputs)
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        features = self.stem(windows.to(self.input_scales.dtype) * self.input_scales)
        for block in self.body:
            features = features + block(features)
        return self.head(features).float()
