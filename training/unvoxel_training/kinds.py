"""What each kind of model tells the training and scoring that all kinds share."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from unvoxel.models.pretrained import PretrainedModels
from unvoxel_training.data.cache import Arrays
from unvoxel_training.data.sources import Source
from unvoxel_training.evaluation.trial import Trial
from unvoxel_training.learning.loop import Stage

_PACKAGES = {"upscaler": "upscaling", "photo": "photo", "views": "drawings"}


@dataclass(frozen=True)
class Method:
    """How a kind of model is trained and scored. Each function takes the model first."""

    # The name of the score that needs no network, and its label in a report.
    baseline: tuple[str, str]
    # What is kept of one take. It may depend on the model's configuration, but not on its weights.
    example: Callable[[Any, PretrainedModels, Source], Arrays]
    # The model's networks, in the order in which they learn.
    stages: Callable[[Any], list[Stage]]
    # The model's work on one mesh. The flag adds slow scores.
    trial: Callable[[Any, PretrainedModels, Source, bool], Trial]
    # Loads what the model needs before any mesh is read, as a failure then would be blamed on the meshes.
    fetch: Callable[[Any, PretrainedModels], None] = lambda model, pretrained: None
    # Whether the shipped model, which comes second, can do the same task on this computer.
    comparable: Callable[[Any, Any, PretrainedModels], bool] = lambda model, general, pretrained: True


def method_for(kind: str) -> Method:
    return import_module(f"unvoxel_training.{_PACKAGES[kind]}.method").METHOD
