"""Times upscaling through each door, beside Blender's Remesh + Smooth. Run `python -m benchmarks.upscale`."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import ndimage
from tools.build_extension import ROOT
from tools.comparison import blender_with_unvoxel, remeshed

import unvoxel

COLUMNS = [
    "Remesh + Smooth",
    "API, `faces=0`",
    "API",
    "API, texture",
    "Panel",
    "Command line, cold",
    "Peak memory",
]


def hills(side: int) -> np.ndarray:
    """(side, side, side / 2, 4) uint8: rough ground in three colours, with overhangs."""
    noise = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(side, side, side // 2)), 3)
    height = np.linspace(-1, 1, side // 2) * side / 32
    ground = noise / noise.std() / 2 - height
    colours = np.array([(120, 100, 80, 255), (90, 160, 70, 255), (230, 230, 235, 255)], np.uint8)
    return colours[np.digitize(height + noise / noise.std() / 9, [-0.3, 0.4])] * (ground > 0)[..., None]


def seconds(job: Callable[[], object]) -> float:
    """The median of five warm runs, or the time of one that is slow anyway."""
    times: list[float] = []
    while len(times) < 6 and sum(times) < 8:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:] or times)


def cold_run(model: Path, out: Path) -> tuple[float, float]:
    """Seconds and peak GiB of the command in a process of its own."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "unvoxel", "upscale", str(model), "-o", str(out)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as child:
        peak = 0
        while child.poll() is None:  # A child's own accounting would include this process's memory.
            lines = Path(f"/proc/{child.pid}/status").read_text().splitlines()
            peak = max([peak, *(int(line.split()[1]) for line in lines if line.startswith("VmHWM"))])
            time.sleep(0.02)
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, command)
    return time.perf_counter() - start, peak / 2**20


def press_upscale(bpy: Any, blocks: Any) -> None:
    blocks.hide_set(False)
    blocks.select_set(True)
    bpy.context.view_layer.objects.active = blocks
    bpy.ops.unvoxel.upscale()
    bpy.data.objects.remove(bpy.context.object)


def row(bpy: Any, model: Path, folder: Path) -> Iterator[str]:
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.unvoxel.import_voxels(filepath=str(model), block_size=1)
    blocks = bpy.context.object
    yield f"{model.stem}, {' × '.join(map(str, unvoxel.load(model).labels.shape))}"
    for job in (
        lambda: bpy.data.meshes.remove(remeshed(bpy, blocks, 1)),
        partial(unvoxel.upscale, model, faces=0),
        partial(unvoxel.upscale, model),
        partial(unvoxel.upscale, model, texture=True),
        partial(press_upscale, bpy, blocks),
    ):
        yield f"{seconds(job):.2f} s"
    yield from "{:.1f} s|{:.2f} GiB".format(*cold_run(model, folder / "result.glb")).split("|")


def main() -> None:
    print(f"{os.cpu_count()} cores\n\n| Model | {' | '.join(COLUMNS)} |\n|---|{'---|' * len(COLUMNS)}")
    with blender_with_unvoxel() as bpy, tempfile.TemporaryDirectory() as name:
        folder, models = Path(name), sorted((ROOT / "examples").glob("*.vox"))
        for side in (8, 126):
            models.append(folder / f"hills-{side}.npy")
            np.save(models[-1], hills(side))
        for model in models:
            print(f"| {' | '.join(row(bpy, model, folder))} |", flush=True)


if __name__ == "__main__":
    main()
