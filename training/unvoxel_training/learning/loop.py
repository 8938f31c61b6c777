"""The training loop that every network shares, on one process or many."""

import math
import time
from bisect import bisect
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from unvoxel.models.device import fast_dtype
from unvoxel_training.learning.checkpoint import Checkpoint
from unvoxel_training.learning.processes import Processes

# When a stage is validated and saved, at least. Fine-tuning on few models can be at its best very early.
_CHECKS = (0.025, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.55, 0.7, 0.85, 1)
_MOST_UNSAVED_SECONDS = 60
_VALIDATION_BATCHES = 6
_WARM_STEPS = 30


class Rows(Protocol):
    """What a stage learns from. A row may be stored, or made on demand from its number."""

    def __len__(self) -> int:
        """Validation takes evenly spaced rows below this."""

    def draw(self, count: int, seed: int, step: int) -> np.ndarray:
        """(count,) the rows of a step's batch."""

    def take(self, indices: np.ndarray, device: torch.device) -> tuple[Any, ...]:
        """Some rows, as the arguments of the stage's loss."""


@dataclass(frozen=True)
class Stage:
    """One network's share of a training run."""

    name: str
    network: nn.Module
    share: float  # Of the run's time or steps.
    rows: Callable[[list[Path], Path], Rows]  # From prepared examples, cached at a path.
    loss: Callable[..., Tensor]  # The mean over some rows, from the network and what `take` gives.
    optimisers: Callable[[nn.Module], list[torch.optim.Optimizer]]
    batch: int  # Rows in a step, over all processes.
    piece: int  # Rows that a CPU works on at a time, so that they stay in its cache.
    # For fine-tuning. Without them, `optimisers` serve at a lower rate.
    tuners: Callable[[nn.Module], list[torch.optim.Optimizer]] | None = None


@dataclass(frozen=True)
class Plan:
    """How long and how boldly a stage learns."""

    seconds: float
    steps: int | None = None  # In place of `seconds`, for a run that can be repeated exactly.
    rate: float = 1.0  # Of the optimisers' learning rates.
    seed: int = 0


def learn(
    stage: Stage, training: Rows, validation: Rows, plan: Plan, state: Checkpoint, processes: Processes
) -> Iterator[bool]:
    """Train on from `state`, yielding after each step whether `state` now holds all that a resume needs.

    Time that the caller spends between steps is not counted.
    """
    network, optimisers = stage.network, stage.optimisers(stage.network)
    peaks = [plan.rate * group["lr"] for group in _groups(optimisers)]
    objective: nn.Module = _Objective(stage)
    shared = (
        DistributedDataParallel(objective, find_unused_parameters=True) if processes.size > 1 else objective
    )
    if state.curve:
        state.restore(network, optimisers)
    else:
        state.curve.append((0.0, None, _validate(stage, objective, validation, processes)))
        state.capture(network, optimisers)
    losses, unsaved = [], 0.0
    while state.done < 1:
        started = time.perf_counter()
        for group, peak in zip(_groups(optimisers), peaks, strict=True):
            group["lr"] = peak * min((state.step + 1) / _WARM_STEPS, 1, 1.5 * (1 - state.done))
        network.train().zero_grad()
        batch = training.draw(max(stage.batch, processes.size), plan.seed, state.step)
        losses.append(_mean_loss(stage, shared, training, batch, processes, (plan.seed, state.step + 1)))
        for optimiser in optimisers:
            optimiser.step()
        seconds = processes.leaders(time.perf_counter() - started)
        state.step, unsaved = state.step + 1, unsaved + seconds
        state.done = min(state.step / plan.steps if plan.steps else state.done + seconds / plan.seconds, 1)
        due = bisect(_CHECKS, state.done) > bisect(_CHECKS, state.curve[-1][0])
        due = due or unsaved > _MOST_UNSAVED_SECONDS
        if due:
            state.curve.append(
                (state.done, float(np.mean(losses)), _validate(stage, objective, validation, processes))
            )
            state.capture(network, optimisers)
            losses, unsaved = [], 0.0
        yield due


def _groups(optimisers: list[torch.optim.Optimizer]) -> list[dict[str, Any]]:
    return [group for optimiser in optimisers for group in optimiser.param_groups]


class _Objective(nn.Module):
    """A stage's loss as a module, for DistributedDataParallel to wrap."""

    def __init__(self, stage: Stage) -> None:
        super().__init__()
        self.network, self._loss = stage.network, stage.loss

    def forward(self, *taken: Any) -> Tensor:
        return self._loss(self.network, *taken)


def _mean_loss(
    stage: Stage,
    objective: nn.Module,
    rows: Rows,
    indices: np.ndarray,
    processes: Processes,
    seed: tuple[int, int],
) -> float:
    """The loss over some rows, of which each process takes a part. If enabled, gradients are gathered too."""
    device = processes.device
    piece = stage.piece if device.type == "cpu" else stage.batch
    first, end = (len(indices) * rank // processes.size for rank in (processes.rank, processes.rank + 1))
    total = torch.zeros((), device=device)
    for start in range(first, end, piece):
        # Noise follows the rows and not the process, so several, or a resumed run, draw what one would.
        torch.manual_seed(hash((*seed, start)))
        chosen = indices[start : min(start + piece, end)]
        taken = rows.take(chosen, device)
        waits = isinstance(objective, DistributedDataParallel) and start + piece < end
        with objective.no_sync() if waits else nullcontext():  # type: ignore[operator]
            with torch.autocast(device.type, torch.bfloat16, enabled=fast_dtype(device) == torch.bfloat16):
                loss = objective(*taken) * (len(chosen) / len(indices))
            if loss.requires_grad:
                (loss * processes.size).backward()  # The processes' gradients are averaged.
        total += loss.detach()
    return processes.summed(total).item()


@torch.no_grad()
def _validate(stage: Stage, objective: nn.Module, rows: Rows, processes: Processes) -> float:
    stage.network.eval()
    count = min(len(rows), _VALIDATION_BATCHES * stage.batch)
    loss = _mean_loss(
        stage, objective, rows, np.linspace(0, len(rows) - 1, count).astype(int), processes, (0, 0)
    )
    return loss if math.isfinite(loss) else math.inf
