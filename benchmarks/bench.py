"""What the parts share: the settings of a run, its clocks and its way of writing figures."""

import io
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from tools.comparison import blender_with_unvoxel

import unvoxel
from benchmarks.panel import Panel
from unvoxel import cli
from unvoxel.doctor import sample_blocks

Table = Iterator[list[str]]  # The headings, then the rows.
NONE = "–"
_ENOUGH = 1.0  # Seconds of one job's runs, after which it is not repeated.


class Cold(NamedTuple):
    """A job in a process of its own."""

    seconds: float
    peak_bytes: float


@dataclass
class Bench:
    folder: Path  # For inputs and results.
    stack: ExitStack
    repeats: int
    largest: int
    meshes: Path | None
    photos: Path | None
    _upscales: dict[Path, float] = field(default_factory=dict)

    @cached_property
    def panel(self) -> Panel:
        return Panel(self.stack.enter_context(blender_with_unvoxel()))

    def warm(self, job: Callable[[], object], primed: bool = False) -> float:
        """The median seconds of a job. Its first run does not count, unless like work has `primed` it."""
        if not primed:
            job()
        times = [timed(job)]
        while len(times) < self.repeats and sum(times) < _ENOUGH:
            times.append(timed(job))
        return statistics.median(times)

    def upscale_seconds(self, model: Path) -> float:
        """Through the API, with default options. Parts that ask alike share one measurement."""
        if model not in self._upscales:
            unvoxel.upscale(sample_blocks())
            self._upscales[model] = self.warm(partial(unvoxel.upscale, model), primed=True)
        return self._upscales[model]

    def cold(self, *arguments: object, **variables: str) -> Cold:
        """Python with these arguments and environment variables."""
        launch = Path(__file__).with_name("launch.py")
        command = [sys.executable, "-I", str(launch), sys.executable, *map(str, arguments)]
        ended = subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)
        if ended.returncode:
            raise RuntimeError(ended.stderr)
        return Cold(*map(float, ended.stdout.split()))

    def cold_command(self, *arguments: object, **variables: str) -> Cold:
        return self.cold("-m", "unvoxel", *arguments, "-o", self.folder / "result.glb", **variables)

    def command(self, *arguments: object, ending: str = "glb") -> None:
        """The command line within this process, as for the later files of a batch."""
        said = io.TextIOWrapper(io.BytesIO(), "utf-8")
        with redirect_stdout(said), redirect_stderr(said):
            code = cli.main([*map(str, arguments), "-o", str(self.folder / f"result.{ending}")])
        if code:
            said.seek(0)
            raise RuntimeError(said.read())


def timed(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def duration(seconds: float) -> str:
    if seconds < 0.0995:
        return f"{1000 * seconds:.{int(seconds < 0.00995)}f} ms"
    return f"{seconds:.{1 + (seconds < 0.995)}f} s"


def memory(size: float) -> str:
    return f"{size / 2**30:.2f} GiB"


def times(ratio: float) -> str:
    return f"{ratio:.1f} times"
