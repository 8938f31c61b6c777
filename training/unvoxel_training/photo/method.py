"""How photo models are trained and scored."""

from unvoxel.core.errors import UnvoxelError
from unvoxel.models.pretrained import PretrainedModels
from unvoxel.photo.model import PhotoModel
from unvoxel_training.kinds import Method
from unvoxel_training.photo.examples import photo_example
from unvoxel_training.photo.stages import photo_stages
from unvoxel_training.photo.trial import photo_trial


def _fetch(model: PhotoModel, pretrained: PretrainedModels) -> None:
    model.fetch(pretrained)


def _comparable(model: PhotoModel, general: PhotoModel, pretrained: PretrainedModels) -> bool:
    try:
        general.fetch(pretrained)
    except UnvoxelError:
        return False  # The paper's network must train without any download.
    return True


METHOD = Method(
    ("iou_inflated", "Inflated outline"), photo_example, photo_stages, photo_trial, _fetch, _comparable
)
