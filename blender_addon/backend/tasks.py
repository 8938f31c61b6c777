"""Setting the backend up, removing it, and reporting on it."""

import platform
import sys

import bpy

from .. import session
from ..errors import UnvoxelError
from ..jobs.asking import ask, check_request, install, installer_job
from ..preferences import preferences
from ..process.environment import BUILD
from ..process.runner import Steps

OFFLINE = (
    "Set-up has to download PyTorch, but Blender is offline. "
    "Tick Allow Online Access in Edit > Preferences > System > Network, or choose a Wheels Folder."
)


def can_fetch() -> bool:
    return bool(bpy.app.online_access or preferences().wheels_folder)


def set_up(repair: bool = False) -> Steps:
    chosen = preferences()
    if chosen.existing_python:
        reply = yield from ask("Checking the backend", check_request())
    else:
        if not can_fetch():
            raise UnvoxelError(OFFLINE)
        if chosen.wheels_folder and not any(chosen.wheels_folder.glob("torch-*.whl")):
            raise UnvoxelError(f"{chosen.wheels_folder} has no wheel of torch. Choose another Wheels Folder.")
        if repair:
            yield installer_job("Repairing", task="remove")
        reply = yield from install(refresh=False)
    session.say("INFO", f"Ready. A network ran on {reply.values['device']}.")


def remove() -> Steps:
    yield installer_job("Removing the backend", task="remove")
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
