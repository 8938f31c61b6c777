"""Working on the device that holds the networks.

What depends on the blocks alone is worked out on the host and uploaded, so the shape of every tensor is known
beforehand. What depends on the networks is written in torch, and stays where they are.
"""

import numpy as np
import torch
from torch import Tensor

_CACHE_ROWS = 1024  # Of about 2 KiB, so that a step finds the last one's result in the processor's cache.
_GPU_ROWS = 1 << 14


def batches(count: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def device_batches(count: int, device: torch.device) -> list[slice]:
    """Runs of rows that bound memory: short on a CPU, and long on a GPU, where each launch costs."""
    return batches(count, _CACHE_ROWS if device.type == "cpu" else _GPU_ROWS)


def upload(array: np.ndarray, device: torch.device) -> Tensor:
    """On a CPU, the same memory."""
    # CUDA has staged its own copy by the time it returns. MPS would read the array later, perhaps once freed.
    return torch.from_numpy(np.ascontiguousarray(array)).to(device, non_blocking=device.type == "cuda")


def download(tensor: Tensor) -> np.ndarray:
    """Waits for the device, so each one counts."""
    return tensor.cpu().numpy()


class Table:
    """An array that goes to each device once, when it is first needed there."""

    def __init__(self, array: np.ndarray) -> None:
        self.array = array
        self._copies: dict[torch.device, Tensor] = {}

    def on(self, device: torch.device) -> Tensor:
        if device not in self._copies:
            with torch.inference_mode(False):  # Training may want the same copy later.
                self._copies[device] = upload(self.array, device)
        return self._copies[device]
