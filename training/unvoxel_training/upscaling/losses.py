"""How wrong predicted patches are. Each function gives one error for each patch, in every row."""

from functools import cache

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from unvoxel.field.patches import fade
from unvoxel.upscaling.odm_windows import DEEPEST, FACTOR, PATCH


def field_errors(field: Tensor, truth: Tensor) -> Tensor:
    """(2, n) for (n, PATCH, PATCH, PATCH): L1 on the distances and, near either surface, on their slopes."""
    near, errors = _nearness(field, truth), field - truth
    place = ((near + 0.2 * _rim(3, field.device)) * errors.abs()).mean((1, 2, 3))
    return torch.stack([place, _slope_errors(errors, near)])


def odm_errors(maps: Tensor, truth: Tensor) -> Tensor:
    """(2, m) for (m, 2, PATCH, PATCH): L1 on depths plus cross-entropy on silhouettes, and L1 on slopes."""
    (depths, silhouettes), (true_depths, coverage) = maps.unbind(1), truth.unbind(1)
    rim, errors = _rim(2, maps.device), depths - true_depths
    errors = torch.where(true_depths < DEEPEST, errors, errors.clamp(max=0))  # At the bound, deeper is right.
    covered = rim * (coverage > 0.5)
    outline = binary_cross_entropy_with_logits(12 * silhouettes, coverage, rim, reduction="none")
    return torch.stack([(covered * errors.abs() + outline).mean((1, 2)), _slope_errors(errors, covered)])


def _nearness(field: Tensor, truth: Tensor) -> Tensor:
    return (1 - 2 * torch.minimum(truth.abs(), field.detach().abs())).clamp_(min=0) * _rim(3, field.device)


def _slope_errors(errors: Tensor, weights: Tensor) -> Tensor:
    """Summed over the axes."""
    total = errors.new_zeros(len(errors))
    for axis in range(1, errors.ndim):
        both = torch.minimum(weights.narrow(axis, 0, PATCH - 1), weights.narrow(axis, 1, PATCH - 1))
        total = total + (both * errors.diff(dim=axis).abs()).flatten(1).mean(1)
    return FACTOR * total


@cache
def _rim(dimensions: int, device: torch.device) -> Tensor:
    """Weights over a patch, with mean 1. Flatter than the blend's fade, as some samples have only a rim."""
    weights = torch.from_numpy(fade(PATCH, dimensions) ** 0.5).to(device)
    return weights / weights.mean()
