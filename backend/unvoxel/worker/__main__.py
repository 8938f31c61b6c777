"""`python -m unvoxel.worker FOLDER`: for each line on stdin, does the request in FOLDER."""

import json
import sys
import traceback
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from unvoxel.errors import UnvoxelError
from unvoxel.worker.events import emit, start_heartbeat


def serve(folder: Path) -> dict[str, Any]:
    """Does one request, writes its arrays and returns its other values."""
    from unvoxel.worker.tasks import TASKS  # Here, so that a broken installation is reported like any error.

    request = json.loads((folder / "request.json").read_text())
    if request["version"] != version("unvoxel"):
        raise UnvoxelError(
            f"The add-on is version {request['version']}, but {sys.executable} has unvoxel "
            f"{version('unvoxel')}. Install the matching package there, or clear Existing Python."
        )
    with np.load(folder / "input.npz") as file:
        reply = TASKS[request["task"]](request, dict(file))
    arrays: dict[str, Any] = {name: value for name, value in reply.items() if isinstance(value, np.ndarray)}
    try:
        np.savez(folder / "output.npz", **arrays)
    except OSError as error:
        (folder / "output.npz").unlink(missing_ok=True)
        raise UnvoxelError(
            f"Could not write the result: {error.strerror}. Free some space in {folder.parent} and try again."
        ) from error
    return {name: value for name, value in reply.items() if name not in arrays}


def explain(error: Exception) -> str:
    if isinstance(error, UnvoxelError):
        return str(error)
    traceback.print_exception(error)
    # Torch reports a failed allocation on the CPU as a plain RuntimeError.
    if isinstance(error, MemoryError) or "can't allocate memory" in str(error):
        return "The backend ran out of memory. Close other programs or lower Detail, and try again."
    if isinstance(error, ImportError):
        return f"The backend is damaged ({error}). Press Repair under Backend."
    return f"The backend failed with {error!r}. Please report it, with Copy Diagnostics under Backend."


def main(folder: Path) -> None:
    start_heartbeat()
    for _ in sys.stdin:
        try:
            emit("done", **serve(folder))
        except Exception as error:
            emit("error", message=explain(error))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
