"""The upscaler, from blocks to a finished surface."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import torch
from scipy import ndimage

from unvoxel.blocks.grid import Blocks
from unvoxel.errors import UnvoxelError
from unvoxel.limits import MAX_VOXELS
from unvoxel.networks.device import choose_device
from unvoxel.networks.store import find_model, ready_model
from unvoxel.networks.upscaler import Upscaler
from unvoxel.options import Options
from unvoxel.shape.build import STAGES, Progress, build_field
from unvoxel.shape.field import Field
from unvoxel.shape.lattice import MARGIN, Lattice
from unvoxel.surface.finish import finish
from unvoxel.surface.marching import march
from unvoxel.surface.mesh import Surface
from unvoxel.surface.scale import meshing_scale
from unvoxel.surface.shells import drop_stray_shells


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

    Evaluation passes a `model` in place of the one that the options name, and may leave out `stages`.
    """
    blocks = _settled(blocks, options)
    lattice, locked, origin = _lattice(blocks)
    scale = meshing_scale(lattice, options)
    field = _field(lattice, locked, options, part(progress, 0, 0.4), model, stages)
    progress("Meshing", 0.4)
    vertices, faces = drop_stray_shells(*march(field, scale), lattice)
    vertices += (origin - MARGIN).astype(np.float32)
    return finish(vertices, faces, blocks, options, part(progress, 0.5, 1))


def upscale_grid(
    blocks: Blocks, options: Options, model: Upscaler | None = None, stages: Collection[str] = STAGES
) -> np.ndarray:
    """The smooth shape as a boolean grid, `scale` times the shape of the blocks."""
    if blocks.labels.size * options.scale**3 > MAX_VOXELS:
        raise UnvoxelError(
            f"The grid would have over {MAX_VOXELS:,} cells. Lower the scale, or write a mesh."
        )
    blocks = _settled(blocks, options)
    lattice, locked, origin = _lattice(blocks)
    field = _field(lattice, locked, options, _unwatched, model, stages)
    return field.voxels(options.scale, MARGIN - origin, blocks.labels.shape)


def _settled(blocks: Blocks, options: Options) -> Blocks:
    """The blocks with their cavities filled, the fit in force, and every block locked that stays blocky."""
    if not blocks.labels.any():
        raise UnvoxelError("The model has no blocks. Add some, or choose another model.")
    locked = blocks.locked
    if options.blocky_colours:
        wanted = np.array([list(bytes.fromhex(colour.lstrip("#"))) for colour in options.blocky_colours])
        # One step either way, as colours that pass through a colour picker get rounded.
        chosen = (abs(blocks.palette.colours[:, None] - wanted) <= 1).all(2).any(1)[blocks.labels]
        locked = chosen if locked is None else locked | chosen
    air = ndimage.label(np.pad(~blocks.filled, 1, constant_values=True))[0]
    cavities = air[1:-1, 1:-1, 1:-1] > 1  # The outside is met first, so it is 1.
    return replace(
        blocks,
        labels=np.where(cavities, blocks.labels.max(), blocks.labels),
        fit=options.fit or blocks.fit,
        locked=None if locked is None else locked & blocks.filled,
    )


def _lattice(blocks: Blocks) -> tuple[Lattice, np.ndarray | None, np.ndarray]:
    """The lattice around the filled blocks, those in it that are locked, and (3,) where the blocks begin."""
    box = ndimage.find_objects(blocks.filled.view(np.uint8))[0]
    locked = None if blocks.locked is None else np.pad(blocks.locked[box], MARGIN)
    return Lattice.around(blocks.labels[box], blocks.fit), locked, np.array([side.start for side in box])


def _field(
    lattice: Lattice,
    locked: np.ndarray | None,
    options: Options,
    progress: Progress,
    model: Upscaler | None,
    stages: Collection[str],
) -> Field:
    def build(device: str) -> Field:
        networks = model or ready_model(find_model(options.model), choose_device(device))
        if lattice.fit not in networks.fits:
            raise UnvoxelError(
                f"The model {options.model} only knows the fit {networks.fits[0]}. Choose that."
            )
        return build_field(lattice, locked, networks, options, progress, stages)

    try:
        return build(options.device)
    except torch.OutOfMemoryError:
        progress("The GPU is out of memory; using the CPU", 0.0)
    return build("cpu")


def part(progress: Progress, start: float, end: float) -> Progress:
    """Progress of a step that fills the job's bar from `start` to `end`."""
    return lambda stage, done: progress(stage, start + (end - start) * done)
