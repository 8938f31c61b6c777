"""The processes that share a training run: one, or those that torchrun started."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from importlib import import_module
from typing import TypeVar

import torch
from torch import distributed

Value = TypeVar("Value")
_PATIENCE = timedelta(hours=24)  # The others wait while one prepares or scores. torchrun notices a death.


@dataclass(frozen=True)
class Processes:
    device: torch.device
    rank: int = 0
    size: int = 1
    local_rank: int = 0  # Among the processes of this machine.

    @property
    def leads(self) -> bool:
        """The leader keeps the clock and the checkpoints, scores, and saves the model."""
        return self.rank == 0

    def leaders(self, value: Value) -> Value:
        """The leader's `value`, on every process."""
        values = [value]
        if self.size > 1:
            distributed.broadcast_object_list(values)
        return values[0]

    def summed(self, value: torch.Tensor) -> torch.Tensor:
        if self.size > 1:
            distributed.all_reduce(value)
        return value

    def meet(self) -> None:
        if self.size > 1:
            distributed.barrier()

    @contextmanager
    def one_a_machine_first(self) -> Iterator[None]:
        """For work that is cached on disk: the rest of a machine's processes then find it done."""
        if self.local_rank > 0:
            self.meet()
        yield
        if self.local_rank == 0:
            self.meet()


@contextmanager
def joined_processes(device: torch.device) -> Iterator[Processes]:
    """Under torchrun, each process of a machine takes its own GPU."""
    if not distributed.is_available() or not distributed.is_torchelastic_launched():
        yield Processes(device)
        return
    local_rank = int(os.environ["LOCAL_RANK"])
    if device.type == "cuda":
        device = torch.device("cuda", local_rank)
        torch.cuda.set_device(device)
    # Optimisers import this, and its default arguments would then keep the group and its threads alive for
    # ever. One that is still freeing a tensor when Python ends aborts the process.
    import_module("torch.distributed.nn")
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=_PATIENCE)
    try:
        yield Processes(device, distributed.get_rank(), distributed.get_world_size(), local_rank)
    finally:
        distributed.destroy_process_group()
