"""What the commands share: options as flags, output paths, batches and safe printing."""

import argparse
import errno
import gc
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import fields
from pathlib import Path
from typing import Any

from unvoxel.core.errors import UnvoxelError


def say(line: str, stream: Any = None) -> None:
    """Print a line that holds users' names, whatever they contain and whatever the terminal can show."""
    stream = stream or sys.stdout
    text = "".join(
        letter if letter.isprintable() or letter == "\n" else ascii(letter)[1:-1] for letter in line
    )
    try:
        print(
            text.encode(stream.encoding, "backslashreplace").decode(stream.encoding), file=stream, flush=True
        )
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # A closed pipe gives the latter on Windows.
            raise
        # The reader has left, as `head` does. The work goes on unheard.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def add_options(parser: argparse.ArgumentParser, options: type, only: tuple[str, ...] = ()) -> None:
    """A flag for each field of the dataclass `options`, or for `only` some."""
    for option in (each for each in fields(options) if each.name in only or not only):
        rule = option.metadata
        settings: dict[str, Any] = {"default": option.default, "help": rule["help"].replace("%", "%%")}
        if rule["kind"] is bool:
            settings["action"] = argparse.BooleanOptionalAction
        elif rule["kind"] is tuple:
            settings |= {"type": lambda text: tuple(map(str.strip, text.split(","))), "metavar": "A,B"}
        else:
            settings |= {"type": rule["kind"], "choices": rule.get("choices")}
            if "choices" not in rule:
                settings["metavar"] = rule.get("metavar", {int: "N", float: "X", str: "NAME"}[rule["kind"]])
        if option.default not in (None, ()):
            settings["help"] += " (default: %(default)s)"
        parser.add_argument(f"--{option.name.replace('_', '-')}", **settings)


def chosen_options(args: argparse.Namespace, options: type) -> dict[str, Any]:
    return {option.name: getattr(args, option.name) for option in fields(options)}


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


def convert_each(inputs: list[Path], targets: list[Path], convert: Callable[[Path, Path], None]) -> int:
    """Convert every input, reporting those that fail, and return the exit code."""
    from unvoxel.core.files import about

    written: dict[str, Path] = {}
    for source, target in zip(inputs, targets, strict=True):
        # Windows and macOS take names that differ only in case for the same file.
        name = target.name.casefold()
        try:
            with about(source), nullcontext() if written else starting_up():
                if name in written:
                    raise UnvoxelError(
                        f"Its result would replace that of {written[name]}. Send it to another folder."
                    )
                convert(source, target)
            written[name] = source
        except UnvoxelError as error:
            say(f"error: {error}", sys.stderr)
        except Exception:  # A fault of ours must not cost the rest of the batch.
            say(f"error: {source}: Unvoxel failed. Please report this:\n{traceback.format_exc()}", sys.stderr)
    if len(written) < len(inputs) > 1:
        say(f"{len(inputs) - len(written)} of {len(inputs)} inputs failed.", sys.stderr)
    return int(len(written) < len(inputs))


def output_paths(inputs: list[Path], out: str, kind: str | None, formats: tuple[str, ...]) -> list[Path]:
    if out.endswith(("/", "\\")) or Path(out).is_dir():
        return [Path(out, f"{source.stem}.{kind or 'glb'}") for source in inputs]
    ending = Path(out).suffix.lower()[1:]
    if len(inputs) > 1:
        raise UnvoxelError(f"Several inputs need a folder. End the output in a slash: -o {Path(out).stem}/")
    if ending not in formats:
        raise UnvoxelError(f"End the output {out} in .{', .'.join(formats)}, or in / for a folder.")
    if kind not in (None, ending):
        raise UnvoxelError(f"--format {kind} disagrees with the output {out}. Change one of them.")
    return [Path(out)]


class DownloadLines:
    """Progress that shows only downloads, in steps of a fifth; the rest takes seconds."""

    last = ""

    def __call__(self, stage: str, done: float) -> None:
        line = f"{stage}: {20 * int(5 * done)}%"
        if stage.startswith("Downloading") and line != self.last:
            say(line, sys.stderr)
            self.last = line
