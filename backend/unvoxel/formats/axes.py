"""Which way is up in a file."""

import re
from pathlib import Path

import numpy as np

_Y_UP_FORMATS = (".obj", ".gltf", ".glb", ".binvox")
_GOXEL = re.compile(rb"^(?:#|comment Generated from) Goxel (\d+)\.(\d+)", re.MULTILINE)
_Y_UP_TO_Z_UP = np.array([[1.0, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])


def file_to_z_up(path: Path, up: str | None) -> np.ndarray:
    """(4, 4) rotation from the file's axes to ours. `up` overrides the format's custom."""
    y_up = path.suffix.lower() in _Y_UP_FORMATS if up is None else up == "y"
    return _Y_UP_TO_Z_UP if y_up else np.eye(4)


def exporters_up(path: Path) -> str | None:
    """Goxel names itself in OBJ and PLY files. It wrote both with Z up, and from 0.12 on with Y up."""
    with path.open("rb") as file:
        goxel = _GOXEL.search(file.read(100))
    if not goxel:
        return None
    return "y" if (int(goxel[1]), int(goxel[2])) >= (0, 12) else "z"
