"""A child process that serves one request at a time. docs/development.md describes the protocol."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import deque
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np

CREATE_NO_WINDOW = 0x08000000
PYTHON_FLAGS = ("-E", "-P", "-X", "utf8")  # Neither PYTHONPATH nor the working folder may shadow a package.


@dataclass(frozen=True)
class Program:
    """A Python program, and the data folder that it works in."""

    python: Path
    arguments: tuple[str, ...]
    home: Path


def hidden_window() -> int:
    """`creationflags` that keep a console from flashing up on Windows."""
    return CREATE_NO_WINDOW if sys.platform == "win32" else 0


def search_path() -> str:
    """PATH, and the runtime that Blender brings on Windows. Its python.exe cannot start without one."""
    runtimes = (folder / "blender.crt" for folder in Path(sys.executable).parents)
    return os.pathsep.join([*os.get_exec_path(), *(str(each) for each in runtimes if each.is_dir())])


def read_waiting(pipe: IO[bytes]) -> bytes:
    """What has arrived in the pipe, without waiting for more."""
    if sys.platform == "win32":
        import _winapi
        import msvcrt

        try:
            size = _winapi.PeekNamedPipe(msvcrt.get_osfhandle(pipe.fileno()), 0)[0]
        except BrokenPipeError:
            return b""
        return pipe.read(size) if size else b""
    os.set_blocking(pipe.fileno(), False)
    return pipe.read() or b""


class Child:
    def __init__(self, program: Program, log: deque[str]) -> None:
        self.program, self.log = program, log
        self.scratch = Path(tempfile.mkdtemp(prefix="unvoxel-"))
        self.unread = b""
        leash = (sys.executable, "-I", Path(__file__).with_name("leash.py"), self.scratch)
        self.process = subprocess.Popen(
            [*leash, program.python, *PYTHON_FLAGS, *program.arguments, self.scratch],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
            env=os.environ | {"UNVOXEL_HOME": str(program.home), "PATH": search_path()},
            start_new_session=True,  # A Ctrl+C in Blender's terminal must not end the leash before its work.
            creationflags=hidden_window(),
        )

    @property
    def alive(self) -> bool:
        return self.process.poll() is None

    def send(self, request: dict[str, Any], arrays: dict[str, Any]) -> None:
        assert self.process.stdin
        (self.scratch / "drop").unlink(missing_ok=True)
        (self.scratch / "request.json").write_text(json.dumps(request))
        np.savez(self.scratch / "input.npz", **arrays)
        with contextlib.suppress(OSError):  # The child has just ended, and its events will say why.
            self.process.stdin.write(b"\n")

    def drop(self) -> None:
        """Asks for the job to end early, with an error. If that cannot be said, it just runs its course."""
        with contextlib.suppress(OSError):
            (self.scratch / "drop").touch()

    def events(self) -> list[dict[str, Any]]:
        """The events since the last call. Everything else that the child printed goes to the log."""
        assert self.process.stdout
        *lines, self.unread = (self.unread + read_waiting(self.process.stdout)).split(b"\n")
        events = []
        for line in lines:
            if line.startswith(b'{"event"'):
                with contextlib.suppress(ValueError):  # A child that is killed may leave half a line.
                    events.append(json.loads(line))
            elif line.strip():
                self.log.append(line.decode(errors="replace").rstrip())
        return events

    def take_arrays(self) -> dict[str, np.ndarray]:
        path = self.scratch / "output.npz"
        if not path.exists():
            return {}
        with np.load(path) as file:
            arrays = dict(file)
        path.unlink()
        return arrays

    def stop(self) -> None:
        with self.process:  # Closes the pipes, which tells the leash to end the program, and waits.
            pass
        shutil.rmtree(self.scratch, ignore_errors=True)
