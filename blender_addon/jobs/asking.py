"""Asks the backend for work, after bringing it up to date if the add-on has changed."""

from pathlib import Path
from typing import Any

import numpy as np

from .. import session
from ..errors import UnvoxelError
from ..preferences import preferences
from ..process.child import Program
from ..process.environment import BUILD, State
from ..process.runner import Job, Steps

WORKER = "unvoxel.worker"


class _Refresh:
    running = False  # Any queue may be the first to need it.


def is_usable() -> bool:
    chosen = preferences()
    return bool(chosen.existing_python) or chosen.environment.state() in (State.READY, State.NEEDS_REFRESH)


def ask(
    title: str, request: dict[str, Any], arrays: dict[str, np.ndarray] | None = None, worker: str = WORKER
) -> Steps:
    """Steps that give the worker's Reply."""
    chosen = preferences()
    if chosen.existing_python and not chosen.existing_python.is_file():
        raise UnvoxelError(
            f"There is no Python at {chosen.existing_python}. Correct Existing Python in the preferences."
        )
    if not is_usable():
        raise UnvoxelError("Unvoxel is not set up yet. Press Set Up in the 3D Viewport's sidebar (N).")
    while _Refresh.running:
        yield "Waiting for the backend's update"
    if not chosen.existing_python and chosen.environment.state() is State.NEEDS_REFRESH:
        _Refresh.running = True
        try:
            yield from install(refresh=True)
        finally:
            _Refresh.running = False
    return (yield _job(title, request, arrays or {}, worker))


def install(refresh: bool) -> Steps:
    chosen = preferences()
    environment = chosen.environment
    title = "Updating the backend" if refresh else "Setting up"
    yield installer_job(
        title,
        task="install",
        refresh=refresh,
        keep=refresh or environment.can_upgrade(),
        wheels=chosen.wheels_folder and str(chosen.wheels_folder),
        torch_index=environment.torch_index,
        megabytes=chosen.torch_build.megabytes,
    )
    reply = yield _job(f"{title}: trial run", check_request(), {}, WORKER)
    try:
        environment.mark_ready(refresh)
    except OSError as error:
        raise UnvoxelError(f"Could not write {environment.stamp}: {error.strerror}.") from error
    return reply


def check_request() -> dict[str, Any]:
    return {"task": "check", "options": {"device": preferences().device}}


def _job(title: str, request: dict[str, Any], arrays: dict[str, np.ndarray], worker: str) -> Job:
    environment = preferences().environment
    python: Path = preferences().existing_python or environment.python
    program = Program(python, ("-m", worker), environment.home)
    return Job(title, program, request | {"version": BUILD["version"]}, arrays)


def installer_job(title: str, **request: Any) -> Job:
    for queue in session.QUEUES:
        if not queue.runner.job:
            queue.runner.stop_child()  # Windows locks the files of a running program.
    environment = preferences().environment
    places = {"folder": str(environment.folder), "stamp": str(environment.stamp)}
    return Job(title, environment.installer, request | places)
