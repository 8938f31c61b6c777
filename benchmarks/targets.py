"""The figures that Unvoxel is held to."""

import statistics
from functools import partial
from pathlib import Path

import numpy as np
import torch

import unvoxel
from benchmarks.bench import Bench, Table, duration, memory, timed, times
from benchmarks.models import EXAMPLES, MUG, meshes, scene, surface_of


def table(bench: Bench) -> Table:
    yield ["What", "Measured", "Must", "Aim"]
    dense, simplified = _against_remesh(bench)
    yield ["Faster than Remesh + Smooth at 32³, with `--faces 0`", times(dense), "2 times", "4 times"]
    yield ["The same, with simplifying", times(simplified), "", "2 times"]

    bench.panel.open(MUG)
    click = bench.warm(bench.panel.upscale)
    stall = statistics.median(bench.panel.upscale() for _ in range(bench.repeats))
    yield ["Warm click to a coloured, simplified mesh, 32³", duration(click), "0.6 s", "0.25 s"]
    yield ["Longest stall of Blender in that job", duration(stall), "0.1 s", "30 ms"]

    small = ("upscale", EXAMPLES / "robot.vox")
    yield [
        "Cold `unvoxel upscale` of a small model",
        duration(bench.cold_command(*small).seconds),
        "3 s",
        "1.5 s",
    ]
    first = bench.cold_command(*small, NUMBA_CACHE_DIR=str(bench.folder / "kernels"))
    yield ["The same, the one time that it compiles the kernels", duration(first.seconds), "", ""]

    for name, faces in (("32³ to 512³, against 256³", None), ("The same, with `--faces 0`", 0)):
        fine, usual = (
            bench.warm(partial(unvoxel.upscale, MUG, scale=scale, faces=faces)) for scale in (16, 8)
        )
        yield [name, times(fine / usual), "5 times", "3 times"]

    side = min(126, bench.largest)
    cold = bench.cold_command("upscale", scene(bench, side))
    measured = f"{duration(cold.seconds)}, {memory(cold.peak_bytes)}"
    yield [f"A {side}³ scene at scale 8, cold", measured, "30 s, 3 GiB", "8 s, 1 GiB"]
    large, little = (_seconds_a_cell(bench, scene(bench, each)) for each in (side, round(side / 10**0.5)))
    yield ["Time for ten times the surface", times(10 * large / little), "12 times", "10 times"]

    on_gpu = partial(unvoxel.upscale, unvoxel.load(MUG), faces=0, device="cuda")
    measured = duration(bench.warm(on_gpu)) if torch.cuda.is_available() else "Unmeasured"
    yield ["32³ to a 256³ mesh with a CUDA GPU, warm", measured, "25 ms", "8 ms"]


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
