"""How the aligned network learns."""

from collections.abc import Iterator
from functools import partial, reduce

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, binary_cross_entropy_with_logits

from unvoxel.drawings.aligned import SIGHT, AlignedViews, Outputs, Sketch, Variation, blended, sketch_of
from unvoxel.drawings.turns import TURNS, turned
from unvoxel.multiview.encoders import divergence
from unvoxel_training.data.cache import Arrays
from unvoxel_training.data.generated import Mesh
from unvoxel_training.learning.loop import Stage
from unvoxel_training.learning.optimisers import muon_and_adam
from unvoxel_training.learning.rows import example_rows
from unvoxel_training.multiview.axis_views import random_sheets, true_views

_PIXEL = 2 / SIGHT  # In halves of the cube.
_PIXELS = 3 * SIGHT**2
_COVERED = 112  # Full coverage in a row.
_KL_WEIGHT = 0.004


def aligned_example(mesh: Mesh) -> Arrays:
    coverage, reaches = true_views(mesh, SIGHT)
    return {
        "inputs": np.rint(coverage * _COVERED).astype(np.int8).reshape(1, -1),
        "targets": reaches.astype(np.float16).reshape(1, -1).view(np.int8),
    }


def aligned_stages(model: AlignedViews) -> list[Stage]:
    batch = 16 if next(model.parameters()).device.type == "cpu" else 64
    rows, varied = partial(example_rows, _PIXELS, 4 * _PIXELS), partial(variation_loss, model.guess)
    return [
        Stage("guess", model.guess, 0.9, rows, guess_loss, _optimisers, batch, 8),
        Stage("variation", model.variation, 0.1, rows, varied, _optimisers, batch, 16),
    ]


def guess_loss(network: nn.Module, inputs: Tensor, targets: Tensor) -> Tensor:
    sketch, coverage, reaches = _lesson(inputs, targets)
    return _shape_loss(network(sketch)[0], sketch, coverage, reaches)


def variation_loss(guess: nn.Module, network: nn.Module, inputs: Tensor, targets: Tensor) -> Tensor:
    """The loss that is left with a latent drawn from the guess's errors, and that latent's KL."""
    assert isinstance(network, Variation)
    sketch, coverage, reaches = _lesson(inputs, targets)
    with torch.no_grad():
        weights, features = guess(sketch)
        guessed = blended(weights, sketch.guides)
        shown = sketch.silhouettes * (sketch.given[..., None, None] | (guessed.outlines > 0))
        errors = (reaches + 1) * coverage[:, :, None] - (guessed.reaches + 1) * shown[:, :, None]
    mean, log_variance = network.posterior(avg_pool2d((8 * errors).tanh().flatten(1, 2), 2))
    change = network(features, mean + torch.randn_like(mean) * (log_variance / 2).exp())
    loss = _shape_loss(weights + change, sketch, coverage, reaches)
    return loss + _KL_WEIGHT * divergence(mean, log_variance).mean()


def _shape_loss(blend: Tensor, sketch: Sketch, coverage: Tensor, reaches: Tensor) -> Tensor:
    """The soft IoU of the carved shape, and the errors of the depths and of the undrawn silhouettes."""
    # Every other row and column is as good a lesson as all, since the weights are that smooth.
    lines = slice(int(torch.randint(2, ())), None, 2)
    outputs = blended(blend, sketch.guides, lines)
    hull, coverage, reaches = (
        maps[..., lines, lines].contiguous() for maps in (sketch.silhouettes, coverage, reaches)
    )
    given = sketch.given[..., None, None]
    places = torch.arange(0.5 - SIGHT / 2, SIGHT / 2, device=blend.device)[lines]
    result, truth = _carved(outputs, hull, given, places), _solid(coverage, reaches, places)
    weights = coverage[:, :, None] / coverage.sum((1, 2, 3))[:, None, None, None, None].clamp(1)
    return (
        1
        - _soft_iou(result, truth).mean()
        + _depth_loss(outputs.reaches - reaches, weights)
        + 0.3 * (outputs.doubts * weights).sum() / len(blend)
        + _outline_loss(outputs.outlines, coverage, hull * ~given)
    )


