"""Muon for a network's matrices, which it learns in fewer steps than Adam does, and Adam for the rest."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from unvoxel.models.device import fast_dtype

_MOMENTUM = 0.95
_QUINTIC = (3.4445, -4.775, 2.0315)  # Five rounds take every singular value close to 1.
_ADAM_RMS = 0.2  # Updates are scaled to the size of Adam's, so that the rates mean the same.


def muon_and_adam(
    network: nn.Module,
    muon_rate: float,
    adam_rate: float,
    decay: float = 0.0,
    is_matrix: Callable[[Tensor], bool] = lambda weight: weight.ndim > 1,
) -> list[torch.optim.Optimizer]:
    """Checkpoints number the weights within each optimiser, so a network's `is_matrix` must not change."""
    weights = list(network.parameters())
    return [
        Muon(filter(is_matrix, weights), {"lr": muon_rate, "decay": decay}),
        torch.optim.Adam([weight for weight in weights if not is_matrix(weight)], adam_rate, foreach=True),
    ]


class Muon(torch.optim.Optimizer):
    """Torch's own takes no kernels, and works in bfloat16 even where the processor has to emulate it."""

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for weight in (each for each in group["params"] if each.grad is not None):
            gradient, state = weight.grad.flatten(1), self.state[weight]
            if not state:
                state["momentum_buffer"] = torch.zeros_like(gradient)
            momentum = state["momentum_buffer"].lerp_(gradient, 1 - _MOMENTUM)
            update = _orthogonalised(gradient.lerp(momentum, _MOMENTUM).to(fast_dtype(weight.device)))
            rate = group["lr"] * _ADAM_RMS * max(update.shape) ** 0.5
            weight.mul_(1 - group["lr"] * group["decay"]).sub_(update.reshape(weight.shape), alpha=rate)


def _orthogonalised(matrix: Tensor) -> Tensor:
    """By Newton-Schulz iteration, which is cheaper on a wide matrix than on its transpose."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    linear, cubic, quintic = _QUINTIC
    matrix = matrix / matrix.norm().clamp(min=1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = matrix.addmm(gram.addmm(gram, gram, beta=cubic, alpha=quintic), matrix, beta=linear)
    return matrix
