"""The head that polishes the carved field."""

import torch
from torch import Tensor, nn
from torch.nn.functional import silu

from unvoxel.field.bricks import REACH, Bricks, Layout
from unvoxel.field.lattice import Lattice
from unvoxel.field.on_device import device_batches
from unvoxel.field.patches import PatchBlend
from unvoxel.upscaling.linear import Linear
from unvoxel.upscaling.odm_windows import FACTOR, PATCH

_WAVES = 64  # Smooth patterns in which a patch can follow the carved field, so that its creases stay behind.
_GAPS = (-0.4, 0.8)  # In blocks. Any wider gap only says that no ODM saw the surface.


class FieldHead(nn.Module):
    """Guesses each mixed cell's patch from the trunk, and follows the carved field as far as it trusts it."""

    def __init__(self, trunk_width: int, width: int) -> None:
        super().__init__()
        self.hidden, self.guess = Linear(trunk_width, width), Linear(width, PATCH**3)
        self.waves, self.trust = Linear(PATCH**3, _WAVES, bias=False), Linear(trunk_width + _WAVES, _WAVES)
        self.follow = Linear(_WAVES, PATCH**3, bias=False)
        nn.init.zeros_(self.follow.weight)

    def forward(self, rows: Tensor, carved: Bricks | None, corners: Tensor) -> Tensor:
        """(n, 8, FACTOR ** 3) float32 patches by corner, for n cells' rows and their (n, 8) bricks."""
        patches = self.guess(silu(self.hidden(rows))).float()
        if carved:
            gaps = carved.values.index_select(0, corners.flatten()).view_as(patches) - patches
            waves = self.waves(gaps.clamp(*_GAPS).to(rows.dtype))
            patches = patches + self.follow(waves * self.trust(torch.cat([rows, waves], 1)).sigmoid())
        return patches.view(len(rows), 8, -1)

    def polish(self, rows: Tensor, lattice: Lattice, carved: Bricks | None) -> Bricks:
        """From the trunk's (N, width) rows for the lattice's mixed cells."""
        layout, device = carved.layout if carved else Layout(lattice), rows.device
        blend, corners = PatchBlend(layout, FACTOR, device), layout.corners.on(device)
        for run in device_batches(len(rows), device):
            blend.add(run, self(rows[run], carved, corners[run]))
        polished = blend.result()
        polished.values.clamp_(-REACH, REACH)
        return polished
