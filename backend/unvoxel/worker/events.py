"""What the worker tells the add-on: one line of JSON an event."""

import json
import sys
import threading
import time
from pathlib import Path
from typing import Any

from unvoxel.core.errors import UnvoxelError

_BUSY = 0.002  # Seconds of processor time in a second. The heartbeat alone takes a twentieth of that.
_lock = threading.Lock()
_drop_signs: list[Path] = []


def drop_when(sign: Path) -> None:
    """While this file exists, reporting progress ends the job. The process stays warm."""
    _drop_signs.append(sign)


def emit(event: str, **values: Any) -> None:
    if event == "progress" and any(sign.exists() for sign in _drop_signs):
        raise UnvoxelError("The job was dropped.")
    with _lock:
        # The first newline ends any line that a library left open.
        sys.stdout.write("\n" + json.dumps({"event": event, **values}) + "\n")
        sys.stdout.flush()


def progress(stage: str, done: float = 0.0) -> None:
    emit("progress", stage=stage, fraction=done)


def load_torch(device: str) -> str:
    """Tells of the wait, and then of the device that the option `device` stands for. Returns its name."""
    progress("Loading the networks")
    from unvoxel.models.device import choose_device, describe_device

    name = describe_device(choose_device(device))
    emit("progress", device=name)
    return name


def start_heartbeat() -> None:
    """Beats while the process computes, so that a long step or a compilation differs from a deadlock."""

    def beat() -> None:
        while True:
            used = time.process_time()
            time.sleep(1)
            if time.process_time() - used > _BUSY:
                emit("beat")

    threading.Thread(target=beat, daemon=True).start()
