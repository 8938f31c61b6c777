"""The shipped network. It stays aligned with the drawings' pixels, and blends guide maps into ODMs.

It predicts smooth weights, not depths. So the detail of an ODM comes from the drawings, at any size.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, pixel_shuffle, softplus

from unvoxel.core.errors import UnvoxelError
from unvoxel.core.grids import cubic_spline
from unvoxel.drawings.turns import TURNS, turned, turned_back
from unvoxel.models.layers import GlobalBlock, LocalBlock, doubled, folded
from unvoxel.multiview.encoders import Encoder
from unvoxel.multiview.guides import GUIDES, guide_maps, hull_silhouettes, hull_thickness
from unvoxel.multiview.model import ViewsModel, seeded_noise

SIGHT = 64  # The side of the maps that the network sees and learns from.
_PATCH = 4
_PER_VIEW = GUIDES + 2  # A weight for each guide, a free term and the doubt.
_GAINS = (1, 1, 3, 3, 3, 3, 4)  # Bring the guides to about one size.


class Sketch(NamedTuple):
    """What follows from the drawings without learning."""

    silhouettes: Tensor  # (N, 3, S, S): those drawn, and the hull's for the others
    guides: Tensor  # (N, 3, 2, GUIDES, S, S)
    thickness: Tensor  # (N, 3, S, S) of the hull, as a share of the cube
    given: Tensor  # (N, 3) bool


class Outputs(NamedTuple):
    """In halves of the cube."""

    reaches: Tensor  # (N, 3, 2, S, S) how far the surface stands out from the middle towards each view
    doubts: Tensor  # (N, 3, 2, S, S) how much a view leaves standing, for the others to carve
    outlines: Tensor  # (N, 3, S, S) positive on the object


def sketch_of(drawn: Tensor) -> Sketch:
    """`drawn` is (N, 3, S, S) coverage, all 0 in a missing view."""
    silhouettes = [hull_silhouettes(views) for views in drawn.cpu().numpy()]
    thickness = [hull_thickness(views) / drawn.shape[-1] for views in silhouettes]
    parts = silhouettes, [guide_maps(views) for views in silhouettes], thickness
    maps = [torch.from_numpy(np.stack(part)).to(drawn.device) for part in parts]
    return Sketch(maps[0], maps[1], maps[2], drawn.flatten(2).amax(2) > 0)


class AlignedViews(ViewsModel):
    """A best guess, and a conditional variational autoencoder of how shapes differ from it."""

    architecture = "aligned"

    def __init__(
        self,
        size: int = 128,
        width: int = 64,
        inner_width: int = 144,
        layers: int = 4,
        latent: int = 4,
        encoder: str = "pyramid",
    ) -> None:
        super().__init__()
        if size not in (64, 128, 256):
            raise UnvoxelError(f"size cannot be {size!r}. Choose 64, 128 or 256.")
        self.config = {"size": size, "width": width, "inner_width": inner_width, "layers": layers}
        self.config |= {"latent": latent, "encoder": encoder}
        self.size, self.latent = size, latent
        self.guess = Guess(width, inner_width, layers)
        self.variation = Variation(width, latent, encoder)

    def predict(self, drawn: Tensor, seed: int) -> tuple[Tensor, Tensor]:
        """The mean over the eight turns, so that symmetric drawings give a symmetric shape."""
        poses = torch.stack([turned(drawn[:, None], turn)[:, 0] for turn in range(TURNS)])
        weights, features = self.guess(sketch_of(avg_pool2d(poses, self.size // SIGHT)))
        if seed:
            weights = weights + self.variation(features, seeded_noise(seed, self.latent).to(drawn.device))
        sketch = sketch_of(poses)
        reaches, doubts, outlines = blended(weights, sketch.guides)
        reach, outline = (
            torch.stack([turned_back(views, turn) for turn, views in enumerate(maps)]).mean(0)
            for maps in (reaches + doubts, outlines[:, :, None])
        )
        if seed and sketch.given[0].sum() == 2:
            reach, outline = _leaning(reach, outline, sketch.guides[0], sketch.given[0].tolist(), seed)
        return self.size / 2 * (1 - reach), self.size / 2 * outline[:, 0]


def _leaning(
    reach: Tensor, outline: Tensor, guides: Tensor, given: list[bool], seed: int
) -> tuple[Tensor, Tensor]:
    """Odd seeds round the cross-sections, and even ones square them.

    Two views leave mainly that open, and the learned variations hardly touch it.
    """
    hull, amount = guides[:, :, 0], 1 - 0.6 * ((abs(seed) - 1) // 2 * 0.618 % 1)
    if seed % 2 == 0:
        return reach.lerp(reach.maximum(hull), 0.7 * amount), outline + 0.15 * amount
    missing, rounded = given.index(False), reach.clone()
    for axis in {0, 1, 2} - {missing}:
        ellipses = guides[axis, :, 2 if missing > 3 - missing - axis else 3]
        rounded[axis] = reach[axis].minimum(hull[axis] - ellipses + 0.01)
    return reach.lerp(rounded, amount), outline


class Guess(nn.Module):
    """A U-Net over the three axes' views, which attend to each other at its narrowest."""

    def __init__(self, width: int, inner_width: int, layers: int) -> None:
        super().__init__()
        self.stem = nn.Linear(_PATCH**2 * (2 * GUIDES + 2), width, bias=False)
        self.places = nn.Linear(6, width)
        self.near = nn.Sequential(_EachView(LocalBlock(width)), _Crossing(width))
        self.down = nn.Sequential(nn.LayerNorm(4 * width), nn.Linear(4 * width, inner_width))
        self.inner_places = nn.Parameter(0.2 * torch.randn(3 * (SIGHT // _PATCH // 2) ** 2 * inner_width))
        self.attending = nn.ModuleList(GlobalBlock(inner_width) for _ in range(layers))
        self.crossing = nn.ModuleList(_Crossing(inner_width) for _ in range(layers // 2))
        self.up = nn.Sequential(nn.LayerNorm(inner_width), nn.Linear(inner_width, width))
        self.far = nn.Sequential(
            _EachView(LocalBlock(width)), _Crossing(width), _EachView(LocalBlock(width)), nn.LayerNorm(width)
        )
        self.head = _Head(width)

    def forward(self, sketch: Sketch) -> tuple[Tensor, Tensor]:
        """From a sketch of SIGHT pixels: weights for `blended`, and (N, 3, U, V, width) features."""
        maps = self.near(self._embedded(sketch))
        views = maps.shape[:2]
        inner = self.down(folded(maps.flatten(0, 1), 2)).unflatten(0, views)
        inner = inner + self.inner_places.view(inner.shape[1:]).to(inner.dtype)
        for index, block in enumerate(self.attending):
            inner = block(inner.flatten(1, 3)).view(inner.shape)
            if index % 2:
                inner = self.crossing[index // 2](inner)
        maps = self.far(maps + doubled(self.up(inner).flatten(0, 1)).unflatten(0, views))
        return self.head(maps), maps

    def _embedded(self, sketch: Sketch) -> Tensor:
        silhouettes, guides, thickness, given = sketch
        scaled = (guides * guides.new_tensor(_GAINS)[:, None, None]).flatten(2, 3)
        planes = torch.cat([scaled, 2 * thickness[:, :, None], torch.ones_like(scaled[:, :, :1])], 2)
        kernel = self.stem.weight.view(len(self.stem.weight), -1, _PATCH, _PATCH)
        maps = torch.conv2d((planes * silhouettes[:, :, None]).flatten(0, 1), kernel, stride=_PATCH)
        steps = torch.linspace(-1, 1, SIGHT // _PATCH, device=given.device)
        top = torch.arange(3, device=given.device)[:, None, None] == 2
        places = steps[:, None], steps, steps[:, None].abs(), steps.abs(), top, given[..., None, None]
        where = self.places(torch.stack([part.float() for part in torch.broadcast_tensors(*places)], 4))
        return where + maps.movedim(1, 3).unflatten(0, given.shape)


class Variation(nn.Module):
    """Changes the weights by a latent. The `posterior` sees the guess's errors, and only in training."""

    def __init__(self, width: int, latent: int, encoder: str) -> None:
        super().__init__()
        self.entry = nn.Sequential(nn.Linear(width, 2 * width), nn.GELU())
        self.gates = nn.Sequential(nn.Linear(latent, width), nn.GELU(), nn.Linear(width, 2 * width))
        self.head = _Head(2 * width)
        self.posterior = Encoder(6, SIGHT // 2, 4, latent, encoder)

    def forward(self, features: Tensor, latents: Tensor) -> Tensor:
        return self.head(self.entry(features) * self.gates(latents)[:, None, None, None])


def blended(weights: Tensor, guides: Tensor, lines: slice = slice(None)) -> Outputs:
    """The views that `weights` make of (N, 3, 2, GUIDES, S, S) `guides`, at some rows and columns."""
    spline = _spline(weights.shape[-1], guides.shape[-1])[lines].to(weights.device)
    guides = guides[..., lines, lines].contiguous()
    with torch.autocast(weights.device.type, enabled=False):
        smooth = spline @ (weights @ spline.T)
    sides, outlines = smooth.split([2 * _PER_VIEW, 1], 2)
    shares, free, doubts = sides.unflatten(2, (2, _PER_VIEW)).split([GUIDES, 1, 1], 3)
    reaches = guides[:, :, :, 0] + 0.25 * (shares * guides).sum(3) + 0.1 * free[:, :, :, 0]
    return Outputs(reaches, 0.03 * softplus(2 * doubts[:, :, :, 0]), 0.1 * outlines[:, :, 0] + 0.05)


def _spline(inputs: int, outputs: int) -> Tensor:
    """(outputs, inputs) enlarges by a cubic B-spline."""
    weights = cubic_spline(abs(np.arange(0.5, outputs)[:, None] * inputs / outputs - np.arange(0.5, inputs)))
    return torch.from_numpy(weights / weights.sum(1, keepdims=True)).float()


class _Head(nn.Linear):
    """From (N, 3, U, V, width) features to (N, 3, C, 2 U, 2 V) weights, which start at 0."""

    def __init__(self, width: int) -> None:
        super().__init__(width, 4 * (2 * _PER_VIEW + 1))
        nn.init.zeros_(self.weight)
        nn.init.zeros_(self.bias)

    def forward(self, maps: Tensor) -> Tensor:
        with torch.autocast(maps.device.type, enabled=False):  # A depth needs more digits than bfloat16's.
            return pixel_shuffle(super().forward(maps.float()).movedim(4, 2), 2)


class _EachView(nn.Module):
    def __init__(self, block: nn.Module) -> None:
        super().__init__()
        self.block = block

    def forward(self, maps: Tensor) -> Tensor:
        return self.block(maps.flatten(0, 1)).view(maps.shape)


class _Crossing(nn.Module):
    """Tells each pixel of (N, 3, U, V, C) maps what its ray meets: the two other views' products, summed."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.split = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, width))
        self.join = nn.Sequential(nn.LayerNorm(width // 2), nn.Linear(width // 2, width))

    def forward(self, maps: Tensor) -> Tensor:
        parts = self.split(maps).movedim(4, 2).contiguous()
        (side, front, top), (side_2, front_2, _) = (half.unbind(1) for half in parts.chunk(2, 2))
        met = torch.stack([top.mT @ front_2, top @ side_2, front @ side.mT], 1)
        return maps + 0.5 * self.join(met.movedim(2, 4))
