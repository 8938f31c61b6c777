"""How the paper's twin networks learn, with the losses and settings of its released code."""

from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import mse_loss

from unvoxel.core.grids import enlarge
from unvoxel.upscaling.odm import depth_maps
from unvoxel.upscaling.paper import DEPTH_RANGE, FACTOR, RESOLUTION, PaperUpscaler, network_input
from unvoxel_training.data.cache import Arrays
from unvoxel_training.data.paper_shape import FINE, PaperShape
from unvoxel_training.data.poses import random_pose
from unvoxel_training.data.sources import Source
from unvoxel_training.learning.loop import Stage
from unvoxel_training.learning.rows import example_rows

_BACKGROUND = -1  # In place of a correction, where a ray hits nothing.
_VARIATION_WEIGHT = 0.256  # On the mean difference between neighbouring depths, in fine voxels.


def paper_examples(source: Source) -> Arrays:
    """The six views of a shape: (6, 2 * 32 * 32) inputs and (6, 256 * 256) depth corrections, both int8."""
    random = source.random()
    vertices, faces = source.mesh(random)
    shape = PaperShape.from_mesh(random_pose(vertices, random) if source.take else vertices, faces)
    coarse = depth_maps(shape.blocks)
    corrections = (shape.depths - FACTOR * enlarge(np.stack(coarse), FACTOR, (2, 3))).clip(0, 127)
    inputs = np.stack([network_input(depths, axis) for axis, depths in enumerate(coarse)])
    return {
        "inputs": inputs.reshape(6, -1).astype(np.int8),
        "targets": np.where(shape.depths < FINE, corrections, _BACKGROUND).reshape(6, -1).astype(np.int8),
    }


def paper_stages(model: PaperUpscaler) -> list[Stage]:
    # A CPU manages few steps, so it is better spent on small batches than on the paper's 32 or 64.
    batch = 4 if next(model.parameters()).device.type == "cpu" else 64
    rows = partial(example_rows, 2 * RESOLUTION**2, FINE**2)
    return [
        Stage(name, network, 0.5, rows, loss, _optimisers, batch, batch)
        for name, network, loss in (
            ("silhouette", model.silhouette, silhouette_loss),
            ("depth", model.depth, depth_loss),
        )
    ]


def silhouette_loss(network: nn.Module, inputs: Tensor, targets: Tensor) -> Tensor:
    predicted = network(inputs.reshape(-1, 2, RESOLUTION, RESOLUTION))
    return mse_loss(predicted, (targets != _BACKGROUND).reshape(predicted.shape).float())


def depth_loss(network: nn.Module, inputs: Tensor, targets: Tensor) -> Tensor:
    """Squared error plus total variation. On the background, base and target are both zero."""
    views, corrections = inputs.reshape(-1, 2, RESOLUTION, RESOLUTION), targets.reshape(-1, FINE, FINE)
    base = FACTOR * views[:, 0].float().repeat_interleave(FACTOR, 1).repeat_interleave(FACTOR, 2)
    base = base * (corrections != _BACKGROUND)
    depths = base + DEPTH_RANGE * network(views)
    variation = depths.diff(dim=1).abs().mean() + depths.diff(dim=2).abs().mean()
    return mse_loss(depths, base + corrections.clamp(min=0)) + _VARIATION_WEIGHT * variation


def _optimisers(network: nn.Module) -> list[torch.optim.Optimizer]:
    return [torch.optim.Adam(network.parameters(), lr=1e-3, betas=(0.5, 0.9))]
