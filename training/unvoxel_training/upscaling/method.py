"""How upscalers are trained and scored."""

from typing import Any

from unvoxel.models.pretrained import PretrainedModels
from unvoxel.upscaling.model import Upscaler
from unvoxel_training.data.cache import Arrays
from unvoxel_training.data.sources import Source
from unvoxel_training.evaluation.trial import Trial
from unvoxel_training.kinds import Method
from unvoxel_training.learning.loop import Stage
from unvoxel_training.upscaling.compact import compact_examples, compact_stages
from unvoxel_training.upscaling.pairs import blocks_beside, paired
from unvoxel_training.upscaling.paper import paper_examples, paper_stages
from unvoxel_training.upscaling.sparse import sparse_example, sparse_stages
from unvoxel_training.upscaling.trial import pair_trial, upscaler_trial

_EXAMPLES = {"sparse": sparse_example, "compact": compact_examples, "paper": paper_examples}
_STAGES: dict[str, Any] = {"sparse": sparse_stages, "compact": compact_stages, "paper": paper_stages}


def _example(model: Upscaler, pretrained: PretrainedModels, source: Source) -> Arrays:
    return _EXAMPLES[model.architecture](source)


def _stages(model: Upscaler) -> list[Stage]:
    return _STAGES[model.architecture](model)


def _trial(model: Upscaler, pretrained: PretrainedModels, source: Source, thorough: bool) -> Trial:
    mesh = source.mesh(source.random())
    if "keep" in model.fits and (blocks := blocks_beside(source.path)):
        return pair_trial(model, *paired(blocks, mesh))
    return upscaler_trial(model, mesh, thorough)


METHOD = Method(("iou_blocks", "Blocks"), _example, _stages, _trial)
