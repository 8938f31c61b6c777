"""The variational autoencoder of Soltani et al. (2017), with the encoders of Mahad et al. (2023)."""

import numpy as np
import torch
from torch import Tensor, nn

from unvoxel.core.errors import UnvoxelError
from unvoxel.multiview.carving import outline_distance
from unvoxel.multiview.encoders import SMALLEST, Encoder, divergence, factored, normed
from unvoxel.multiview.guides import guide_maps, hull_silhouettes
from unvoxel.multiview.model import ViewsModel, seeded_noise
from unvoxel.multiview.rigs import RIGS

_CHOICES = {"rig": tuple(RIGS), "inputs": ("depth", "silhouette"), "given": ("all", "dropped", "one")}
_WIDTHS = (2, 6, 8, 7, 6, 4)  # Of the decoder's stages, in units of the model's width.


class PaperViews(ViewsModel):
    """Maps all views, stacked as channels, to all depth maps and silhouettes. A missing view is 0.

    On the rig of axes, the views are those from the low and the high side of x, then of y, then of z.
    """

    architecture = "paper"

    def __init__(
        self,
        rig: str = "axes",
        inputs: str = "silhouette",
        given: str = "dropped",
        size: int = 64,
        width: int = 8,
        latent: int = 100,
        encoder: str = "pyramid",
        levels: list[str] | None = None,
    ) -> None:
        super().__init__()
        self.config = {"rig": rig, "inputs": inputs, "given": given, "size": size, "width": width}
        self.config |= {"latent": latent, "encoder": encoder, "levels": levels}
        for name, choices in _CHOICES.items():
            if self.config[name] not in choices:
                raise UnvoxelError(f"{name} cannot be {self.config[name]!r}. Choose {' or '.join(choices)}.")
        if size not in (32, 64, 128, 224, 256):
            raise UnvoxelError(f"size cannot be {size!r}. Choose 32, 64, 128, 224 or 256.")
        self.rig, self.inputs, self.given, self.size, self.width = rig, inputs, given, size, width
        self.views = RIGS[rig]
        self.encoder = Encoder(self.views, size, width, latent, encoder, levels)
        widths = [share * width for share in _WIDTHS]
        sides = [SMALLEST, *(max(size >> halvings, SMALLEST) for halvings in (5, 4, 3))]
        self.decoder = nn.Sequential(
            nn.Linear(latent, 16 * width),
            nn.ReLU(),
            nn.Linear(16 * width, widths[0] * SMALLEST**2),
            nn.Unflatten(1, (widths[0], SMALLEST, SMALLEST)),
            *(_Block(*widths[stage : stage + 2], *sides[stage : stage + 2]) for stage in range(3)),
            *normed(widths[3]),
            nn.ConvTranspose2d(widths[3], widths[4], 4, 2, 1, bias=False),
            *normed(widths[4]),
            nn.ConvTranspose2d(widths[4], widths[5], 4, 2, 1, bias=False),
            *normed(widths[5]),
        )
        self.heads = nn.ConvTranspose2d(widths[5], 2 * self.views, 4, 2, 1)
        # Smooth kernels, on a dark ground. From the usual start, the L1 loss sends every weight below zero
        # to paint the background, and no silhouette can then be brighter than the bias.
        taps = torch.tensor([0.25, 0.75, 0.75, 0.25])
        self.heads.weight.data = torch.randn(widths[5], 2 * self.views, 1, 1) * taps.outer(taps) / width**0.5
        self.heads.bias = nn.Parameter(torch.full((2 * self.views,), -2.0))

    def forward(self, maps: Tensor, noise: Tensor | None = None) -> tuple[Tensor, Tensor, Tensor]:
        """From (N, V, S, S) maps, and (N, latent) unit noise or none.

        Returns (N, V, S, S) depth maps, (N, V, S, S) silhouettes and the (N,) KL to the unit Gaussian.
        """
        mean, log_variance = self.encoder(maps)
        latents = mean if noise is None else mean + noise * (log_variance / 2).exp()
        depths, silhouettes = self.heads(self.decoder(latents)).float().sigmoid().chunk(2, 1)
        return depths, silhouettes, divergence(mean, log_variance)

    @torch.inference_mode()
    def all_views(self, maps: np.ndarray, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """(V, S, S) depth maps and silhouettes, from (V, S, S) maps of which the missing are 0."""
        device = next(self.parameters()).device
        shown = torch.from_numpy(maps if self.inputs == "depth" else maps > 0).to(device, torch.float32)
        depths, silhouettes, _ = self(shown[None], seeded_noise(seed, self.config["latent"]).to(device))
        return depths[0].cpu().numpy(), silhouettes[0].cpu().numpy()

    def predict(self, drawn: Tensor, seed: int) -> tuple[Tensor, Tensor]:
        """Drawings have no depths, so the extruded silhouettes stand in for them, and for missing views."""
        if self.rig != "axes":
            raise UnvoxelError(
                "This model takes a folder of 20 views, not drawings. Choose the shipped model, views."
            )
        coverage = drawn.cpu().numpy()
        hull = hull_silhouettes(coverage)
        shown = axis_maps(hull if self.given == "all" else coverage, guide_maps(hull)[:, :, 0])
        depths, silhouettes = (maps.reshape(3, 2, *maps.shape[1:]) for maps in self.all_views(shown, seed))
        seen = silhouettes > 0.5
        # A view that sees the background has no say on depth.
        odms = np.where(seen, 1 - depths, 0) * self.size
        outlines = np.stack([outline_distance(sides.any(0).astype(np.float32)) for sides in seen])
        return torch.from_numpy(odms), torch.from_numpy(outlines)


def axis_maps(coverage: np.ndarray, reaches: np.ndarray) -> np.ndarray:
    """(6, S, S) depth maps from (3, S, S) coverage and (3, 2, S, S) reaches."""
    return ((reaches + 1) / 2 * (coverage[:, None] > 0.2)).reshape(6, *coverage.shape[1:])


class _Block(nn.Module):
    """Pre-activation and residual. It enlarges a map of side `start` to side `end`."""

    def __init__(self, inputs: int, outputs: int, start: int, end: int) -> None:
        super().__init__()
        stride, self.end = 2 if end > start else 1, end
        self.entry = nn.Sequential(*normed(inputs))
        self.enlarge, self.shortcut = (
            nn.Sequential(
                nn.ConvTranspose2d(inputs, outputs, (4, 1), (stride, 1), (1, 0), bias=False),
                nn.ConvTranspose2d(outputs, outputs, (1, 4), (1, stride), (0, 1), bias=False),
            )
            for _ in range(2)
        )
        self.refine = nn.Sequential(*normed(outputs), factored(outputs, outputs, 3))

    def forward(self, maps: Tensor) -> Tensor:
        maps = self.entry(maps.contiguous(memory_format=torch.channels_last))
        enlarged, shortcut = (
            path(maps)[..., : self.end, : self.end] for path in (self.enlarge, self.shortcut)
        )
        return self.refine(enlarged) + shortcut
