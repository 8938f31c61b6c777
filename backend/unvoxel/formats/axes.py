"""Which way is up in a file."""

from pathlib import Path

import numpy as np

_Y_UP_FORMATS = (".obj", ".gltf", ".glb", ".binvox")
_Y_UP_TO_Z_UP = np.array([[1.0, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])


def file_to_z_up(path: Path, up: str | None) -> np.ndarray:
    """(4, 4) rotation from the file's axes to ours. `up` overrides the format's custom."""
    y_up = path.suffix.lower() in _Y_UP_FORMATS if up is None else up == "y"
    return _Y_UP_TO_Z_UP if y_up else np.eye(4)
