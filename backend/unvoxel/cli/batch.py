"""What the commands that make files share: where results go, what they may replace, and what is said."""

import argparse
import gc
import sys
import time
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from unvoxel.cli.terminal import say
from unvoxel.core.errors import UnvoxelError, explanation
from unvoxel.core.files import about, check_output, identities
from unvoxel.core.seal import check_replaceable


class Made(NamedTuple):
    save: Callable[[Path], None]
    summary: str
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Job:
    sources: list[Path]
    targets: list[Path]
    make: Callable[[], Iterable[Made]]  # The slow work, with a result for each target.
    textured: bool = False

    def __str__(self) -> str:
        return ", ".join(map(str, self.sources)) if len(self.sources) <= 4 else f"{len(self.sources)} inputs"


def add_output(parser: argparse.ArgumentParser, formats: tuple[str, ...], about_formats: str = "") -> None:
    parser.add_argument("-o", "--out", required=True, help="A file, or a folder if it ends in /")
    parser.add_argument(
        "--format", choices=formats, help=f"By default OUT's ending, or glb in a folder. {about_formats}"
    )
    add_overwrite(parser)


def add_overwrite(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--overwrite",
        action="store_true",
        help="Also replace files that Unvoxel did not write, or that have been changed since",
    )


def is_folder(out: str) -> bool:
    return out.endswith(("/", "\\")) or Path(out).is_dir()


def output_paths(inputs: list[Path], out: str, kind: str | None, formats: tuple[str, ...]) -> list[Path]:
    if kind not in (None, *formats):
        raise UnvoxelError(f"This result cannot be saved as {kind}. Choose --format {', '.join(formats)}.")
    if is_folder(out):
        return [Path(out, f"{source.stem}.{kind or 'glb'}") for source in inputs]
    ending = Path(out).suffix.lower()[1:]
    if len(inputs) > 1:
        raise UnvoxelError(f"Several inputs need a folder. End the output in a slash: -o {Path(out).stem}/")
    if ending not in formats:
        raise UnvoxelError(f"End the output {out} in .{', .'.join(formats)}, or in / for a folder.")
    if kind not in (None, ending):
        raise UnvoxelError(f"--format {kind} disagrees with the output {out}. Change one of them.")
    return [Path(out)]


def run_jobs(jobs: Sequence[Job], overwrite: bool, other_inputs: Iterable[Path] = ()) -> int:
    """Do every job, reporting those that fail, and return the exit code."""
    inputs = identities([*other_inputs, *(source for job in jobs for source in job.sources)])
    written: dict[str, Job] = {}
    for job in jobs:
        # Windows and macOS take names that differ only in case for the same file.
        name = job.targets[0].name.casefold()
        # Of several sources, each names itself in its own errors.
        naming = about(job.sources[0]) if len(job.sources) == 1 else nullcontext()
        try:
            with naming, nullcontext() if written else starting_up():
                if name in written:
                    raise UnvoxelError(
                        f"Its result would replace that of {written[name]}. Send it to another folder."
                    )
                _run(job, inputs, overwrite)
            written[name] = job
        except Exception as error:  # Even a fault of ours must not cost the rest of the batch.
            fault = f"{job}: Unvoxel failed. Please report this:\n{traceback.format_exc()}"
            say(f"error: {explanation(error) or fault}", sys.stderr)
    if len(written) < len(jobs) > 1:
        say(f"{len(jobs) - len(written)} of {len(jobs)} inputs failed.", sys.stderr)
    return int(len(written) < len(jobs))


def _run(job: Job, inputs: set[tuple[int, int]], overwrite: bool) -> None:
    from unvoxel.formats.obj_writer import side_files

    def check(target: Path) -> None:
        with_texture = job.textured and target.suffix.lower() == ".obj"
        for path in (target, *side_files(target)) if with_texture else (target,):
            check_output(path, inputs)
            if not overwrite:
                check_replaceable(path)

    start = time.perf_counter()
    for target in job.targets:
        check(target)
    for made, target in zip(job.make(), job.targets, strict=True):
        check(target)  # Someone may have saved there in the meantime.
        made.save(target)
        for note in made.notes:
            say(f"note: {job}: {note}", sys.stderr)
        say(f"{job} -> {target}: {made.summary} in {time.perf_counter() - start:.1f} s")


@contextmanager
def starting_up() -> Iterator[None]:
    """Around a command's first job, which loads the libraries and may have to compile its kernels."""
    gc.disable()  # Spares the job, and the exit, from searching the libraries for garbage.
    try:
        with _telling_of_compiling() if sys.stderr.isatty() else nullcontext():
            yield
    finally:
        gc.freeze()
        gc.enable()


def _telling_of_compiling() -> AbstractContextManager:
    from numba.core import event

    class Teller(event.Listener):
        told = False

        def on_start(self, event: event.Event) -> None:
            if not self.told:
                say("Compiling for this computer. It happens once, and can take a minute.", sys.stderr)
            self.told = True

        def on_end(self, event: event.Event) -> None:
            """The job's own line follows."""

    return event.install_listener("numba:compile", Teller())
