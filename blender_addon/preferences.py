"""Settings that belong to the computer, not to a scene."""

from pathlib import Path
from typing import Any

import bpy
from bpy import props

from .options import PHOTOS, Definitions, option_property
from .process import environment, hardware


def absolute_path(text: str) -> Path:
    # Not resolved: a virtual environment's Python is a link to one that lacks its packages.
    return Path(bpy.path.abspath(text)).expanduser().absolute()


class Preferences:
    """`backend/panel.py` draws them."""

    bl_idname = __package__

    device: option_property(PHOTOS["device"])
    home: props.StringProperty(
        name="Data Folder",
        description="Where the backend and your trained models are kept. If empty, your user data folder",
        subtype="DIR_PATH",
    )
    wheels: props.StringProperty(
        name="Wheels Folder",
        description="For computers without internet: set up from the Python packages in this folder",
        subtype="DIR_PATH",
    )
    python: props.StringProperty(
        name="Existing Python",
        description="Skip set-up and use this Python program, which already has the unvoxel package",
        subtype="FILE_PATH",
    )
    pretrained: option_property(PHOTOS["pretrained"])
    idle_minutes: props.FloatProperty(
        name="Free Memory After",
        description="Minutes without a job before the backend stops and gives its memory back",
        default=5,
        min=0,
        precision=0,
        step=100,
    )
    patience: props.FloatProperty(
        name="Patience",
        description="Seconds that the backend may stay silent before it is taken to have hung",
        default=60,
        min=1,
        precision=0,
        step=100,
    )

    @property
    def existing_python(self) -> Path | None:
        return absolute_path(self.python) if self.python else None

    @property
    def wheels_folder(self) -> Path | None:
        return absolute_path(self.wheels) if self.wheels else None

    @property
    def torch_build(self) -> hardware.TorchBuild:
        return hardware.torch_build(use_card=self.device != "cpu")

    @property
    def environment(self) -> environment.Environment:
        home = absolute_path(self.home) if self.home else environment.default_home()
        return environment.Environment(home, self.torch_build.index)


def preferences() -> Preferences:
    return bpy.context.preferences.addons[__package__].preferences


def computer_options(definitions: Definitions) -> dict[str, Any]:
    """Those of a feature's options that belong to this computer."""
    chosen = preferences()
    folder = str(absolute_path(chosen.pretrained)) if chosen.pretrained else None
    values = {"device": chosen.device, "pretrained": folder, "download": bpy.app.online_access}
    return {name: value for name, value in values.items() if name in definitions}
