"""From blocks to a smooth mesh: predict, constrain, mesh, finish."""

from collections.abc import Collection

import numpy as np
import torch

from unvoxel.blocks.grid import Blocks
from unvoxel.core.errors import UnvoxelError
from unvoxel.core.limits import MAX_VOXELS
from unvoxel.core.progress import Progress, part, unwatched
from unvoxel.field.bounded import Field
from unvoxel.field.bricks import Bricks
from unvoxel.field.gaps import Gaps
from unvoxel.field.mirrors import mirrors_of
from unvoxel.field.promises import hold_to_blocks
from unvoxel.field.rounding import round_edges
from unvoxel.field.styles import blend_styles, in_style
from unvoxel.field.surroundings import Surroundings, settled
from unvoxel.models.store import find_model, run_model
from unvoxel.options import Options
from unvoxel.result import Result
from unvoxel.surface.finish import finish
from unvoxel.surface.mesher.mesh import mesh
from unvoxel.surface.mesher.scale import meshing_scale
from unvoxel.upscaling.model import STAGES, Upscaler


def upscale_blocks(
    source: Blocks,
    options: Options,
    progress: Progress = unwatched,
    model: Upscaler | None = None,
    stages: Collection[str] = STAGES,
) -> Result:
    """Evaluation passes a `model` in place of the options' own, and may leave out `stages` to weigh them."""
    gaps = Gaps.of(source)
    blocks = settled(gaps.closed(source) if gaps else source, options)
    surroundings = Surroundings.of(blocks, options)
    scale = meshing_scale(surroundings, options)
    field = predict_and_constrain(surroundings, options, progress, model, stages)
    progress("Meshing", 0.4)
    mirrors = mirrors_of(blocks, surroundings, options)
    vertices, faces = mesh(field, scale, mirrors=mirrors)
    del field  # Memory peaks while simplifying.
    surface = finish(vertices, faces, blocks, options, part(progress, 0.5, 1), mirrors)
    notes = tuple(dict.fromkeys(blocks.notes + surface.notes))
    return Result(gaps.opened(surface) if gaps else surface, source.transform, notes, source, up=options.up)


def upscale_grid(
    blocks: Blocks, options: Options, model: Upscaler | None = None, stages: Collection[str] = STAGES
) -> np.ndarray:
    """The smooth shape as a boolean grid, `scale` times the shape of the blocks."""
    if blocks.labels.size * options.scale**3 > MAX_VOXELS:
        raise UnvoxelError(
            f"The grid would have over {MAX_VOXELS:,} cells. Lower the scale, or write a mesh."
        )
    surroundings = Surroundings.of(settled(blocks, options), options)
    field = predict_and_constrain(surroundings, options, unwatched, model, stages)
    return field.voxels(options.scale, blocks.labels.shape)


def predict_and_constrain(
    surroundings: Surroundings,
    options: Options,
    progress: Progress,
    model: Upscaler | None,
    stages: Collection[str],
) -> Field:
    fit = surroundings.lattice.fit
    softness = 0.0 if surroundings.locked is None else options.softness_for("blocks", fit)
    if surroundings.is_blocky:
        return Field.blocky(surroundings, softness)

    @torch.inference_mode()
    def field_by(upscaler: Upscaler) -> Field:
        def bricks_in(style: str) -> Bricks:
            bricks = predict(upscaler, surroundings, part(progress, 0, 0.4), stages, style)
            return round_edges(bricks, options.softness_for(style, fit))

        bricks = blend_styles(surroundings.seen, bricks_in)
        return hold_to_blocks(bricks, surroundings, softness, options.softness_for(options.style, fit))

    return run_model(field_by, model or find_model(options.model), options.device, progress)


@torch.inference_mode()
def predict(
    model: Upscaler,
    surroundings: Surroundings,
    progress: Progress = unwatched,
    stages: Collection[str] = STAGES,
    style: str = "auto",
) -> Bricks:
    """Super-resolve the six ODMs, carve and polish, on the model's device."""
    if surroundings.seen.fit not in model.fits:
        raise UnvoxelError(f"This model only knows the fit {model.fits[0]}. Choose that, or another model.")
    if surroundings.seen.styles is not None and not model.knows_styles:
        raise UnvoxelError(
            "This model has not learnt the styles crisp and organic. "
            "Choose the style auto or blocks, or the model general."
        )
    return model.predict(in_style(surroundings.seen, style), surroundings.stands, stages, progress)
