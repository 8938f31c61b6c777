"""Our marching cubes beside scikit-image's, on the same field."""

from functools import partial

import numpy as np
from skimage.measure import marching_cubes

import unvoxel
from benchmarks.bench import Bench, Table, duration
from benchmarks.models import MUG
from unvoxel.field.bounded import Field
from unvoxel.field.promises import hold_to_blocks
from unvoxel.field.surroundings import Surroundings, settled
from unvoxel.models.device import choose_device
from unvoxel.models.store import find_model, ready_model
from unvoxel.options import Options
from unvoxel.surface.mesher.marching import march
from unvoxel.upscaling.pipeline import predict


def table(bench: Bench) -> Table:
    yield ["Scale", "Triangles", "Ours", "scikit-image, dense grid", "scikit-image, cell by cell"]
    options = Options()
    model = ready_model(find_model(options.model), choose_device(options.device))
    surroundings = Surroundings.of(settled(unvoxel.load(MUG), options), options)
    field = hold_to_blocks(predict(model, surroundings), surroundings)
    for scale in (4, 8):
        patches = field.sample(slice(None), tuple(np.linspace(0, 1, scale + 2)))
        jobs = (
            partial(march, field, scale),
            partial(marching_cubes, _dense(field, patches), 0),
            partial(_cell_by_cell, patches),
        )
        count = len(march(field, scale)[1])
        yield [str(scale), f"{count:,}", *(duration(bench.warm(job, primed=True)) for job in jobs)]


def _dense(field: Field, patches: np.ndarray) -> np.ndarray:
    """The (N, n, n, n) samples of the surface's cells in one grid, which elsewhere holds only the side."""
    steps, low, high = patches.shape[1] - 1, field.cells.min(0), field.cells.max(0)
    solid = field.lattice.filled[tuple(map(slice, low, high + 1))]
    grid = np.pad(np.kron(np.where(solid, 1, -1), np.ones((steps,) * 3)), (0, 1), "edge").astype(np.float32)
    for corner, patch in zip((field.cells - low) * steps, patches, strict=True):
        grid[tuple(map(slice, corner, corner + steps + 1))] = patch
    return grid


def _cell_by_cell(patches: np.ndarray) -> None:
    for patch in patches:
        if patch.min() < 0 < patch.max():
            marching_cubes(patch, 0)
