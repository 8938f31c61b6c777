"""A worker's loop: for each line on stdin, it does the request in its folder."""

import json
import sys
import traceback
from collections.abc import Callable, Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from unvoxel.core.errors import UnvoxelError, explanation
from unvoxel.worker.events import drop_when, emit, start_heartbeat

Values = dict[str, Any]
Tasks = Mapping[str, Callable[[Values, Values], Values]]  # Each takes the request and its arrays.

_version = cache(version)


def serve(folder: Path, tasks: Callable[[], Tasks]) -> None:
    """`tasks` imports them only when asked, so that a broken installation is reported like any error."""
    start_heartbeat()
    drop_when(folder / "drop")
    for _ in sys.stdin:
        try:
            emit("done", **_answer(folder, tasks()))
        except Exception as error:
            emit("error", message=_explain(error))


def _answer(folder: Path, tasks: Tasks) -> Values:
    """Does one request, writes its arrays and returns its other values."""
    request = json.loads((folder / "request.json").read_text())
    if request["version"] != _version("unvoxel"):
        raise UnvoxelError(
            f"The add-on is version {request['version']}, but {sys.executable} has unvoxel "
            f"{_version('unvoxel')}. Install the matching package there, or clear Existing Python."
        )
    with np.load(folder / "input.npz") as file:
        reply = tasks[request["task"]](request, dict(file))
    arrays: dict[str, Any] = {name: value for name, value in reply.items() if isinstance(value, np.ndarray)}
    try:
        np.savez(folder / "output.npz", **arrays)
    except OSError as error:
        (folder / "output.npz").unlink(missing_ok=True)
        raise UnvoxelError(
            f"Could not write the result: {error.strerror}. Free some space in {folder.parent} and try again."
        ) from error
    return {name: value for name, value in reply.items() if name not in arrays}


def _explain(error: Exception) -> str:
    if message := explanation(error):
        return message
    traceback.print_exception(error)
    if isinstance(error, ImportError):
        return f"The backend is damaged ({error}). Press Repair under Backend."
    return f"The backend failed with {error!r}. Please report it, with Copy Diagnostics under Backend."
