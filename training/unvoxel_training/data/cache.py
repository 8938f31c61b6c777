"""Preparing examples in parallel, once: each is kept as a small file."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path

import numpy as np
import torch

from unvoxel.core.errors import UnvoxelError
from unvoxel.core.files import replacing
from unvoxel_training.data.sources import Source
from unvoxel_training.status import Tracker

Arrays = dict[str, np.ndarray]
_TAKES_A_JOB = 8  # Of one file, which is then read once for them all.


def prepare(
    sources: Sequence[Source], make: Callable[[Source], Arrays], folder: Path, tracker: Tracker | None = None
) -> dict[Source, Path]:
    """The .npz file of each source's arrays. `tracker` hears of the meshes that have to be left out."""
    tracker = tracker or Tracker()

    def cached(source: Source) -> Path | None:
        try:
            path = folder / f"{source.key()}.npz"
            if path.exists():
                return path
            arrays = make(source)
        except UnvoxelError as error:
            if source.path:
                tracker.skip(source.path, error)
            return None
        with replacing(path) as file:
            np.savez(file, **arrays)  # type: ignore[arg-type]
        return path

    jobs = [list(job) for _, job in groupby(sources, lambda each: (each.path, each.take // _TAKES_A_JOB))]
    paths: list[Path | None] = []
    # Threads suffice, as the work is in kernels that release the interpreter.
    pool = ThreadPoolExecutor(torch.get_num_threads())
    try:
        for done in pool.map(lambda job: [cached(source) for source in job], jobs):
            paths += done
            tracker.advance(len(paths) / len(sources))
    finally:
        pool.shutdown(cancel_futures=True)
    return {source: path for source, path in zip(sources, paths, strict=True) if path}
