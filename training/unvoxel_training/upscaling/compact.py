"""How the compact upscaler learns: for each fit its view network, then its polish network on top."""

from copy import deepcopy
from functools import cache, partial
from itertools import starmap
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from unvoxel.field.lattice import Lattice
from unvoxel.field.on_device import download
from unvoxel.field.patches import fade
from unvoxel.models.device import upscaler_dtype
from unvoxel.upscaling import odm_windows, polish_windows
from unvoxel.upscaling.carve import carve
from unvoxel.upscaling.compact import CompactUpscaler
from unvoxel.upscaling.odm_windows import DEEPEST, FACTOR, PATCH
from unvoxel_training.learning.loop import Stage
from unvoxel_training.learning.optimisers import muon_and_adam
from unvoxel_training.learning.rows import StoredRows, example_arrays
from unvoxel_training.upscaling.examples import DEPTH_LEVELS, FIELD_LEVELS

_SHARES = {"views-keep": 0.096, "polish-keep": 0.424, "views-inside": 0.156, "polish-inside": 0.324}
_SLOPE_WEIGHTS = {"keep": 1.0, "inside": 0.3}  # `keep` is judged by its shading, `inside` by its volume.
_UNHINTED = 0.04  # The share of shapes polished without the carved field, so that its worth can be measured.


def compact_stages(model: CompactUpscaler) -> list[Stage]:
    stages = []
    for fit in sorted(model.fits):
        for name, network, rows, loss in (
            (f"views-{fit}", model.views[fit], partial(_view_rows, fit), view_loss),
            (f"polish-{fit}", model.polishers[fit], partial(_polish_rows, model, fit), polish_loss),
        ):
            weighted = partial(loss, slope_weight=_SLOPE_WEIGHTS[fit])
            share = _SHARES[name]
            stages.append(Stage(name, network, share, rows, weighted, _optimisers, 4096, 1024, _tuners))
    return stages


def view_loss(network: nn.Module, windows: Tensor, targets: Tensor, slope_weight: float) -> Tensor:
    """L1 on the object's depths and their slopes, and cross-entropy on the silhouette."""
    depths, silhouettes = network(windows).view(-1, 2, PATCH, PATCH).unbind(1)
    true_depths, coverage = targets.reshape(-1, 2, PATCH, PATCH).float().unbind(1)
    true_depths, coverage = true_depths / DEPTH_LEVELS, coverage / FIELD_LEVELS
    weights = _weights(2, depths.device)
    errors = depths - true_depths
    errors = torch.where(true_depths < DEEPEST, errors, errors.clamp(max=0))  # At the bound, deeper is right.
    covered = weights * (coverage > 0.5)
    outline = binary_cross_entropy_with_logits(12 * silhouettes, coverage, weights)
    return (covered * errors.abs()).mean() + slope_weight * _slope_error(errors, covered) + outline


def polish_loss(network: nn.Module, windows: Tensor, targets: Tensor, slope_weight: float) -> Tensor:
    """L1 on the signed distances and, near the true or the predicted surface, on their slopes."""
    field = network(windows).view(-1, PATCH, PATCH, PATCH)
    truth = targets.reshape(field.shape) / FIELD_LEVELS
    weights = _weights(3, field.device)
    errors = field - truth
    with torch.no_grad():
        nearness = (1 - 2 * torch.minimum(truth.abs(), field.abs())).clamp_(min=0) * weights
    return ((nearness + 0.2 * weights) * errors.abs()).mean() + slope_weight * _slope_error(errors, nearness)


def _slope_error(errors: Tensor, weights: Tensor) -> Tensor:
    """The weighted L1 of the errors' slopes, summed over the axes of a batch of patches."""
    total = errors.new_zeros(())
    for axis in range(1, errors.ndim):
        both = torch.minimum(weights.narrow(axis, 0, PATCH - 1), weights.narrow(axis, 1, PATCH - 1))
        total = total + (both * errors.diff(dim=axis).abs()).mean()
    return total * FACTOR


@cache
def _weights(dimensions: int, device: torch.device) -> Tensor:
    """Over a patch, with mean 1. Flatter than the blend's fade, as some samples have only a rim."""
    weights = torch.from_numpy(fade(PATCH, dimensions) ** 0.5).to(device)
    return weights / weights.mean()


def _optimisers(network: nn.Module) -> list[torch.optim.Optimizer]:
    return muon_and_adam(network, 4e-3, 1e-3, decay=0.05)


def _tuners(network: nn.Module) -> list[torch.optim.Optimizer]:
    """Adam follows what a few dozen models have in common, where Muon soon learns each of them by heart."""
    return [torch.optim.Adam(network.parameters(), lr=3e-5)]


def _view_rows(fit: str, examples: list[Path], path: Path) -> StoredRows:
    parts = example_arrays(examples, f"{fit}/odm_windows", f"{fit}/view_patches")
    return StoredRows(path, len(odm_windows.INPUT_SCALES), odm_windows.OUTPUTS, parts)


def _polish_rows(model: CompactUpscaler, fit: str, examples: list[Path], path: Path) -> StoredRows:
    """Windows that hold what the trained view network carves, as they will when the model is used."""
    carver = deepcopy(model).to(upscaler_dtype(model.device))
    random = np.random.default_rng(0)

    def rows(blocks: np.ndarray, cells: np.ndarray, patches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        lattice, hints = Lattice.around(blocks, fit), None
        if random.random() > _UNHINTED:
            hints = carve(lattice, carver.super_resolve(lattice)).pooled(polish_windows.HINT_FACTOR)
        windows = polish_windows.polish_windows(lattice, hints, cells.astype(int), model.device)
        standard, poses = polish_windows.SYMMETRY.standardise(download(windows))
        return standard, polish_windows.SYMMETRY.pose_patches(patches, poses)

    parts = starmap(rows, example_arrays(examples, f"{fit}/blocks", f"{fit}/cells", f"{fit}/field_patches"))
    return StoredRows(path, len(polish_windows.INPUT_SCALES), polish_windows.OUTPUTS, parts)
