"""How photo models are trained and scored. `kinds.Method` describes each part."""

from unvoxel_training.photo.examples import photo_example
from unvoxel_training.photo.stages import photo_stages
from unvoxel_training.photo.trial import photo_trial

BASELINE = ("iou_inflated", "Inflated outline")
example, stages, trial = photo_example, photo_stages, photo_trial
