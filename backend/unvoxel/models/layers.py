"""Layers on (N, H, W, C) maps. Every weight is a matrix or a vector, as the Muon optimiser needs."""

from torch import Tensor, nn
from torch.nn.functional import conv2d, gelu, interpolate

_HEAD_WIDTH = 48


class Convolution(nn.Linear):
    """3 by 3, keeping the map's size."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(9 * inputs, outputs)

    def forward(self, maps: Tensor) -> Tensor:
        kernel = self.weight.view(len(self.weight), 3, 3, -1).permute(0, 3, 1, 2)
        return conv2d(maps.permute(0, 3, 1, 2), kernel, self.bias, padding=1).permute(0, 2, 3, 1)


class LocalBlock(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.first, self.second = Convolution(width, width), Convolution(width, width)

    def forward(self, maps: Tensor) -> Tensor:
        return maps + self.second(gelu(self.first(self.norm(maps))))


class GlobalBlock(nn.Module):
    """A transformer layer on (N, T, C) tokens."""

    def __init__(self, width: int) -> None:
        super().__init__()
        if width % _HEAD_WIDTH:
            raise ValueError(f"the global width must be a multiple of {_HEAD_WIDTH}")
        self.norm = nn.LayerNorm(width)
        self.split, self.join = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.mix = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 3 * width), nn.GELU(), nn.Linear(3 * width, width)
        )

    def forward(self, tokens: Tensor) -> Tensor:
        parts = self.split(self.norm(tokens)).unflatten(2, (3, -1, _HEAD_WIDTH))
        queries, keys, values = parts.permute(2, 0, 3, 1, 4)
        # Written out, as the fused kernel learns several times slower on a CPU with so few tokens.
        attention = (queries @ keys.mT * _HEAD_WIDTH**-0.5).softmax(3)
        tokens = tokens + self.join((attention @ values).transpose(1, 2).flatten(2))
        return tokens + self.mix(tokens)


def folded(maps: Tensor, size: int) -> Tensor:
    """Each square of `size` pixels as one pixel with all their channels."""
    return maps.unflatten(2, (-1, size)).unflatten(1, (-1, size)).transpose(2, 3).flatten(3)


def doubled(maps: Tensor) -> Tensor:
    return interpolate(maps.permute(0, 3, 1, 2), scale_factor=2, mode="bilinear").permute(0, 2, 3, 1)
