"""How each photo architecture learns."""

from functools import partial

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, l1_loss, mse_loss

from unvoxel.photo.camera import DEPTH
from unvoxel.photo.model import PhotoModel
from unvoxel_training.learning.loop import Stage
from unvoxel_training.learning.optimisers import muon_and_adam
from unvoxel_training.learning.rows import example_rows
from unvoxel_training.photo.examples import TARGETS, unpacked

_PAPER_L1 = 0.001


def photo_stages(model: PhotoModel) -> list[Stage]:
    rows = partial(example_rows, model.inputs, TARGETS)
    on_cpu = next(model.parameters()).device.type == "cpu"
    if model.architecture == "paper":
        # A CPU manages few steps, so it is better spent on small batches than on the paper's 256.
        batch = 8 if on_cpu else 256
        return [Stage("shape", model, 1, rows, paper_loss, _paper_optimisers, batch, batch)]
    return [Stage("shape", model, 1, rows, aligned_loss, _aligned_optimisers, 32 if on_cpu else 128, 16)]


def aligned_loss(network: nn.Module, inputs: Tensor, targets: Tensor) -> Tensor:
    """Cross-entropy and soft IoU along the rays that meet the object, L1 on their ends, and the camera."""
    outputs, (blocks, camera) = network(inputs), unpacked(targets)
    met = blocks.any(3)  # (N, SIDE, SIDE)
    logits, truth, owners = outputs.logits[met], blocks[met].float(), met.nonzero()[:, 0]
    chances = logits.sigmoid()
    per_ray = torch.stack([(chances * truth).sum(1), chances.sum(1) + truth.sum(1)], 1)
    both, total = per_ray.new_zeros(len(met), 2).index_add(0, owners, per_ray).unbind(1)
    cells = 2 * binary_cross_entropy_with_logits(logits, truth) + 1 - (both / (total - both)).mean()
    return cells + _ends_loss(outputs.ends, truth, met) + _camera_loss(outputs.camera, camera)


def paper_loss(network: nn.Module, inputs: Tensor, targets: Tensor) -> Tensor:
    outputs, (blocks, camera) = network(inputs), unpacked(targets)
    chances, truth = outputs.logits.sigmoid(), blocks.float()
    # The camera's head does not reach back into the encoder; scaled down, it hardly sways the validation.
    looking = 0.01 * _camera_loss(outputs.camera, camera)
    return mse_loss(chances, truth) + _PAPER_L1 * l1_loss(chances, truth) + looking


def _ends_loss(ends: Tensor, truth: Tensor, met: Tensor) -> Tensor:
    """L1 on the depths of the seen and the far side, and on their slopes, which keeps both smooth."""
    errors = torch.zeros_like(ends)  # (N, SIDE, SIDE, 2)
    errors[met] = ends[met] - torch.stack([truth.argmax(1), DEPTH - truth.flip(1).argmax(1)], 1)
    down = errors.diff(dim=1).abs() * (met[:, 1:] & met[:, :-1])[..., None]
    across = errors.diff(dim=2).abs() * (met[:, :, 1:] & met[:, :, :-1])[..., None]
    return (0.04 * errors.abs().sum() + 0.02 * (down.sum() + across.sum())) / len(truth)


def _camera_loss(values: Tensor, truth: Tensor) -> Tensor:
    errors = values - truth
    return (
        1.5 * errors[:, 0].abs() + 0.5 * errors[:, 1:3].abs().sum(1) + 0.15 * errors[:, 3:].square().sum(1)
    ).mean()


def _aligned_optimisers(network: nn.Module) -> list[torch.optim.Optimizer]:
    return muon_and_adam(network, 3e-3, 2e-3, 0.1, lambda weight: weight.ndim == 2 and len(weight) > 8)


def _paper_optimisers(network: nn.Module) -> list[torch.optim.Optimizer]:
    return [torch.optim.RMSprop(network.parameters(), lr=1e-3, alpha=0.9)]
