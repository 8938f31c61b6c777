"""Training rows in one flat file, read at random, so that a data set need not fit in memory."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import torch

from unvoxel.core.errors import UnvoxelError
from unvoxel.core.files import replacing

_RUN_BYTES = 1 << 14  # A disk serves a run of rows this long about as fast as a single row.
_FEWEST_RUNS = 256  # In a batch, as the rows of one run come from one shape.


class StoredRows:
    """Pairs of an int8 input and an int8 target, all of one size."""

    def __init__(
        self, path: Path, inputs: int, targets: int, parts: Iterable[tuple[np.ndarray, ...]]
    ) -> None:
        """The rows at `path`. If missing, they are written from `parts`: (n, inputs), (n, targets)."""
        if not path.exists():
            with replacing(path) as file:
                file.writelines(np.hstack(part).tobytes() for part in parts)
                if file.tell() == 0:
                    raise UnvoxelError(
                        "None of the meshes gave examples to learn from. Add more solid meshes."
                    )
        self._path, self._inputs, self._width = path, inputs, inputs + targets
        self._count = path.stat().st_size // self._width

    def __len__(self) -> int:
        return self._count

    def draw(self, count: int, seed: int, step: int) -> np.ndarray:
        """(count,) the rows of a step's batch: short runs from random places."""
        length = max(min(_RUN_BYTES // self._width, count // _FEWEST_RUNS), 1)
        starts = np.random.default_rng([seed, step]).integers(len(self), size=-(-count // length))
        return (starts[:, None] + np.arange(length)).ravel()[:count] % len(self)

    def take(self, indices: np.ndarray, device: torch.device) -> tuple[torch.Tensor, torch.Tensor]:
        """Rows are read, not mapped, so that the process stays small however large the file is."""
        rows = np.empty((len(indices), self._width), np.int8)
        starts = np.flatnonzero(np.diff(indices, prepend=-2) != 1).tolist()
        with self._path.open("rb", buffering=0) as file:
            for start, end in zip(starts, [*starts[1:], len(indices)], strict=True):
                file.seek(int(indices[start]) * self._width)
                file.readinto(rows[start:end].data)
        there = torch.from_numpy(rows).to(device)
        return there[:, : self._inputs], there[:, self._inputs :]


def example_arrays(examples: list[Path], *names: str) -> Iterator[tuple[np.ndarray, ...]]:
    """The named arrays of each example that has them."""
    for path in examples:
        with np.load(path) as arrays:
            if names[0] in arrays:
                yield tuple(arrays[name] for name in names)


def example_rows(inputs: int, targets: int, examples: list[Path], path: Path) -> StoredRows:
    """From examples that hold their rows as "inputs" and "targets", of those widths."""
    return StoredRows(path, inputs, targets, example_arrays(examples, "inputs", "targets"))
