"""A stage's state between steps, and its file."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from unvoxel.core.errors import UnvoxelError
from unvoxel.core.files import replacing

Tensors = dict[str, Tensor]
_VERSION = 1


@dataclass
class Checkpoint:
    step: int = 0
    done: float = 0.0  # From 0 to 1.
    curve: list[tuple[float, float | None, float]] = field(default_factory=list)  # Done, and both losses.
    parts: dict[str, Tensors] = field(default_factory=dict)  # Weights "now" and "best"; optimisers' states.

    def capture(self, network: nn.Module, optimisers: list[torch.optim.Optimizer]) -> None:
        """Take the present state. It becomes the best if the curve's last validation loss is its lowest."""
        self.parts["now"] = _copied(network.state_dict())
        *earlier, last = (validation for _, _, validation in self.curve)
        if not earlier or last < min(earlier):
            self.parts["best"] = _copied(self.parts["now"])
        for number, optimiser in enumerate(optimisers):
            for index, state in optimiser.state_dict()["state"].items():
                self.parts[f"{number}:{index}"] = _copied(state)

    def restore(self, network: nn.Module, optimisers: list[torch.optim.Optimizer]) -> None:
        network.load_state_dict(self.parts["now"])
        for number, optimiser in enumerate(optimisers):
            states = {
                int(part.split(":")[1]): state
                for part, state in self.parts.items()
                if part.startswith(f"{number}:")
            }
            optimiser.load_state_dict(optimiser.state_dict() | {"state": states})

    def write(self, path: Path) -> None:
        tensors = {f"{part}/{name}": t for part, named in self.parts.items() for name, t in named.items()}
        about = {"version": _VERSION, "step": self.step, "done": self.done, "curve": self.curve}
        with replacing(path) as file:
            file.write(save(tensors, {"unvoxel_checkpoint": json.dumps(about)}))
            file.flush()
            os.fsync(file.fileno())  # Or a power cut could lose this checkpoint and the last one.

    @classmethod
    def read(cls, path: Path) -> "Checkpoint":
        """The one at `path`, or an empty one if there is none."""
        if not path.exists():
            return cls()
        parts: dict[str, Tensors] = {}
        try:
            with safe_open(path, "pt") as file:
                about = json.loads(file.metadata()["unvoxel_checkpoint"])
                for key in file.keys():  # noqa: SIM118
                    part, name = key.split("/")
                    parts.setdefault(part, {})[name] = file.get_tensor(key).clone()
        except (SafetensorError, ValueError, KeyError, TypeError) as error:
            raise UnvoxelError(f"The checkpoint {path} is damaged. Delete it and resume.") from error
        if about["version"] > _VERSION:
            raise UnvoxelError(f"The checkpoint {path} was made by a newer Unvoxel. Update Unvoxel.")
        return cls(about["step"], about["done"], [tuple(point) for point in about["curve"]], parts)


def _copied(tensors: Tensors) -> Tensors:
    return {
        name: tensor.detach().to("cpu", copy=True, memory_format=torch.contiguous_format)
        for name, tensor in tensors.items()
    }
