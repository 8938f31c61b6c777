"""How the compact upscaler learns: for each fit its ODM network, then its polish network on top.

Unfinished runs keep examples and checkpoints under the names that are used here, so these must not change.
"""

from copy import deepcopy
from functools import partial
from itertools import starmap
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from unvoxel.field.lattice import MARGIN, Lattice
from unvoxel.models.device import upscaler_dtype
from unvoxel.upscaling import odm_windows, polish_windows
from unvoxel.upscaling.carve import carve
from unvoxel.upscaling.compact import CompactUpscaler
from unvoxel.upscaling.odm_windows import PATCH
from unvoxel_training.data.cache import Arrays
from unvoxel_training.data.poses import any_pose, typical_pose
from unvoxel_training.data.sources import Source
from unvoxel_training.learning.loop import Stage
from unvoxel_training.learning.optimisers import muon_and_adam
from unvoxel_training.learning.rows import StoredRows, example_arrays
from unvoxel_training.upscaling.losses import field_errors, odm_errors
from unvoxel_training.upscaling.shapes import ColouredMesh, sampled, touched
from unvoxel_training.upscaling.targets import Target

_FIELD_LEVELS = 127  # int8 steps to a block's length.
_MAP_LEVELS = np.array([30, 127], np.float32)[
    :, None, None
]  # The same for depths, and steps to full coverage.
_ROWS = 300  # Windows kept of a typical shape.
_SHARES = {"views-keep": 0.096, "polish-keep": 0.424, "views-inside": 0.156, "polish-inside": 0.324}
_SLOPE_WEIGHTS = {"keep": 1.0, "inside": 0.3}  # `keep` is judged by its shading, `inside` by its volume.
_UNHINTED = 0.04  # The share of shapes polished without the carved field, so that its worth can be measured.


def compact_examples(source: Source) -> Arrays:
    """Arrays named "FIT/NAME", for each fit whose blocks show the shape in a random pose and size."""
    random = source.random()
    vertices, faces = source.mesh(random)
    mesh = ColouredMesh.plain((typical_pose if source.typical else any_pose)(vertices, random), faces)
    found: Arrays = {}
    for fit, shape in (("inside", touched(mesh)), ("keep", sampled(mesh))):
        if shape and shape.filled.any():
            found |= {f"{fit}/{name}": rows for name, rows in _rows(Target.of(shape, fit), random).items()}
    return found


def compact_stages(model: CompactUpscaler) -> list[Stage]:
    stages = []
    for fit in sorted(model.fits):
        for name, network, rows, loss in (
            (f"views-{fit}", model.views[fit], partial(_view_rows, fit), _view_loss),
            (f"polish-{fit}", model.polishers[fit], partial(_polish_rows, model, fit), _polish_loss),
        ):
            weighted = partial(loss, slope_weight=_SLOPE_WEIGHTS[fit])
            share = _SHARES[name]
            stages.append(Stage(name, network, share, rows, weighted, _optimisers, 4096, 1024, _tuners))
    return stages


def _view_loss(network: nn.Module, windows: Tensor, targets: Tensor, slope_weight: float) -> Tensor:
    truth = targets.reshape(-1, 2, PATCH, PATCH) / torch.from_numpy(_MAP_LEVELS).to(targets.device)
    place, slope = odm_errors(network(windows).view(truth.shape), truth).mean(1)
    return place + slope_weight * slope


def _polish_loss(network: nn.Module, windows: Tensor, targets: Tensor, slope_weight: float) -> Tensor:
    truth = targets.reshape(-1, PATCH, PATCH, PATCH) / _FIELD_LEVELS
    place, slope = field_errors(network(windows).view(truth.shape), truth).mean(1)
    return place + slope_weight * slope


def _optimisers(network: nn.Module) -> list[torch.optim.Optimizer]:
    return muon_and_adam(network, 4e-3, 1e-3, decay=0.05)


def _tuners(network: nn.Module) -> list[torch.optim.Optimizer]:
    """Adam follows what a few dozen models have in common, where Muon soon learns each of them by heart."""
    return [torch.optim.Adam(network.parameters(), lr=3e-5)]


def _rows(target: Target, random: np.random.Generator) -> Arrays:
    lattice, count = target.lattice, int(_ROWS * target.importance)
    cells, odms = random.permutation(lattice.mixed_cells)[:count], odm_windows.OdmWindows(lattice)
    chosen = random.permutation(len(odms.corners))[:count]
    windows, poses = odm_windows.SYMMETRY.standardise(odms.windows(chosen))
    maps = np.rint(target.maps(odms, chosen) * _MAP_LEVELS).astype(np.int8).reshape(len(chosen), -1)
    return {
        "blocks": lattice.filled[(slice(MARGIN, -MARGIN),) * 3],
        "cells": cells.astype(np.int16),
        "field_patches": np.rint(target.fields(cells) * _FIELD_LEVELS)
        .astype(np.int8)
        .reshape(len(cells), -1),
        "view_windows": windows,
        "view_patches": odm_windows.SYMMETRY.pose_patches(maps, poses),
    }


def _view_rows(fit: str, examples: list[Path], path: Path) -> StoredRows:
    parts = example_arrays(examples, f"{fit}/view_windows", f"{fit}/view_patches")
    return StoredRows(path, len(odm_windows.INPUT_SCALES), odm_windows.OUTPUTS, parts)


def _polish_rows(model: CompactUpscaler, fit: str, examples: list[Path], path: Path) -> StoredRows:
    """Windows that hold what the trained view network carves, as they will when the model is used."""
    carver = deepcopy(model).to(upscaler_dtype(model.device))
    random = np.random.default_rng(0)

    def rows(blocks: np.ndarray, cells: np.ndarray, patches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        lattice, hints = Lattice.around(blocks, fit), None
        if random.random() > _UNHINTED:
            hints = carve(lattice, carver.super_resolve(lattice)).pooled(polish_windows.HINT_FACTOR)
        windows = polish_windows.polish_windows(lattice, hints, cells.astype(int))
        standard, poses = polish_windows.SYMMETRY.standardise(windows)
        return standard, polish_windows.SYMMETRY.pose_patches(patches, poses)

    parts = starmap(rows, example_arrays(examples, f"{fit}/blocks", f"{fit}/cells", f"{fit}/field_patches"))
    return StoredRows(path, len(polish_windows.INPUT_SCALES), polish_windows.OUTPUTS, parts)
