"""How models of the kind `views` are trained and scored."""

from unvoxel.drawings.aligned import AlignedViews
from unvoxel.models.pretrained import PretrainedModels
from unvoxel.multiview.paper import PaperViews
from unvoxel_training.data.cache import Arrays
from unvoxel_training.data.sources import Source
from unvoxel_training.drawings.aligned import aligned_example, aligned_stages
from unvoxel_training.drawings.subjects import subject
from unvoxel_training.drawings.trial import drawings_trial
from unvoxel_training.evaluation.trial import Trial
from unvoxel_training.kinds import Method
from unvoxel_training.learning.loop import Stage
from unvoxel_training.multiview.paper import fusion_trial, paper_example, paper_stage

Model = AlignedViews | PaperViews


def _example(model: Model, pretrained: PretrainedModels | None, source: Source) -> Arrays:
    mesh = subject(source)
    return paper_example(model, mesh) if isinstance(model, PaperViews) else aligned_example(mesh)


def _stages(model: Model) -> list[Stage]:
    return [paper_stage(model)] if isinstance(model, PaperViews) else aligned_stages(model)


def _trial(model: Model, pretrained: PretrainedModels | None, source: Source, thorough: bool) -> Trial:
    mesh = source.mesh(source.random())
    if isinstance(model, PaperViews) and model.rig != "axes":
        return fusion_trial(model, mesh)
    return drawings_trial(model, mesh, thorough)


def _comparable(model: Model, general: Model, pretrained: PretrainedModels) -> bool:
    """The shipped model cannot read other cameras."""
    return not isinstance(model, PaperViews) or model.rig == "axes"


METHOD = Method(("iou_hull", "Extruded silhouettes"), _example, _stages, _trial, comparable=_comparable)
