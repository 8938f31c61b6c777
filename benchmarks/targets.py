"""The figures that Unvoxel is held to."""

import statistics
from functools import partial
from pathlib import Path

import numpy as np
import torch

import unvoxel
from benchmarks.bench import Bench, Table, duration, timed, times
from benchmarks.models import EXAMPLES, MUG, meshes, scene, surface_of


def table(bench: Bench) -> Table:
    yield ["What", "Measured"]
    dense, simplified = _against_remesh(bench)
    yield ["Speed against Remesh + Smooth, on 32³ meshes with `--faces 0`", times(dense)]
    yield ["The same, with simplifying", times(simplified)]

    bench.panel.open(MUG)
    bench.panel.upscale()  # Starts the backend.
    stall = statistics.median(bench.panel.upscale() for _ in range(bench.repeats))
    yield ["Blender's longest stall while the mug is upscaled", duration(stall)]

    uncached = {"NUMBA_CACHE_DIR": str(bench.folder / "kernels")}
    first = bench.cold_command("upscale", EXAMPLES / "robot.vox", **uncached)
    yield ["The first command, which compiles the kernels", duration(first.seconds)]

    for name, faces in (("Time at scale 16, against 8", None), ("The same, with `--faces 0`", 0)):
        fine, usual = (
            bench.warm(partial(unvoxel.upscale, MUG, scale=scale, faces=faces)) for scale in (16, 8)
        )
        yield [name, times(fine / usual)]

    side = min(126, bench.largest)
    large, little = (_seconds_a_cell(bench, scene(bench, each)) for each in (side, round(side / 10**0.5)))
    yield ["Time for ten times the surface", times(10 * large / little)]

    if torch.cuda.is_available():
        on_gpu = partial(unvoxel.upscale, unvoxel.load(MUG), faces=0, device="cuda")
        yield ["The mug on a CUDA GPU, warm, with `faces=0`", duration(bench.warm(on_gpu))]


def _against_remesh(bench: Bench) -> np.ndarray:
    """How many times faster a batch is through the command line, without and with simplifying."""
    totals = np.zeros(3)
    for number, mesh in enumerate(meshes(bench, 2 * bench.repeats)):
        grid = bench.folder / "grid.npy"
        np.save(grid, unvoxel.load(mesh, resolution=32).filled)
        bench.panel.open(grid)
        upscale = partial(bench.command, "upscale", grid, ending="ply")
        jobs = bench.panel.remesh, partial(upscale, "--faces", 0), upscale
        for _ in range(1 + (number == 0)):  # The first model also warms each job up.
            seconds = [timed(job) for job in jobs]
        totals += seconds
    return totals[0] / totals[1:]


def _seconds_a_cell(bench: Bench, path: Path) -> float:
    return bench.upscale_seconds(path) / surface_of(path)
