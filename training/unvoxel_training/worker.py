"""`python -m unvoxel_training.worker FOLDER`: trains for the add-on, beside its other worker."""

import ctypes
import os
import re
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

import unvoxel_training
from unvoxel.core.errors import UnvoxelError
from unvoxel.models.store import new_model_path
from unvoxel.worker.events import emit, progress
from unvoxel.worker.serving import Tasks, Values, serve
from unvoxel_training import runs

if TYPE_CHECKING:
    from unvoxel_training.api import Outcome
    from unvoxel_training.status import Listener, Status

_BELOW_NORMAL_PRIORITY = 0x4000
_TELL_EVERY = 0.2  # Seconds.


def begin(request: Values, arrays: Values) -> Values:
    """Refuses a name in use, before any model is read."""
    name = request["name"]
    new_model_path(name)
    if name.casefold() in (run.name.casefold() for run in runs.unfinished_runs()):
        raise UnvoxelError(
            f"An unfinished run is called {name}. Resume or discard it, or choose another name."
        )
    _clear_if_unbegun(name)
    return {"meshes": str(_meshes(name))}


def add_model(request: Values, arrays: Values) -> Values:
    from unvoxel.worker.scene_model import write_model

    label = re.sub(r"[^\w .-]", "_", request["object"])[:40]
    write_model(_meshes(request["name"]) / f"{request['number']} {label}.ply", request, arrays)
    return {}


def train(request: Values, arrays: Values) -> Values:
    kind, folder, name = request["kind"], request["folder"], request["name"]
    try:
        outcome = unvoxel_training.train(kind, folder, name, listener=_teller(), **request["options"])
    except UnvoxelError:
        _clear_if_unbegun(name)
        raise
    return _reply(outcome, name, folder)


def resume(request: Values, arrays: Values) -> Values:
    name = request["name"]
    run = runs.find_run(name)
    outcome = unvoxel_training.resume(name, _teller(), **request["options"])
    assert run
    return _reply(outcome, name, run.folder)


def discard(request: Values, arrays: Values) -> Values:
    if runs.run_folder(request["name"]).exists():
        runs.discard(request["name"])
    return {}


def _meshes(name: str) -> Path:
    return runs.run_folder(name).resolve() / "meshes"


def _clear_if_unbegun(name: str) -> None:
    """A run that has no record yet cannot be resumed, so nothing of it is worth keeping."""
    if runs.run_folder(name).exists() and runs.find_run(name) is None:
        runs.discard(name)


def _teller() -> "Listener":
    progress("Loading the networks")
    told, stage = 0.0, ""

    def tell(status: "Status") -> None:
        nonlocal told, stage
        if status.stage != stage or time.monotonic() > told + _TELL_EVERY:
            told, stage = time.monotonic(), status.stage
            scores = {"score": status.score, "general_score": status.general_score}
            emit("progress", stage=stage, fraction=status.fraction, forecast=status.seconds_left, **scores)

    return tell


def _reply(outcome: "Outcome", name: str, folder: str) -> Values:
    """Names each skipped file from within its folder, or as the object that it was written from."""
    inside = re.escape(f"{Path(folder).resolve()}{os.sep}")
    pattern = rf"{inside}\d+ (.*?)\.ply" if Path(folder) == _meshes(name) else rf"{inside}()"
    skipped = [re.sub(pattern, r"\1", f"{path}: {reason}") for path, reason in outcome.skipped.items()]
    return {"better": outcome.better, "verdict": outcome.verdict, "skipped": skipped}


def _give_way() -> None:
    """To Blender and to upscaling."""
    if sys.platform == "win32":
        this_process = ctypes.c_void_p(-1)
        ctypes.WinDLL("kernel32").SetPriorityClass(this_process, _BELOW_NORMAL_PRIORITY)
    else:
        os.nice(10)


TASKS: Tasks = {task.__name__: task for task in (begin, add_model, train, resume, discard)}

if __name__ == "__main__":
    _give_way()
    serve(Path(sys.argv[1]), lambda: TASKS)
