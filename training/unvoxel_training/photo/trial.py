"""A photo model's work on a render of a mesh."""

from collections.abc import Callable

import numpy as np

from unvoxel.blocks.source import SourceMesh
from unvoxel.core.progress import unwatched
from unvoxel.models.pretrained import PretrainedModels
from unvoxel.models.store import ready_model, shipped_model
from unvoxel.photo.model import Guess, PhotoModel
from unvoxel.photo.pipeline import SCALE, standing_for, upscaled_field
from unvoxel.photo.stand import BLOCK
from unvoxel.pictures.cutout import Cutout
from unvoxel_training.data.paper_shape import FINE, PaperShape
from unvoxel_training.data.sources import Source
from unvoxel_training.evaluation.metrics import f1, iou
from unvoxel_training.evaluation.trial import Scores, Trial
from unvoxel_training.photo.inflate import inflated
from unvoxel_training.photo.render import render
from unvoxel_training.photo.shot import PICTURE, Shot
from unvoxel_training.photo.subjects import read_subject

Renderer = Callable[[Shot, SourceMesh, np.ndarray, np.random.Generator], Cutout]


def photo_trial(
    model: PhotoModel,
    pretrained: PretrainedModels,
    source: Source,
    thorough: bool,
    renderer: Renderer = render,
) -> Trial:
    """From one random camera. `thorough` adds the scores at 256 voxels."""
    random = source.random()
    subject = read_subject(source, random)
    shot = Shot.random(subject.vertices, subject.faces, random)
    truth = shot.blocks()
    cutout = renderer(shot, subject, truth, random)
    guess = model.guess(cutout, pretrained)
    scores = {
        "iou": iou(guess.field > 0, truth),
        "iou_inflated": iou(inflated(cutout), truth),
        "tilt_error": float(np.degrees(abs(guess.camera.tilt - shot.camera.tilt))),
    } | (_fine_scores(guess, cutout, shot, pretrained) if thorough else {})
    colours, coverage = cutout.framed(PICTURE)
    picture = (255 + (colours - np.float32(255)) * coverage[..., None]).astype(np.uint8)
    return Trial(scores, picture, _upright(guess.field > 0), _upright(truth))


def _upright(cells: np.ndarray) -> np.ndarray:
    """A grid of rows, columns and depths as (X, Y, Z), with the camera in front."""
    return cells[::-1].transpose(1, 2, 0)


def _fine_scores(guess: Guess, cutout: Cutout, shot: Shot, pretrained: PretrainedModels) -> Scores:
    """The blocks and the upscaled shape against the true solid, as the camera has them, in a cube of 256."""
    standing, upscaler = (
        standing_for(guess, cutout),
        ready_model(shipped_model("upscaler"), pretrained.device),
    )
    upscaled = upscaled_field(standing, unwatched, upscaler).voxels(SCALE, standing.filled.shape)
    true = (standing.viewpoint.camera.unproject(shot.camera.project(shot.vertices)) - standing.corner) / BLOCK
    # Two loose vertices stretch the cube around the guess too, so that none of it goes uncounted.
    points = np.vstack([true, np.zeros(3), standing.filled.shape])
    solid = PaperShape.from_mesh(points, shot.faces).solid()
    low, high = points.min(0), points.max(0)
    steps = ((np.arange(FINE) + 0.5) / FINE - 0.5) * (high - low).max()
    scores: Scores = {}
    for name, grid, factor in (("_blocks", standing.filled, 1), ("", upscaled, SCALE)):
        grid = np.pad(grid, 1)
        for axis, middle in enumerate((low + high) / 2):
            grid = grid.take(np.floor((middle + steps) * factor + 1).astype(int), axis, mode="clip")
        scores |= {f"iou_256{name}": iou(grid, solid), f"f1{name}": f1(grid, solid)}
    return scores
