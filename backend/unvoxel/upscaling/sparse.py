"""The default architecture: one trunk, with a head that super-resolves the ODMs and one that polishes."""

from collections.abc import Collection, Sequence
from functools import partial

import numpy as np
from torch import Tensor, nn

from unvoxel.core.progress import Progress, part
from unvoxel.field.bricks import REACH, Bricks, Layout
from unvoxel.field.lattice import Lattice
from unvoxel.field.on_device import device_batches, upload
from unvoxel.field.patches import blended
from unvoxel.field.soften import soften
from unvoxel.upscaling.cells import cell_features, levels
from unvoxel.upscaling.model import Upscaler, through_stages
from unvoxel.upscaling.odm_head import OdmHead
from unvoxel.upscaling.odm_windows import FACTOR, PATCH
from unvoxel.upscaling.poses import TURNS, UPRIGHT, standard_turns, turned_back
from unvoxel.upscaling.trunk import Trunk

# How the carved field changes the polished one, tuned on validation data. Lengths are in blocks.
_KEEP_TRUST, _AGREEMENT = 0.25, 0.1
_INSIDE_TRUST, _MOST_GROWTH = 0.6, 0.4
_ALLOWANCE = 0.01  # A shape loses more by being too thin than too thick.


class SparseUpscaler(Upscaler):
    architecture = "sparse"
    fits = ("keep", "inside")
    knows_styles = True

    def __init__(self, width: int = 192, blocks: Sequence[int] = (3, 2, 2, 1)) -> None:
        """`blocks` counts the trunk's steps at each level of detail, on the way in and again going out."""
        super().__init__()
        self.config = {"width": width, "blocks": list(blocks)}
        hidden = width * 4 // 3
        self.trunk = Trunk(width, width // 6, hidden, blocks)
        self.odm_head = OdmHead(width, hidden, 2 * width)
        self.field_head = nn.Sequential(
            nn.Linear(width, 2 * hidden), nn.SiLU(), nn.Linear(2 * hidden, PATCH**3)
        )

    def predict(self, lattice: Lattice, stands: bool, stages: Collection[str], progress: Progress) -> Bricks:
        layout = Layout(lattice)
        turns = standard_turns(layout, UPRIGHT if stands else TURNS)
        posed = turns[0].lattice(lattice)
        features = upload(cell_features(posed), self.device)
        pyramid = levels(np.insert(posed.mixed_cells, 0, 0, 1), len(self.trunk.blocks))
        rows = self.trunk(features, pyramid, part(progress, 0, 0.6))
        del features, pyramid
        heads = partial(self.odm_head.super_resolve, rows), partial(self._polish, rows)
        return turned_back(through_stages(posed, *heads, stages, part(progress, 0.6, 1)), layout, turns)

    def _polish(self, rows: Tensor, lattice: Lattice, carved: Bricks | None) -> Bricks:
        def patches(run: slice) -> Tensor:
            return self.field_head(rows[run]).float().clamp_(-REACH, REACH)

        polished = blended(carved.layout if carved else Layout(lattice), patches, FACTOR, rows.device)
        if carved:
            (_heed_agreement if lattice.fit == "keep" else _heed_thickness)(polished, carved)
        return polished.reset_far()


def _heed_agreement(polished: Bricks, carved: Bricks) -> None:
    """Where the two agree, their errors partly cancel. Where they differ widely, no ODM saw the surface."""
    for run in device_batches(polished.layout.count, polished.device):
        gaps = carved.values[run] - polished.values[run]
        polished.values[run].addcdiv_(gaps, (gaps / _AGREEMENT).square_().add_(1), value=_KEEP_TRUST)


def _heed_thickness(polished: Bricks, carved: Bricks) -> None:
    """A thin part whose place is in doubt fades from the likeliest field, but keeps its two depths."""
    carved.values.sub_(polished.values).mul_(_INSIDE_TRUST).clamp_(0, _MOST_GROWTH)
    polished.values.add_(soften(carved, 0.4).values).add_(_ALLOWANCE)
