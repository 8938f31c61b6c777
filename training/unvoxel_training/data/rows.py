"""Training rows in one flat file, read at random, so that a data set need not fit in memory."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch

from unvoxel.errors import UnvoxelError
from unvoxel.formats.files import replacing

_RUN_BYTES = 1 << 15


class Rows:
    """Pairs of an int8 input and an int8 target, all of one size."""

    def __init__(self, path: Path, inputs: int, targets: int) -> None:
        self._rows = np.memmap(path, np.int8, "r").reshape(-1, inputs + targets)
        self._inputs = inputs

    @classmethod
    def cached(
        cls, path: Path, inputs: int, targets: int, parts: Iterable[tuple[np.ndarray, np.ndarray]]
    ) -> "Rows":
        """The rows at `path`. If missing, they are written from `parts`: (n, inputs), (n, targets)."""
        if not path.exists():
            with replacing(path) as file:
                for part in parts:
                    file.write(np.hstack(part).tobytes())
                if file.tell() == 0:
                    raise UnvoxelError(
                        "None of the meshes gave examples to learn from. Add more solid meshes."
                    )
        return cls(path, inputs, targets)

    def __len__(self) -> int:
        return len(self._rows)

    def draw(self, count: int, seed: int, step: int) -> np.ndarray:
        """The rows of a step's batch. Successive steps read on from the same random places.

        A disk serves such runs many times faster than single rows, which matters once they are not cached.
        """
        run, offset = divmod(step, max(_RUN_BYTES // self._rows.shape[1], 1))
        return np.sort(
            (np.random.default_rng([seed, run]).integers(len(self), size=count) + offset) % len(self)
        )

    def take(self, indices: np.ndarray, device: torch.device) -> tuple[torch.Tensor, torch.Tensor]:
        rows = torch.from_numpy(self._rows[indices]).to(device)
        return rows[:, : self._inputs], rows[:, self._inputs :]
