"""From the cut-outs of a photo to objects: predict, constrain, mesh, finish."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from unvoxel.blocks.to_mesh import block_mesh
from unvoxel.core.grids import rim_of
from unvoxel.core.mesh import Surface
from unvoxel.core.progress import Progress, part
from unvoxel.field.bounded import Field
from unvoxel.field.promises import hold_to_blocks
from unvoxel.field.soften import soften
from unvoxel.field.surroundings import Surroundings, settled
from unvoxel.models.device import choose_device
from unvoxel.models.pretrained import PretrainedModels
from unvoxel.models.store import find_model, ready_model, run_model
from unvoxel.options import Options
from unvoxel.photo.arrange import arrange, base_of
from unvoxel.photo.mirror import mirror_plane
from unvoxel.photo.model import Guess
from unvoxel.photo.options import PhotoOptions
from unvoxel.photo.outline import hold_to_photo
from unvoxel.photo.paint import painted, painted_blocks
from unvoxel.photo.stand import Standing, stand
from unvoxel.photo.viewpoint import Viewpoint
from unvoxel.pictures.cutout import Cutout
from unvoxel.result import Result
from unvoxel.surface.finish import finish
from unvoxel.surface.mesher.mesh import mesh
from unvoxel.upscaling.model import Upscaler
from unvoxel.upscaling.pipeline import predict

SCALE = 4  # The blocks are small, and a guess has no finer detail to show.
_SOFTNESS = 0.6  # Simplifying would otherwise sharpen a guess's unevenness into edges.
_CRUMB = 0.002  # Of the object's volume. Cutting to the outline can part the tip of a strap from the rest.


def make_objects(cutouts: Sequence[Cutout], options: PhotoOptions, progress: Progress) -> list[Result]:
    """The objects of one photo, as they stood in it."""
    progress("Guessing the shape", 0.0)
    standings = guess_shapes(cutouts, options, progress)
    surfaces = [
        surface_of(standing, options, part(progress, number / len(cutouts), (number + 1) / len(cutouts)))
        for number, standing in enumerate(standings)
    ]
    bounds = [np.stack([surface.vertices.min(0), surface.vertices.max(0)]) for surface in surfaces]
    return list(map(_result, standings, surfaces, bounds, arrange(standings, bounds, options.height)))


def surface_of(standing: Standing, options: PhotoOptions, progress: Progress) -> Surface:
    """One object, in blocks."""
    if options.blocks:
        return block_mesh(painted_blocks(standing))
    upscaling = partial(upscaled_field, standing, part(progress, 0.1, 0.35))
    field = run_model(upscaling, find_model(options.model), options.device, progress)
    progress("Meshing", 0.35)
    vertices, faces = mesh(field, SCALE, _CRUMB * np.count_nonzero(standing.filled))
    finishing = Options(faces=options.faces, softness=_SOFTNESS)
    surface = finish(vertices, faces, None, finishing, part(progress, 0.4, 0.7))
    progress("Painting", 0.7)
    return painted(surface, standing)


def guess_shapes(cutouts: Sequence[Cutout], options: PhotoOptions, progress: Progress) -> list[Standing]:
    model = find_model(options.photo_model, "photo")
    guesses = pretrained_for(options, progress).run(
        lambda on: [ready_model(model, on.device).guess(cutout, on) for cutout in cutouts]
    )
    return [standing_for(*pair, options.mirror) for pair in zip(guesses, cutouts, strict=True)]


def standing_for(guess: Guess, cutout: Cutout, mirror: str | None = None) -> Standing:
    camera, mirror_x = mirror_plane(guess, cutout, mirror) if mirror else (guess.camera, None)
    return stand(guess.field, Viewpoint(cutout, camera), mirror_x)


def upscaled_field(standing: Standing, progress: Progress, upscaler: Upscaler) -> Field:
    """What the upscaler predicts for the guessed blocks, held to the photo and then to those blocks."""
    surroundings = Surroundings.of(settled(standing.blocks, Options()), Options())
    bricks = hold_to_photo(predict(upscaler, surroundings, progress), standing)
    return hold_to_blocks(soften(bricks, _SOFTNESS), surroundings)


def pretrained_for(options: PhotoOptions, progress: Progress) -> PretrainedModels:
    return PretrainedModels(choose_device(options.device), options.pretrained, options.download, progress)


def _result(standing: Standing, surface: Surface, bounds: np.ndarray, transform: np.ndarray) -> Result:
    cutout = standing.viewpoint.cutout
    cut_off = np.count_nonzero(rim_of(cutout.mask)) > 0.15 * cutout.frame[2]
    return Result(
        replace(surface, vertices=surface.vertices - base_of(bounds)),
        transform,
        surface.notes + ("The object reaches past the photo, so it ends there.",) * bool(cut_off),
        partial(painted_blocks, standing),
        (cutout,),
        {"photo": standing.projection(surface).outline_iou},
    )
