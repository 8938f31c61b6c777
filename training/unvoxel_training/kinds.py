"""What each kind of model tells the common training run."""

from importlib import import_module
from typing import Any, Protocol, cast

from unvoxel.models.pretrained import PretrainedModels
from unvoxel_training.data.cache import Arrays
from unvoxel_training.data.sources import Source
from unvoxel_training.evaluation.trial import Trial
from unvoxel_training.loop import Stage


class Method(Protocol):
    """The module `method` in the package that is named after the kind."""

    BASELINE: tuple[str, str]  # The name of the score that needs no network, and its label in a report.

    def example(self, model: Any, library: PretrainedModels, source: Source) -> Arrays:
        """What is kept of one take. It may depend on the model's configuration, but not on its weights."""

    def stages(self, model: Any) -> list[Stage]:
        """The model's networks, in the order in which they learn."""

    def trial(self, model: Any, library: PretrainedModels, source: Source, thorough: bool) -> Trial:
        """The model's work on one mesh. `thorough` adds slow scores."""


def method_for(kind: str) -> Method:
    return cast(Method, import_module(f"unvoxel_training.{kind}.method"))
