"""An upscaler's work on a mesh, for both fits, from 32 blocks to 256 voxels."""

from functools import partial

import numpy as np

from unvoxel.blocks.from_array import blocks_from_array
from unvoxel.blocks.grid import Blocks
from unvoxel.blocks.to_mesh import block_mesh
from unvoxel.core.grids import enlarge
from unvoxel.options import Options
from unvoxel.upscaling.model import Upscaler
from unvoxel.upscaling.odm import depth_maps
from unvoxel.upscaling.paper import FACTOR
from unvoxel.upscaling.pipeline import STAGES, upscale_blocks, upscale_grid
from unvoxel_training.data.distance import signed_distances
from unvoxel_training.data.generated import Mesh
from unvoxel_training.data.paper_shape import PaperShape
from unvoxel_training.evaluation.metrics import f1, iou, shading_error
from unvoxel_training.evaluation.trial import Scores, Trial

_ABLATIONS = {
    "depth_only": ("depth",),
    "silhouette_only": ("silhouette",),
    "carving_only": ("depth", "silhouette"),
    "polish_only": ("polish",),
}
_PAIR_SCALE = 4
_SHOWS_THE_SHAPE = 70  # The IoU that blocks sampled at their centres need for their shading to be scored.


def upscaler_trial(model: Upscaler, mesh: Mesh, thorough: bool) -> Trial:
    """A score's name ends in what was scored, unless that is the whole model."""
    variants: dict[str, tuple[str, ...]] = {"": STAGES}
    for name, stages in _ABLATIONS.items():
        if thorough and (model.architecture != "paper" or "polish" not in stages):
            variants[f"_{name}"] = stages
    shape = PaperShape.from_mesh(*mesh)
    solid, blocks = shape.solid(), blocks_from_array(shape.blocks)
    grids = {
        name: upscale_grid(blocks, Options(fit="inside"), model, stages) for name, stages in variants.items()
    }
    grids["_blocks"] = enlarge(shape.blocks, FACTOR, (2, 1, 0))
    scores = {f"iou{name}": iou(grid, solid) for name, grid in grids.items()}
    for name in ("", "_blocks") if thorough else ():
        scores[f"f1{name}"] = f1(grids[name], solid)
        errors = np.stack(depth_maps(grids[name])) - shape.depths.astype(float)
        scores[f"odm_error{name}"] = float(np.mean(errors**2))
    return Trial(scores, shape.blocks, grids[""], solid, partial(_shading, model, shape, solid, variants))


def pair_trial(model: Upscaler, blocks: Blocks, mesh: Mesh) -> Trial:
    """From an artist's own blocks, against their finished mesh."""
    options = Options(scale=_PAIR_SCALE, softness=0)
    result, enlarged = upscale_grid(blocks, options, model), enlarge(blocks.filled, _PAIR_SCALE, (2, 1, 0))
    truth = signed_distances(mesh[0] * _PAIR_SCALE, mesh[1], result.shape, 1.0).values > 0
    scores = {"iou": iou(result, truth), "iou_blocks": iou(enlarged, truth)}
    return Trial(
        scores, blocks.filled, result, truth, partial(_shading_errors, model, blocks, mesh, {"": STAGES})
    )


def _shading(
    model: Upscaler, shape: PaperShape, solid: np.ndarray, variants: dict[str, tuple[str, ...]]
) -> Scores:
    """How the finished mesh shades, with the `keep` fit, if blocks can show this shape at all."""
    centres = solid[(slice(FACTOR // 2, None, FACTOR),) * 3]
    if "keep" not in model.fits or iou(enlarge(centres, FACTOR, (2, 1, 0)), solid) <= _SHOWS_THE_SHAPE:
        return {}
    return _shading_errors(model, blocks_from_array(centres), (shape.vertices, shape.faces), variants)


def _shading_errors(
    model: Upscaler, blocks: Blocks, mesh: Mesh, variants: dict[str, tuple[str, ...]]
) -> Scores:
    surfaces = {
        name: upscale_blocks(blocks, Options(softness=0), model=model, stages=stages).surface
        for name, stages in variants.items()
    }
    surfaces["_blocks"] = block_mesh(blocks)
    return {
        f"shading_error{name}": shading_error((s.vertices, s.faces), mesh) for name, s in surfaces.items()
    }
