"""How a model is trained, as a TOML file states it."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from unvoxel.errors import UnvoxelError
from unvoxel_training.data.sources import Source

_ENOUGH_TAKES = 1200  # A small folder gets more takes of each mesh, up to about this many in all.


@dataclass(frozen=True)
class Recipe:
    architecture: str = "compact"
    config: dict[str, Any] = field(default_factory=dict)  # Arguments of the architecture, such as widths.
    minutes: float = 10.0  # Spent on learning; preparing the data comes on top.
    takes: int | None = None  # Random poses and sizes of each mesh.
    extra_takes: dict[str, int] = field(default_factory=dict)  # More for the files that match a pattern.
    generated: int = 0  # Generated shapes to add.
    seed: int = 0
    credits: str = ""  # For the training data; stored in the model.

    def __post_init__(self) -> None:
        if not 0 < self.minutes < float("inf"):
            raise UnvoxelError(f"Training cannot take {self.minutes} minutes. Give a number above 0.")

    @classmethod
    def read(cls, path: Path) -> "Recipe":
        try:
            return cls(**tomllib.loads(path.read_text("utf-8-sig")))
        except (OSError, TypeError, ValueError) as error:
            raise UnvoxelError(
                f"{path} is not a recipe: {error}. Compare it with docs/training.md."
            ) from error

    def sources(self, paths: list[Path]) -> list[Source]:
        """Every take of every mesh, then the generated shapes."""
        takes = self.takes or min(max(_ENOUGH_TAKES // len(paths), 1), 16)
        return [
            Source(path, take)
            for path in paths
            for take in range(
                takes + sum(more for pattern, more in self.extra_takes.items() if path.match(pattern))
            )
        ] + [Source(None, take) for take in range(self.generated)]
