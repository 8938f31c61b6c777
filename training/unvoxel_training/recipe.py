"""How a model is trained, as a TOML file states it."""

import tomllib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from unvoxel.core.errors import UnvoxelError
from unvoxel.models.store import ARCHITECTURES
from unvoxel_training.data.sources import Source
from unvoxel_training.options import TrainOptions

_TAKES_A_MINUTE = 160  # Of learning. Preparing them then adds about a tenth to the time.
_MOST_TAKES = 64
_NUMBER = (int, float)
_TYPES = {"architecture": str, "config": dict, "scratch": bool, "extra_takes": dict, "credits": str}
_POSITIVE = {"minutes": _NUMBER, "rate": _NUMBER, "steps": int, "batch": int, "takes": int}


@dataclass(frozen=True)
class Recipe:
    architecture: str | None = None  # By default the shipped model's.
    config: dict[str, Any] = field(default_factory=dict)  # Arguments of the architecture, such as widths.
    scratch: bool = False  # Start from random weights. Another architecture or a config implies it.
    minutes: float = 10.0  # Spent on learning; preparing and scoring come on top.
    steps: int | None = None  # In place of minutes.
    rate: float = 1.0  # Multiplies the learning rates.
    batch: int | None = None  # Rows in a step, over all processes.
    takes: int | None = None  # Random poses and sizes of each mesh.
    extra_takes: dict[str, int] = field(default_factory=dict)  # More for the files that match a pattern.
    generated: int = 0  # Generated shapes to add.
    seed: int = 0
    credits: str = ""  # For the training data; stored in the model.

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is None:
                continue
            if name in _TYPES and not isinstance(value, _TYPES[name]):
                raise ValueError(f"{name} cannot be {value!r}")
            if name in _POSITIVE and not (isinstance(value, _POSITIVE[name]) and 0 < value < float("inf")):  # type: ignore[arg-type]
                raise ValueError(f"{name} must be a number above 0, not {value!r}")
        counts = (self.generated, self.seed, *self.extra_takes.values())
        if not all(isinstance(count, int) and count >= 0 for count in counts):
            raise ValueError("generated, seed and extra_takes must be whole numbers from 0")

    @classmethod
    def read(cls, path: Path) -> "Recipe":
        try:
            return cls(**tomllib.loads(path.read_text("utf-8-sig")))
        except (OSError, TypeError, ValueError) as error:
            raise UnvoxelError(
                f"{path} is not a recipe: {error}. Compare it with docs/training.md."
            ) from error

    def settled(self, kind: str, options: TrainOptions) -> "Recipe":
        """With the options laid over it, and the architecture and the start decided."""
        if kind not in ARCHITECTURES:
            raise UnvoxelError(f"There is no kind of model {kind!r}. Choose {', '.join(ARCHITECTURES)}.")
        names = list(ARCHITECTURES[kind])
        architecture = options.architecture or self.architecture or names[0]
        if architecture not in names:
            raise UnvoxelError(f"The architecture {architecture!r} is unknown. Choose {' or '.join(names)}.")
        scratch = options.scratch or self.scratch or architecture != names[0] or bool(self.config)
        timed = replace(self, minutes=options.minutes, steps=None) if options.minutes else self
        takes = self.takes or (1 if architecture == "sparse" else None)  # It poses its meshes as it learns.
        return replace(timed, architecture=architecture, scratch=scratch, takes=takes)

    def sources(self, meshes: list[Source]) -> list[Source]:
        """Every take of every mesh, then the generated shapes."""
        takes = self.takes or min(max(round(_TAKES_A_MINUTE * self.minutes / len(meshes)), 1), _MOST_TAKES)
        return [
            replace(mesh, take=take) for mesh in meshes for take in range(takes + self._extra_takes(mesh))
        ] + [Source(None, take) for take in range(self.generated)]

    def _extra_takes(self, mesh: Source) -> int:
        return sum(more for glob, more in self.extra_takes.items() if mesh.path and mesh.path.match(glob))
