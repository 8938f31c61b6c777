"""The default architecture: one trunk, with a head that super-resolves the ODMs and one that polishes."""

from collections.abc import Collection, Sequence
from functools import partial
from typing import cast

import numpy as np
from torch import nn

from unvoxel.core.progress import Progress, part
from unvoxel.field.bricks import Bricks, Layout
from unvoxel.field.lattice import Lattice
from unvoxel.field.on_device import upload
from unvoxel.upscaling.cells import cell_features, levels
from unvoxel.upscaling.field_head import FieldHead
from unvoxel.upscaling.model import Upscaler, through_stages
from unvoxel.upscaling.odm_head import OdmHead
from unvoxel.upscaling.poses import TURNS, UPRIGHT, standard_turns, turned_back
from unvoxel.upscaling.trunk import Trunk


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
        self.field_heads = nn.ModuleDict({fit: FieldHead(width, 2 * hidden) for fit in self.fits})

    def field_head(self, fit: str) -> FieldHead:
        return cast(FieldHead, self.field_heads[fit])

    def predict(self, lattice: Lattice, stands: bool, stages: Collection[str], progress: Progress) -> Bricks:
        layout = Layout(lattice)
        turns = standard_turns(layout, UPRIGHT if stands else TURNS)
        posed = turns[0].lattice(lattice)
        features = upload(cell_features(posed), self.device)
        pyramid = levels(np.insert(posed.mixed_cells, 0, 0, 1), len(self.trunk.blocks))
        rows = self.trunk(features, pyramid, part(progress, 0, 0.6))
        del features, pyramid
        heads = partial(self.odm_head.super_resolve, rows), partial(self.field_head(posed.fit).polish, rows)
        return turned_back(through_stages(posed, *heads, stages, part(progress, 0.6, 1)), layout, turns)
