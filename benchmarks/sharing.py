"""A job alone and beside its twin, by each door: `python -m benchmarks.sharing`. Keep the machine idle.

The last column repeats the lone job with OpenMP's own waiting, which Unvoxel shortens.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

EXAMPLES = Path(__file__).parents[1] / "examples"
_STOCK = {"GOMP_SPINCOUNT": "300000", "KMP_BLOCKTIME": "200"}
# Each does one job for each line that it reads, and then writes a line with "done" in it.
_LOOP = "import sys, subprocess, unvoxel\nfor _ in sys.stdin:\n    {}\n    print('\"done\"', flush=True)"
_COMMAND = "subprocess.run([sys.executable, '-m', 'unvoxel', *sys.argv[1:]], check=True, capture_output=True)"
_STATUE = str(EXAMPLES / "statue.vox")
DOORS = {
    "upscale-api": ["-c", _LOOP.format("unvoxel.upscale(sys.argv[1])"), _STATUE],
    "upscale-command": ["-c", _LOOP.format(_COMMAND), "upscale", _STATUE, "-o", "out.glb"],
    "photo-api": ["-c", _LOOP.format("unvoxel.from_photo('photo.png')")],
    "photo-command": ["-c", _LOOP.format(_COMMAND), "photo", "photo.png", "-o", "out.glb"],
    "photo-panel": ["-m", "unvoxel.worker", "."],
}


class Backend:
    def __init__(self, door: str, variables: dict[str, str], stack: ExitStack) -> None:
        self.folder = Path(stack.enter_context(TemporaryDirectory()))
        request = {"task": "photo", "path": "photo.png", "marks": [], "options": {}}
        (self.folder / "request.json").write_text(json.dumps(request | {"version": version("unvoxel")}))
        np.savez(self.folder / "input.npz")
        own = {name: value for name, value in os.environ.items() if name not in _STOCK}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
        process = subprocess.Popen(
            [sys.executable, *DOORS[door]], cwd=self.folder, env=own | variables, **pipes
        )
        self.process = stack.enter_context(process)


def seconds(backends: Sequence[Backend]) -> float:
    """Until all have done a job that they begin at once."""
    for backend in backends:
        photo = Image.open(EXAMPLES / "toys.jpg")
        photo.putpixel((0, 0), tuple(os.urandom(3)))  # A backend remembers the photos that it has seen.
        photo.save(backend.folder / "photo.png")
    start = time.perf_counter()
    for backend in backends:
        backend.process.stdin.write("\n")
    for backend in backends:
        line = next(line for line in backend.process.stdout if '"done"' in line or '"error"' in line)
        assert '"done"' in line, line
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.sharing", description=__doc__)
    parser.add_argument("doors", nargs="*", help=f"Of {', '.join(DOORS)}. By default all")
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    print("| Job | Alone | Two at once | Ratio | Alone, with OpenMP's waiting |\n|---|---|---|---|---|")
    for door in args.doors or DOORS:
        with ExitStack() as stack:
            first, second, stock = (Backend(door, variables, stack) for variables in ({}, {}, _STOCK))
            for backend in (first, second, stock):
                seconds([backend])
            # In turns, so that a change in the machine's load meets all three alike.
            rounds = [list(map(seconds, ([first], [first, second], [stock]))) for _ in range(args.repeats)]
        alone, both, spinning = map(statistics.median, zip(*rounds, strict=True))
        print(
            f"| {door} | {alone:.2f} s | {both:.2f} s | {both / alone:.1f} | {spinning:.2f} s |", flush=True
        )


if __name__ == "__main__":
    main()
