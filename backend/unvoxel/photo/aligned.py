"""The default photo architecture: a small U-Net on frozen DINOv2 features, aligned with the pixels."""

import numpy as np
import torch
from scipy import ndimage, special
from torch import Tensor, nn
from torch.nn.functional import dropout, linear, softplus

from unvoxel.models.layers import GlobalBlock, LocalBlock, doubled, folded
from unvoxel.models.pretrained import DINO, PretrainedModels
from unvoxel.photo.camera import DEPTH, SEEN_DEPTH, SIDE
from unvoxel.photo.model import CAMERA_VALUES, MIRRORED_CAMERA, Outputs, PhotoModel
from unvoxel.pictures.cutout import Cutout
from unvoxel.pictures.dino import CHANNELS, PATCH, shape_features

_TOKENS = SIDE // 2  # Along the frame's side.
_PIXELS = 2 * SIDE
_FEATURES = (1 + _TOKENS**2) * CHANNELS
_LEVELS = 20  # int8 steps to a feature's unit.
_DROPOUT = 0.15  # Of the features' channels.
_SMOOTHING = (0.7, 0.7, 0.4)  # In cells. It takes out lumps of a token's size, which are noise.


class AlignedModel(PhotoModel):
    """Each ray gets a span from its first entry to its last exit, and a correction for each cell.

    Depths learn far sooner than cells alone do, and keep a thin part in one place.
    """

    architecture = "aligned"
    inputs = _FEATURES + 3 * _PIXELS**2

    def __init__(
        self, width: int = 128, global_width: int = 240, blocks: int = 4, fine_width: int = 48
    ) -> None:
        super().__init__()
        self.config = {
            "width": width,
            "global_width": global_width,
            "blocks": blocks,
            "fine_width": fine_width,
        }
        # Features hold directions, so a mirrored picture's need weights of their own.
        self.from_features = nn.ModuleList(nn.Linear(CHANNELS, width) for _ in range(2))
        self.from_whole = nn.ModuleList(nn.Linear(CHANNELS, global_width) for _ in range(2))
        self.from_pixels, self.down = nn.Linear(3 * 16, width), nn.Linear(4 * width, global_width)
        self.positions = nn.Parameter(0.3 * torch.randn((_TOKENS // 2) ** 2 * global_width))
        self.before, self.after, self.fine = LocalBlock(width), LocalBlock(width), LocalBlock(fine_width)
        self.middle = nn.Sequential(*(GlobalBlock(global_width) for _ in range(blocks)))
        self.up = nn.Sequential(nn.LayerNorm(global_width), nn.Linear(global_width, 4 * width))
        self.narrow, self.from_fine_pixels = nn.Linear(width, fine_width), nn.Linear(3 * 4, fine_width)
        self.camera = nn.Sequential(nn.LayerNorm(global_width), nn.Linear(global_width, CAMERA_VALUES))
        self.cells, self.span = nn.Linear(fine_width, DEPTH), nn.Linear(fine_width, 2)
        for head in (self.cells, self.span, self.camera[1]):
            for parameter in head.parameters():
                nn.init.zeros_(parameter)

    def fetch(self, pretrained: PretrainedModels) -> None:
        pretrained.load(DINO)

    def encode(self, cutout: Cutout, pretrained: PretrainedModels) -> np.ndarray:
        """DINOv2's features, then small maps of brightness, coverage and distance from the outline."""
        colours, coverage = cutout.framed(_TOKENS * PATCH)
        on_grey = 128 + (colours - np.float32(128)) * coverage[..., None]
        features = shape_features(pretrained.load(DINO), on_grey, coverage)
        colours, coverage = cutout.framed(_PIXELS)
        inset = np.sqrt(ndimage.distance_transform_edt(coverage > 0.5)) / 2
        pixels = np.stack([(colours.mean(2) - 128) / 64 * coverage, 2 * coverage, inset], 2)
        return np.rint(np.append(features, pixels) * _LEVELS).clip(-127, 127).astype(np.int8)

    def forward(self, rows: Tensor) -> Outputs:
        """Half of a training batch is mirrored, which doubles the data. Otherwise both ways are averaged."""
        if self.training:
            return self._predict(rows, len(rows) // 2)
        both = self._predict(rows.repeat(2, 1), len(rows))
        return Outputs(*(values.unflatten(0, (2, -1)).mean(0) for values in both if values is not None))

    def _predict(self, rows: Tensor, plain: int) -> Outputs:
        """The rows after the first `plain` go through the network mirrored."""

        def mirrored(maps: Tensor) -> Tensor:
            return torch.cat([maps[:plain], maps[plain:].flip(2)])

        def each_way(layers: nn.ModuleList, values: Tensor) -> Tensor:
            return torch.cat([layers[0](values[:plain]), layers[1](values[plain:])])

        features = rows[:, :_FEATURES].unflatten(1, (-1, CHANNELS))
        scales = torch.full((len(rows), 1, CHANNELS), 1 / _LEVELS, device=rows.device)
        features = features * dropout(scales, _DROPOUT, self.training)
        pixels = mirrored(rows[:, _FEATURES:].unflatten(1, (_PIXELS, _PIXELS, 3))) / _LEVELS
        maps = mirrored(each_way(self.from_features, features[:, 1:]).unflatten(1, (_TOKENS, _TOKENS)))
        maps = self.before(maps + self.from_pixels(folded(pixels, 4)))  # (N, 16, 16, C)
        tokens = self.down(folded(maps, 2)).flatten(1, 2)  # (N, 64, G)
        tokens = tokens + self.positions.view(tokens.shape[1:]).to(tokens.dtype)
        tokens = self.middle(torch.cat([each_way(self.from_whole, features[:, :1]), tokens], 1))
        context = self.up(tokens[:, 1:]).view(len(rows), _TOKENS // 2, _TOKENS // 2, 2, 2, -1)
        maps = self.after(maps + context.transpose(2, 3).reshape(maps.shape))
        maps = self.fine(doubled(self.narrow(maps)) + self.from_fine_pixels(folded(pixels, 2)))
        camera = self.camera(tokens[:, 0]).float() / 4
        camera = torch.cat([camera[:plain], camera[plain:] * camera.new_tensor(MIRRORED_CAMERA)])
        return self._outputs(mirrored(maps), camera)

    def _outputs(self, maps: Tensor, camera: Tensor) -> Outputs:
        with torch.autocast(maps.device.type, enabled=False):  # bfloat16 would leave terraces.
            span = linear(maps.float(), self.span.weight.float(), self.span.bias.float())
        front = SEEN_DEPTH + 2 * span[..., :1]
        half = 2 * softplus(span[..., 1:] + 1.5)
        centres = torch.arange(DEPTH, device=maps.device) + 0.5
        logits = half - (centres - (front + half)).abs() + self.cells(maps)
        return Outputs(logits, camera, torch.cat([front, front + 2 * half], 3))

    def field(self, logits: np.ndarray, cutout: Cutout) -> np.ndarray:
        """Rays off the cut-out are empty, and every ray through it keeps at least its likeliest cell."""
        touched = cutout.touched(SIDE)[..., None]
        # The network never learns the other rays, so they have no say in the smoothing.
        total, weight = (
            ndimage.gaussian_filter(np.float32(part), _SMOOTHING) for part in (logits * touched, touched)
        )
        logits = total / np.maximum(weight, 1e-6)
        field = logits - np.minimum(_best_level(logits[touched[..., 0]]), logits.max(2, keepdims=True) - 0.5)
        return np.where(touched, field, np.minimum(field, -1))


def _best_level(logits: np.ndarray) -> float:
    """The logit above which to fill cells, for the highest IoU that their chances promise."""
    ranked = np.sort(logits, None)[::-1]
    hits = np.cumsum(special.expit(ranked), dtype=float)
    return (
        float(ranked[np.argmax(hits / (hits[-1] + np.arange(1, len(hits) + 1) - hits))]) if len(hits) else 0
    )
