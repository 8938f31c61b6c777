"""The upscaler, from blocks to a finished surface."""

from collections.abc import Collection

import numpy as np
import torch

from unvoxel.blocks.grid import Blocks
from unvoxel.core.errors import UnvoxelError
from unvoxel.core.limits import MAX_VOXELS
from unvoxel.core.mesh import Surface
from unvoxel.core.progress import Progress, part, unwatched
from unvoxel.field.adjust import ease_to_keep, lift_thin_parts
from unvoxel.field.bounded import Field
from unvoxel.field.lattice import MARGIN
from unvoxel.field.soften import soften
from unvoxel.field.surroundings import Surroundings, settled
from unvoxel.models.store import find_model, run_model
from unvoxel.options import Options
from unvoxel.surface.finish import finish
from unvoxel.surface.mesher.marching import march
from unvoxel.surface.mesher.scale import meshing_scale
from unvoxel.surface.mesher.shells import drop_stray_shells
from unvoxel.upscaling.carve import carve
from unvoxel.upscaling.model import Upscaler

STAGES = ("depth", "silhouette", "polish")


def upscale_blocks(
    blocks: Blocks,
    options: Options,
    progress: Progress = unwatched,
    model: Upscaler | None = None,
    stages: Collection[str] = STAGES,
) -> Surface:
    """The smooth, coloured surface in block coordinates. `progress` may raise to cancel.

    Evaluation passes a `model` in place of the one that the options name, and may leave out `stages` to see
    what each one earns.
    """
    blocks = settled(blocks, options)
    surroundings = Surroundings.of(blocks, options)
    scale = meshing_scale(surroundings.lattice, options)
    field = _field_on_any_device(surroundings, options, part(progress, 0, 0.4), model, stages)
    progress("Meshing", 0.4)
    vertices, faces = drop_stray_shells(*march(field, scale), surroundings.lattice)
    del field  # Memory peaks while simplifying.
    vertices += np.subtract(surroundings.origin, MARGIN, dtype=np.float32)
    return finish(vertices, faces, blocks, options, part(progress, 0.5, 1))


def upscale_grid(
    blocks: Blocks, options: Options, model: Upscaler | None = None, stages: Collection[str] = STAGES
) -> np.ndarray:
    """The smooth shape as a boolean grid, `scale` times the shape of the blocks."""
    if blocks.labels.size * options.scale**3 > MAX_VOXELS:
        raise UnvoxelError(
            f"The grid would have over {MAX_VOXELS:,} cells. Lower the scale, or write a mesh."
        )
    surroundings = Surroundings.of(settled(blocks, options), options)
    field = _field_on_any_device(surroundings, options, unwatched, model, stages)
    return field.voxels(options.scale, surroundings.origin, blocks.labels.shape)


@torch.inference_mode()
def build_field(
    surroundings: Surroundings,
    model: Upscaler,
    softness: float = 0.0,
    progress: Progress = unwatched,
    stages: Collection[str] = STAGES,
) -> Field:
    """Super-resolve the six ODMs, carve, polish and hold the promises, on the model's device."""
    seen, bricks = surroundings.seen, None
    if "depth" in stages or "silhouette" in stages:
        progress("Super-resolving", 0.0)
        views = model.super_resolve(seen)
        progress("Carving", 0.3)
        bricks = carve(seen, views, "depth" in stages, "silhouette" in stages)
    if "polish" in stages:
        progress("Polishing", 0.4)
        bricks = model.polish(seen, bricks) or bricks
    if bricks is None:
        raise ValueError(f"a {model.architecture} model predicts nothing with the stages {stages}")
    progress("Polishing", 0.9)
    bricks = soften(bricks, softness)
    if seen.fit == "keep":
        ease_to_keep(bricks, surroundings.seen_joints, surroundings.stands)
    else:
        lift_thin_parts(bricks)
    return Field.bounded(surroundings, bricks)


def _field_on_any_device(
    surroundings: Surroundings,
    options: Options,
    progress: Progress,
    model: Upscaler | None,
    stages: Collection[str],
) -> Field:
    def build(networks: Upscaler) -> Field:
        if surroundings.lattice.fit not in networks.fits:
            raise UnvoxelError(
                f"The model {options.model} only knows the fit {networks.fits[0]}. Choose that."
            )
        return build_field(surroundings, networks, options.softness, progress, stages)

    return run_model(build, model or find_model(options.model), options.device, progress)
