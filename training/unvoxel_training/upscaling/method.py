"""How upscalers are trained and scored."""

from typing import Any

from unvoxel.models.pretrained import PretrainedModels
from unvoxel.upscaling.model import Upscaler
from unvoxel_training.data.cache import Arrays
from unvoxel_training.data.sources import Source
from unvoxel_training.evaluation.trial import Trial
from unvoxel_training.kinds import Method
from unvoxel_training.learning.loop import Stage
from unvoxel_training.upscaling.compact import compact_stages
from unvoxel_training.upscaling.examples import compact_examples
from unvoxel_training.upscaling.paper import paper_examples, paper_stages
from unvoxel_training.upscaling.trial import upscaler_trial


def _example(model: Upscaler, pretrained: PretrainedModels, source: Source) -> Arrays:
    return paper_examples(source) if model.architecture == "paper" else compact_examples(source)


def _stages(model: Any) -> list[Stage]:
    return paper_stages(model) if model.architecture == "paper" else compact_stages(model)


def _trial(model: Upscaler, pretrained: PretrainedModels, source: Source, thorough: bool) -> Trial:
    return upscaler_trial(model, source.mesh(source.random()), thorough)


METHOD = Method(("iou_blocks", "Blocks"), _example, _stages, _trial)