def _lesson(inputs: Tensor, targets: Tensor) -> tuple[Sketch, Tensor, Tensor]:
    """Rows turned at random: the sketch of some views, (N, 3, S, S) coverage and (N, 3, 2, S, S) reaches."""
    turns = torch.randint(TURNS, (len(inputs),)).tolist()
    coverage, reaches = (
        torch.stack(
            [turned(row.view(3, -1, SIGHT, SIGHT), turn) for row, turn in zip(rows, turns, strict=True)]
        )
        for rows in (inputs / _COVERED, targets.contiguous().view(torch.float16).float())
    )
    coverage = coverage[:, :, 0]
    return sketch_of(coverage * random_sheets(coverage)[..., None, None]), coverage, reaches


def _depth_loss(errors: Tensor, weights: Tensor) -> Tensor:
    """The errors and their slopes, which keeps the surface smooth. Small errors count more than in L1."""
    down = errors.diff(dim=3).abs() * torch.minimum(weights[:, :, :, 1:], weights[:, :, :, :-1])
    across = errors.diff(dim=4).abs() * torch.minimum(weights[..., 1:], weights[..., :-1])
    values = ((errors.abs() + _PIXEL).sqrt() - _PIXEL**0.5) * weights
    return (0.5 * values.sum() + 2.5 * (down.sum() + across.sum())) / len(errors)


def _outline_loss(outlines: Tensor, coverage: Tensor, weights: Tensor) -> Tensor:
    losses = binary_cross_entropy_with_logits(2 * outlines / _PIXEL, coverage, weights, reduction="none")
    return 0.2 * (losses.sum((1, 2, 3)) / weights.sum((1, 2, 3)).clamp(1)).mean()


def _carved(outputs: Outputs, hull: Tensor, given: Tensor, places: Tensor) -> Tensor:
    """(N, S, S, S) from 0 to 1: what the views leave of the hull, at (S,) `places` in pixels."""
    low, high = ((outputs.reaches + outputs.doubts) / _PIXEL).unbind(2)
    outlines = torch.where(given, 9, outputs.outlines / _PIXEL)
    insides = [
        _lesser(half - (along - middle).abs(), outline)
        for along, half, middle, outline in _rays(places, (high + low) / 2, (high - low) / 2, outlines)
    ]
    within = reduce(torch.minimum, (seen for _, seen in _rays(places, hull)))
    return (3 * reduce(_lesser, insides)).sigmoid() * within


def _solid(coverage: Tensor, reaches: Tensor, places: Tensor) -> Tensor:
    """(N, S, S, S) from 0 to 1: what lies behind all six true views."""
    insides = (
        ((high - along).clamp_(-0.5, 0.5) + (low + along).clamp_(-0.5, 0.5)).mul_(covered)
        for along, low, high, covered in _rays(places, *(reaches / _PIXEL).unbind(2), coverage)
    )
    return reduce(torch.minimum, insides).clamp_(0)


def _rays(places: Tensor, *maps: Tensor) -> Iterator[tuple[Tensor, ...]]:
    """For each axis, the places along it and its view of each (N, 3, S, S) map, shaped to span a cube."""
    for axis, views in enumerate(zip(*(each.unbind(1) for each in maps), strict=True)):
        yield places.view(-1, *[1] * (2 - axis)), *(view.unsqueeze(1 + axis) for view in views)


def _soft_iou(result: Tensor, truth: Tensor) -> Tensor:
    both = _lesser(result, truth).sum((1, 2, 3))
    return (both + 1) / (result.sum((1, 2, 3)) + truth.sum((1, 2, 3)) - both + 1)


def _lesser(a: Tensor, b: Tensor) -> Tensor:
    """The minimum, in a form that is quicker to differentiate."""
    return a - (a - b).relu()


def _optimisers(network: nn.Module) -> list[torch.optim.Optimizer]:
    return muon_and_adam(network, 3e-3, 2e-3, 0.05, lambda weight: weight.ndim == 2 and min(weight.shape) > 8)
