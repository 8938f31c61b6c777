"""How the aligned network learns."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, binary_cross_entropy_with_logits

from unvoxel.multiview.aligned import SIGHT, AlignedViews, Outputs, Sketch, blended, sketch_of
from unvoxel.multiview.turns import TURNS, turned
from unvoxel_training.data.cache import Arrays
from unvoxel_training.data.generated import Mesh
from unvoxel_training.data.rows import Rows
from unvoxel_training.loop import Stage
from unvoxel_training.views.axis_views import random_sheets, true_views

_PIXEL = 2 / SIGHT  # In halves of the cube.
_PIXELS = 3 * SIGHT**2
_COVERED = 112  # Full coverage in a row.
_VARIED = 4  # One row in so many gets a latent. The rest get its mean, which so learns the best guess.
_KL_WEIGHT = 0.004


def aligned_example(mesh: Mesh) -> Arrays:
    coverage, reaches = true_views(mesh, SIGHT)
    return {
        "inputs": np.rint(coverage * _COVERED).astype(np.int8).reshape(1, -1),
        "targets": reaches.astype(np.float16).reshape(1, -1).view(np.int8),
    }


def aligned_stage(model: AlignedViews) -> Stage:
    on_cpu = next(model.parameters()).device.type == "cpu"
    return Stage("views", model, 1, _rows, aligned_loss, _optimisers, 16 if on_cpu else 64, 8)


def _rows(paths: list[Path], cache: Path) -> Rows:
    parts = ((example["inputs"], example["targets"]) for example in map(np.load, paths))
    return Rows.cached(cache, _PIXELS, 4 * _PIXELS, parts)


def aligned_loss(network: nn.Module, inputs: Tensor, targets: Tensor) -> Tensor:
    """The soft IoU of the carved shape, the errors of the depths and the silhouettes, and the KL."""
    assert isinstance(network, AlignedViews)
    coverage, reaches = _turned_at_random(inputs, targets)
    sketch = sketch_of(coverage * random_sheets(coverage)[..., None, None])
    latents, divergence = _latents(network, sketch, coverage, reaches)
    outputs = blended(network(sketch, latents), sketch.guides)
    weights = coverage[:, :, None] / coverage.sum((1, 2, 3))[:, None, None, None, None].clamp(1)
    return (
        1
        - _soft_iou(outputs, sketch, coverage, reaches).mean()
        + _depth_loss(outputs.reaches - reaches, weights)
        + 0.3 * (outputs.doubts * weights).sum() / len(inputs)
        + _outline_loss(outputs.outlines, sketch, coverage)
        + _KL_WEIGHT * divergence
    )


def _turned_at_random(inputs: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """(N, 3, S, S) coverage and (N, 3, 2, S, S) reaches."""
    turns = torch.randint(TURNS, (len(inputs),)).tolist()
    coverage, reaches = (
        torch.stack(
            [turned(row.view(3, -1, SIGHT, SIGHT), turn) for row, turn in zip(rows, turns, strict=True)]
        )
        for rows in (inputs / _COVERED, targets.contiguous().view(torch.float16).float())
    )
    return coverage[:, :, 0], reaches


def _latents(
    network: AlignedViews, sketch: Sketch, coverage: Tensor, reaches: Tensor
) -> tuple[Tensor, Tensor]:
    """(N, latent), drawn for some rows from how their truth differs from the hull; and the mean KL."""
    some = slice(None, None, _VARIED)
    seen = sketch.silhouettes[some, :, None]
    lacking = (sketch.guides[some, :, :, 0] + 1) * seen - (reaches[some] + 1) * coverage[some, :, None]
    mean, log_variance = network.posterior(avg_pool2d(lacking.flatten(1, 2).clamp(0).sqrt(), 2))
    latents = mean.new_zeros(len(coverage), network.latent)
    latents[some] = mean + torch.randn_like(mean) * (log_variance / 2).exp()
    return latents, (mean**2 + log_variance.exp() - 1 - log_variance).sum() / (2 * len(coverage))


def _depth_loss(errors: Tensor, weights: Tensor) -> Tensor:
    """The errors and their slopes, which keeps the surface smooth. Small errors count more than in L1."""
    down = errors.diff(dim=3).abs() * torch.minimum(weights[:, :, :, 1:], weights[:, :, :, :-1])
    across = errors.diff(dim=4).abs() * torch.minimum(weights[..., 1:], weights[..., :-1])
    values = ((errors.abs() + _PIXEL).sqrt() - _PIXEL**0.5) * weights
    return (0.5 * values.sum() + 4 * (down.sum() + across.sum())) / len(errors)


def _outline_loss(outlines: Tensor, sketch: Sketch, coverage: Tensor) -> Tensor:
    """Cross-entropy in the views that were not drawn, within the hull."""
    weights = sketch.silhouettes * ~sketch.given[..., None, None]
    losses = binary_cross_entropy_with_logits(2 * outlines / _PIXEL, coverage, weights, reduction="none")
    return 0.2 * (losses.sum((1, 2, 3)) / weights.sum((1, 2, 3)).clamp(1)).mean()


def _soft_iou(outputs: Outputs, sketch: Sketch, coverage: Tensor, reaches: Tensor) -> Tensor:
    """(N,) at every other sample along each axis, from a random first one."""
    picks = [slice(first, None, 2) for first in torch.randint(2, (3,)).tolist()]
    places = torch.arange(0.5 - SIGHT / 2, SIGHT / 2, device=coverage.device)
    standing = (outputs.reaches + outputs.doubts) / _PIXEL
    outlines = torch.where(sketch.given[..., None, None], 9, outputs.outlines / _PIXEL)
    maps = torch.cat([standing, outlines[:, :, None]], 2)
    facts = torch.cat([reaches / _PIXEL, coverage[:, :, None], sketch.silhouettes[:, :, None]], 2)
    carved, truth, hull = [], [], []
    for axis, views in enumerate(maps.unbind(1)):
        u, v = (pick for other, pick in enumerate(picks) if other != axis)
        along = places[picks[axis]].view([-1 if other == axis else 1 for other in range(3)])
        low, high, outline = views[:, :, u, v].contiguous().unsqueeze(2 + axis).unbind(1)
        # The nearest of the two surfaces and the outline, by sums that are quicker to differentiate.
        carved.append(_lesser((high + low) / 2 - (along - (high - low) / 2).abs(), outline))
        low, high, covered, seen = facts[:, axis, :, u, v].contiguous().unsqueeze(2 + axis).unbind(1)
        truth.append(((high - along).clamp_(-0.5, 0.5) + (low + along).clamp_(-0.5, 0.5)).mul_(covered))
        hull.append(seen)
    result = (3 * _lesser(_lesser(carved[0], carved[1]), carved[2])).sigmoid()
    result = result * hull[0].minimum(hull[1]).minimum(hull[2])
    solid = truth[0].minimum(truth[1]).minimum(truth[2]).clamp_(0)
    both = _lesser(result, solid).sum((1, 2, 3))
    return (both + 1) / (result.sum((1, 2, 3)) + solid.sum((1, 2, 3)) - both + 1)


def _lesser(a: Tensor, b: Tensor) -> Tensor:
    return a - (a - b).relu()


def _optimisers(network: nn.Module) -> list[torch.optim.Optimizer]:
    matrices = [p for p in network.parameters() if p.ndim == 2 and min(p.shape) > 8]
    others = [p for p in network.parameters() if p.ndim != 2 or min(p.shape) <= 8]
    return [
        torch.optim.Muon(matrices, lr=3e-3, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
        torch.optim.Adam(others, lr=2e-3, foreach=True),
    ]
