"""How upscalers are trained and scored. `kinds.Method` describes each part."""

from typing import Any

from unvoxel.models.pretrained import PretrainedModels
from unvoxel.upscaling.model import Upscaler
from unvoxel_training.data.cache import Arrays
from unvoxel_training.data.sources import Source
from unvoxel_training.evaluation.trial import Trial
from unvoxel_training.loop import Stage
from unvoxel_training.upscaler.compact import compact_stages
from unvoxel_training.upscaler.examples import compact_examples
from unvoxel_training.upscaler.paper import paper_examples, paper_stages
from unvoxel_training.upscaler.trial import upscaler_trial

BASELINE = ("iou_blocks", "Blocks")


def example(model: Upscaler, library: PretrainedModels, source: Source) -> Arrays:
    return paper_examples(source) if model.architecture == "paper" else compact_examples(source)


def stages(model: Any) -> list[Stage]:
    return paper_stages(model) if model.architecture == "paper" else compact_stages(model)


def trial(model: Upscaler, library: PretrainedModels, source: Source, thorough: bool) -> Trial:
    return upscaler_trial(model, source.mesh(source.random()), thorough)
