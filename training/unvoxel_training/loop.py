"""The training loop that every network shares."""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save
from torch import Tensor, nn
from tqdm import tqdm

from unvoxel.formats.files import replacing
from unvoxel.networks.device import fast_dtype
from unvoxel_training.data.rows import Rows

_CHECKS = 12  # Validations in a stage. Each is also a checkpoint.
_VALIDATION_BATCHES = 8


@dataclass(frozen=True)
class Stage:
    """One network's share of a training run."""

    name: str
    network: nn.Module
    share: float  # Of the run's time.
    rows: Callable[[list[Path], Path], Rows]  # From prepared examples, cached at a path.
    loss: Callable[[nn.Module, Tensor, Tensor], Tensor]  # Of the network, inputs and targets.
    optimisers: Callable[[nn.Module], list[torch.optim.Optimizer]]
    batch: int
    piece: int  # Rows that a CPU works on at a time, so that they stay in its cache.


def train_stage(
    stage: Stage, training: Rows, validation: Rows, seconds: float, seed: int, checkpoint: Path
) -> float:
    """Train until `seconds` are spent, going on from `checkpoint` if there is one.

    Leaves the network with the weights that did best on `validation`, and returns their loss.
    """
    network, optimisers = stage.network, stage.optimisers(stage.network)
    groups = [(group, group["lr"]) for optimiser in optimisers for group in optimiser.param_groups]
    step, spent, best_loss, best = 0, 0.0, _validate(stage, validation), _weights(network)
    if checkpoint.exists():
        step, spent, best_loss, best = _resume(checkpoint, network, optimisers)
    with tqdm(desc=stage.name, total=round(seconds), initial=round(spent), unit="s", disable=None) as bar:
        while spent < seconds:
            started, next_check = time.perf_counter() - spent, min(spent + seconds / _CHECKS, seconds)
            while spent < next_check:
                for group, peak in groups:
                    group["lr"] = peak * min((step + 1) / 30, 1, 1.5 * (1 - spent / seconds))
                network.train().zero_grad()
                _mean_loss(stage, training, training.draw(stage.batch, seed, step))
                for optimiser in optimisers:
                    optimiser.step()
                step, spent = step + 1, time.perf_counter() - started
                bar.update(round(min(spent, seconds)) - bar.n)
            loss = _validate(stage, validation)
            if loss < best_loss:
                best_loss, best = loss, _weights(network)
            _save(checkpoint, network, optimisers, (step, spent, best_loss), best)
            bar.write(f"{stage.name}: step {step}, {spent:.0f} s, validation loss {loss:.5f}", sys.stderr)
    network.eval().load_state_dict(best)
    return best_loss


def _mean_loss(stage: Stage, rows: Rows, indices: np.ndarray) -> float:
    """The loss over some rows. With gradients enabled, they are accumulated too."""
    device = next(stage.network.parameters()).device
    piece = stage.piece if device.type == "cpu" else stage.batch
    total = torch.zeros((), device=device)
    with torch.autocast(device.type, torch.bfloat16, enabled=fast_dtype(device) == torch.bfloat16):
        for start in range(0, len(indices), piece):
            inputs, targets = rows.take(indices[start : start + piece], device)
            loss = stage.loss(stage.network, inputs, targets) * len(inputs) / len(indices)
            if loss.requires_grad:
                loss.backward()
            total += loss.detach()
    return total.item()


@torch.no_grad()
def _validate(stage: Stage, rows: Rows) -> float:
    stage.network.eval()
    count = min(len(rows), _VALIDATION_BATCHES * stage.batch)
    return _mean_loss(stage, rows, np.linspace(0, len(rows) - 1, count).astype(int))


def _weights(network: nn.Module) -> dict[str, Tensor]:
    return {name: tensor.clone() for name, tensor in network.state_dict().items()}


def _save(
    path: Path,
    network: nn.Module,
    optimisers: list[torch.optim.Optimizer],
    counters: tuple[int, float, float],
    best: dict[str, Tensor],
) -> None:
    tensors = {"counters": torch.tensor(counters, dtype=torch.float64)}
    parts = {"now": network.state_dict(), "best": best}
    for number, optimiser in enumerate(optimisers):
        parts |= {f"{number}:{index}": state for index, state in optimiser.state_dict()["state"].items()}
    tensors |= {f"{part}/{name}": tensor for part, named in parts.items() for name, tensor in named.items()}
    with replacing(path) as file:
        file.write(save({name: tensor.cpu().contiguous() for name, tensor in tensors.items()}))


def _resume(
    path: Path, network: nn.Module, optimisers: list[torch.optim.Optimizer]
) -> tuple[int, float, float, dict[str, Tensor]]:
    """Restore the network and its optimisers. Returns the step, seconds spent, best loss and best weights."""
    tensors = load_file(path)
    step, spent, best_loss = tensors.pop("counters").tolist()
    parts: dict[str, dict[str, Tensor]] = {}
    for key, tensor in tensors.items():
        part, name = key.split("/")
        parts.setdefault(part, {})[name] = tensor
    network.load_state_dict(parts["now"])
    for number, optimiser in enumerate(optimisers):
        parameters = [parameter for group in optimiser.param_groups for parameter in group["params"]]
        for index, parameter in enumerate(parameters):
            state = parts[f"{number}:{index}"]
            optimiser.state[parameter] = {
                name: tensor.to(parameter.device) if tensor.ndim else tensor for name, tensor in state.items()
            }
    return int(step), spent, best_loss, parts["best"]
