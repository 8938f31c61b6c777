"""How multi-view models are trained and scored. `kinds.Method` describes each part."""

from unvoxel.drawings.aligned import AlignedViews
from unvoxel.models.pretrained import PretrainedModels
from unvoxel.multiview.paper import PaperViews
from unvoxel_training.data.cache import Arrays
from unvoxel_training.data.sources import Source
from unvoxel_training.evaluation.trial import Trial
from unvoxel_training.loop import Stage
from unvoxel_training.views.aligned import aligned_example, aligned_stages
from unvoxel_training.views.paper import paper_example, paper_stage
from unvoxel_training.views.subjects import subject
from unvoxel_training.views.trials import drawings_trial, fusion_trial

BASELINE = ("iou_hull", "Extruded silhouettes")
Model = AlignedViews | PaperViews


def example(model: Model, library: PretrainedModels | None, source: Source) -> Arrays:
    mesh = subject(source)
    return paper_example(model, mesh) if isinstance(model, PaperViews) else aligned_example(mesh)


def stages(model: Model) -> list[Stage]:
    return [paper_stage(model)] if isinstance(model, PaperViews) else aligned_stages(model)


def trial(model: Model, library: PretrainedModels | None, source: Source, thorough: bool) -> Trial:
    mesh = source.mesh(source.random())
    if isinstance(model, PaperViews) and model.rig != "axes":
        return fusion_trial(model, mesh)
    return drawings_trial(model, mesh, thorough)
