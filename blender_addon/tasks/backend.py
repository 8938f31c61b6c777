"""Setting the backend up, and asking it for work."""

import platform
import sys
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from .. import session
from ..errors import UnvoxelError
from ..preferences import preferences
from ..process.child import Program
from ..process.environment import BUILD, State
from ..process.runner import Job, Steps

WORKER = "unvoxel.worker"
OFFLINE = (
    "Set-up has to download PyTorch, but Blender is offline. "
    "Tick Allow Online Access in Edit > Preferences > System > Network, or choose a Wheels Folder."
)


class _Refresh:
    running = False  # Any queue may be the first to need it.


def is_usable() -> bool:
    chosen = preferences()
    return bool(chosen.existing_python) or chosen.environment.state() in (State.READY, State.NEEDS_REFRESH)


def can_fetch() -> bool:
    return bool(bpy.app.online_access or preferences().wheels_folder)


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
            yield from _install(refresh=True)
        finally:
            _Refresh.running = False
    return (yield _job(title, request, arrays or {}, worker))


def set_up(repair: bool = False) -> Steps:
    chosen = preferences()
    if chosen.existing_python:
        reply = yield from ask("Checking the backend", _check_request())
    else:
        if not can_fetch():
            raise UnvoxelError(OFFLINE)
        if chosen.wheels_folder and not any(chosen.wheels_folder.glob("torch-*.whl")):
            raise UnvoxelError(f"{chosen.wheels_folder} has no wheel of torch. Choose another Wheels Folder.")
        if repair:
            yield _installer_job("Repairing", task="remove")
        reply = yield from _install(refresh=False)
    session.say("INFO", f"Ready. A network ran on {reply.values['device']}.")


def remove() -> Steps:
    yield _installer_job("Removing the backend", task="remove")
    session.say("INFO", "The backend was removed. Your trained models were kept.")


def diagnose() -> Steps:
    """Steps that put a report in the clipboard and in a text block, whether or not the backend works."""
    chosen = preferences()
    try:
        report = (yield from ask("Asking the backend", {"task": "doctor"})).values["report"]
    except UnvoxelError as error:
        report = f"No report from the backend: {error}"
    backend = chosen.existing_python or f"{chosen.environment.folder} ({chosen.environment.state().value})"
    lines = [
        f"Add-on: {BUILD['version']}",
        f"Blender: {bpy.app.version_string}, Python {platform.python_version()}, {sys.platform}",
        f"Online access: {bpy.app.online_access}",
        f"Backend: {backend}",
        f"PyTorch build for: {chosen.torch_build.device}",
        "",
        report,
        "",
        "Recent output:",
        *session.runner.log,
    ]
    text = bpy.data.texts.get("Unvoxel Diagnostics") or bpy.data.texts.new("Unvoxel Diagnostics")
    text.from_string("\n".join(lines))
    bpy.context.window_manager.clipboard = text.as_string()
    session.say("INFO", f'Diagnostics copied. They are also in the text "{text.name}".')


def _install(refresh: bool) -> Steps:
    chosen = preferences()
    environment = chosen.environment
    title = "Updating the backend" if refresh else "Setting up"
    yield _installer_job(
        title,
        task="install",
        refresh=refresh,
        keep=refresh or environment.can_upgrade(),
        wheels=chosen.wheels_folder and str(chosen.wheels_folder),
        torch_index=environment.torch_index,
        megabytes=chosen.torch_build.megabytes,
    )
    reply = yield _job(f"{title}: trial run", _check_request(), {}, WORKER)
    try:
        environment.mark_ready(refresh)
    except OSError as error:
        raise UnvoxelError(f"Could not write {environment.stamp}: {error.strerror}.") from error
    return reply


def _check_request() -> dict[str, Any]:
    return {"task": "check", "options": {"device": preferences().device}}


def _job(title: str, request: dict[str, Any], arrays: dict[str, np.ndarray], worker: str) -> Job:
    environment = preferences().environment
    python: Path = preferences().existing_python or environment.python
    program = Program(python, ("-m", worker), environment.home)
    return Job(title, program, request | {"version": BUILD["version"]}, arrays)


def _installer_job(title: str, **request: Any) -> Job:
    for queue in session.QUEUES:
        if not queue.runner.job:
            queue.runner.stop_child()  # Windows locks the files of a running program.
    environment = preferences().environment
    places = {"folder": str(environment.folder), "stamp": str(environment.stamp)}
    return Job(title, environment.installer, request | places)
