"""Trains and scores Unvoxel's networks.

>>> import unvoxel_training
>>> print(unvoxel_training.train("upscaler", "my-chairs", "chairs", minutes=10).verdict)
"""

from typing import TYPE_CHECKING, Any

import unvoxel  # noqa: F401  It must come before torch, whose threads it sets up.

if TYPE_CHECKING:
    from unvoxel_training.api import Outcome, Status, evaluate, resume, train

__all__ = ["Outcome", "Status", "evaluate", "resume", "train"]


def __getattr__(name: str) -> Any:
    """The calls load on first use, as every `unvoxel --help` imports this package."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from unvoxel_training import api

    return getattr(api, name)
