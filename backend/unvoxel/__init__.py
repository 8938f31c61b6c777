"""Turns blocky models, photos and drawings into smooth, coloured meshes.

>>> import unvoxel
>>> unvoxel.upscale("knight.vox").save("knight.glb")
"""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from unvoxel.core.errors import UnvoxelError

if TYPE_CHECKING:
    from unvoxel.api import (
        Mark,
        Pick,
        Result,
        cut_out,
        from_maps,
        from_photo,
        from_views,
        load,
        points_from_maps,
        save_set,
        upscale,
        upscale_grid,
        upscale_set,
    )

# torch and Numba need the DLLs that msvc-runtime puts here. Windows may have none, or ones that are too old.
if sys.platform == "win32" and (_runtime := Path(sys.prefix, "Scripts")).is_dir():
    os.add_dll_directory(_runtime)

# Between steps, torch's threads spin for milliseconds, which makes two busy processes up to 30 times slower.
# Sleeping at once would slow a lone one by a third. Torch reads this once, when it is imported.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "1000")  # On Linux
    os.environ.setdefault("KMP_BLOCKTIME", "1")  # On Windows and macOS, in milliseconds

__all__ = [
    "Mark",
    "Pick",
    "Result",
    "UnvoxelError",
    "cut_out",
    "from_maps",
    "from_photo",
    "from_views",
    "load",
    "points_from_maps",
    "save_set",
    "upscale",
    "upscale_grid",
    "upscale_set",
]


def __getattr__(name: str) -> Any:
    """The calls load on first use, so that importing the package costs nothing."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from unvoxel import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return __all__
