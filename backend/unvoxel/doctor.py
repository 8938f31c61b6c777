"""Describes this installation, for `unvoxel doctor` and the add-on's Copy Diagnostics."""

import os
import platform
import re
import sys
import time
from collections.abc import Callable
from importlib.metadata import distributions, requires, version

import numpy as np

from unvoxel.blocks.from_array import blocks_from_array
from unvoxel.blocks.grid import Blocks
from unvoxel.options import Options


def report() -> str:
    """One line a fact. A check that fails gives its error, and the rest still run."""
    checks: dict[str, Callable[[], str]] = {
        "Unvoxel": lambda: version("unvoxel"),
        "Python": lambda: f"{platform.python_version()} at {sys.executable}",
        "System": lambda: f"{platform.platform()}, {os.cpu_count()} cores",
        "Packages": _packages,
        "Device": _device,
        "Models": _models,
        "Trial": _trial,
    }
    lines = []
    for name, check in checks.items():
        try:
            lines.append(f"{name}: {check()}")
        except Exception as error:
            lines.append(f"{name}: FAILED with {error!r}")
    return "\n".join(lines)


def sample_blocks() -> Blocks:
    """A ball of two colours, 10 blocks across. Its stalk needs the kernels for thin parts."""
    offsets = np.indices((10, 10, 13)) - 4.5
    filled = np.linalg.norm(offsets, axis=0) < 5
    filled[4, 4] = True
    grid = np.where(offsets[2, ..., None] > 0, (240, 160, 60, 255), (60, 120, 200, 255)).astype(np.uint8)
    return blocks_from_array(grid * filled[..., None])


def _packages() -> str:
    names = dict.fromkeys(re.split(r"[^\w.-]", line)[0] for line in requires("unvoxel") or ())
    # Those of an extra or of another system may be absent.
    return ", ".join(f"{name} {each.version}" for name in names for each in distributions(name=name))


def _device() -> str:
    import torch

    from unvoxel.models.device import choose_device, describe_device

    build = f"CUDA {torch.version.cuda}" if torch.version.cuda else "no CUDA"
    return f"{describe_device(choose_device('auto'))} (torch was built with {build})"


def _models() -> str:
    from unvoxel.models.store import data_folder, list_models

    return f"{', '.join(list_models())} (data folder: {data_folder()})"


def _trial() -> str:
    from unvoxel.upscaling.pipeline import upscale_blocks

    start = time.perf_counter()
    surface = upscale_blocks(sample_blocks(), Options()).surface
    return f"a small ball became {len(surface.faces):,} triangles in {time.perf_counter() - start:.1f} s"
