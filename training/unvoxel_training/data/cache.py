"""Preparing examples in parallel, once: each is kept as a small file."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from unvoxel.errors import UnvoxelError
from unvoxel_training.data.sources import Source

Arrays = dict[str, np.ndarray]


def prepare(sources: Sequence[Source], make: Callable[[Source], Arrays], folder: Path) -> list[Path]:
    """The .npz file of each source's arrays. Meshes that cannot be read are reported and left out."""
    folder.mkdir(parents=True, exist_ok=True)
    skipped: dict[Path | None, str] = {}

    def cached(source: Source) -> Path | None:
        path = folder / f"{source.key()}.npz"
        if not path.exists():
            try:
                arrays = make(source)
            except UnvoxelError as error:
                skipped[source.path] = str(error)
                return None
            partial = path.with_suffix(f".{os.getpid()}-{id(arrays)}.part")
            with partial.open("wb") as file:
                np.savez(file, **arrays)  # type: ignore[arg-type]
            partial.replace(path)
        return path

    # Threads suffice, as the work is in kernels that release the interpreter.
    pool = ThreadPoolExecutor(torch.get_num_threads())
    try:
        paths = list(tqdm(pool.map(cached, sources), "Preparing", len(sources), disable=None))
    finally:
        pool.shutdown(cancel_futures=True)
    for path, reason in skipped.items():
        print(f"Skipped {path}: {reason}")
    return [path for path in paths if path]
