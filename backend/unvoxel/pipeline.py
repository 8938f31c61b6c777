"""The upscaler, from blocks to a finished surface."""

from collections.abc import Callable, Collection

import numpy as np
import torch

from unvoxel.blocks.grid import Blocks
from unvoxel.errors import UnvoxelError
from unvoxel.limits import MAX_VOXELS
from unvoxel.networks.store import find_model, run_model
from unvoxel.networks.upscaler import Upscaler
from unvoxel.options import Options
from unvoxel.shape.adjust import ease_to_keep, lift_thin_parts
from unvoxel.shape.carve import carve
from unvoxel.shape.field import Field
from unvoxel.shape.lattice import MARGIN
from unvoxel.shape.setting import Setting, settled
from unvoxel.shape.soften import soften
from unvoxel.surface.finish import finish
from unvoxel.surface.marching import march
from unvoxel.surface.mesh import Surface
from unvoxel.surface.scale import meshing_scale
from unvoxel.surface.shells import drop_stray_shells

Progress = Callable[[str, float], None]
STAGES = ("depth", "silhouette", "polish")


def _unwatched(stage: str, done: float) -> None:
    """Progress that nobody follows."""


def upscale_blocks(
    blocks: Blocks,
    options: Options,
    progress: Progress = _unwatched,
    model: Upscaler | None = None,
    stages: Collection[str] = STAGES,
) -> Surface:
    """The smooth, coloured surface in block coordinates. `progress` may raise to cancel.

    Evaluation passes a `model` in place of the one that the options name, and may leave out `stages` to see
    what each one earns.
    """
    blocks = settled(blocks, options)
    setting = Setting.of(blocks, options)
    scale = meshing_scale(setting.lattice, options)
    field = _field_on_any_device(setting, options, part(progress, 0, 0.4), model, stages)
    progress("Meshing", 0.4)
    vertices, faces = drop_stray_shells(*march(field, scale), setting.lattice)
    del field  # Memory peaks while simplifying.
    vertices += np.subtract(setting.origin, MARGIN, dtype=np.float32)
    return finish(vertices, faces, blocks, options, part(progress, 0.5, 1))


def upscale_grid(
    blocks: Blocks, options: Options, model: Upscaler | None = None, stages: Collection[str] = STAGES
) -> np.ndarray:
    """The smooth shape as a boolean grid, `scale` times the shape of the blocks."""
    if blocks.labels.size * options.scale**3 > MAX_VOXELS:
        raise UnvoxelError(
            f"The grid would have over {MAX_VOXELS:,} cells. Lower the scale, or write a mesh."
        )
    setting = Setting.of(settled(blocks, options), options)
    field = _field_on_any_device(setting, options, _unwatched, model, stages)
    return field.voxels(options.scale, setting.origin, blocks.labels.shape)


@torch.inference_mode()
def build_field(
    setting: Setting,
    model: Upscaler,
    softness: float = 0.0,
    progress: Progress = _unwatched,
    stages: Collection[str] = STAGES,
) -> Field:
    """Super-resolve the six ODMs, carve, polish and hold the promises, on the model's device."""
    seen, bricks = setting.seen, None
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
        ease_to_keep(bricks, setting.seen_joints, setting.stands)
    else:
        lift_thin_parts(bricks)
    return Field.bounded(setting, bricks)


def _field_on_any_device(
    setting: Setting, options: Options, progress: Progress, model: Upscaler | None, stages: Collection[str]
) -> Field:
    def build(networks: Upscaler) -> Field:
        if setting.lattice.fit not in networks.fits:
            raise UnvoxelError(
                f"The model {options.model} only knows the fit {networks.fits[0]}. Choose that."
            )
        return build_field(setting, networks, options.softness, progress, stages)

    return run_model(build, model or find_model(options.model), options.device, progress)


def part(progress: Progress, start: float, end: float) -> Progress:
    """Progress of a step that fills the job's bar from `start` to `end`."""
    return lambda stage, done: progress(stage, start + (end - start) * done)
