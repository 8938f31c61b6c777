"""One training run of a photo model, from mesh files to a trained network."""

from functools import partial
from pathlib import Path

from unvoxel.photo.model import PhotoModel
from unvoxel.photo.pretrained import Library
from unvoxel_training.photo.examples import photo_example
from unvoxel_training.photo.stages import photo_stage
from unvoxel_training.recipe import Recipe
from unvoxel_training.run import train_stages, untrained_model


def train_photo_model(
    recipe: Recipe, training: list[Path], validation: list[Path], work: Path, library: Library
) -> PhotoModel:
    model = untrained_model(recipe, "photo", library.device)
    model.fetch(library)  # Here, as a failure while preparing would be blamed on the meshes.
    make_examples = partial(photo_example, model, library)
    train_stages([photo_stage(model)], make_examples, recipe, training, validation, work / "photo")
    return model.eval()
