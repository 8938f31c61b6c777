"""How the paper's autoencoder learns, and how the paper scores it."""

from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from unvoxel.multiview.fusion import fuse, hull_points, touched_by
from unvoxel.multiview.paper import PaperViews, axis_maps
from unvoxel.multiview.rigs import RADIUS, fit_to_rig, render_maps
from unvoxel_training.data.cache import Arrays
from unvoxel_training.data.generated import Mesh
from unvoxel_training.evaluation.metrics import iou
from unvoxel_training.evaluation.trial import Trial
from unvoxel_training.learning.loop import Stage
from unvoxel_training.learning.optimisers import muon_and_adam
from unvoxel_training.learning.rows import StoredRows, example_arrays
from unvoxel_training.multiview.axis_views import random_sheets, true_views

# The paper's weights of the KL, against errors that are summed over its 20 maps of 224 pixels.
_BETAS = {"all": 240, "dropped": 180, "one": 150}
_PAPER_PIXELS = 20 * 224**2
_RATE = 0.06
_DARK = 0.03  # An object's pixel that is predicted darker than this is pulled back.
_NOISE = 0.005  # On the object's pixels of the input.
_CELLS = 32  # Of the grid on which point clouds are compared.


def true_maps(model: PaperViews, mesh: Mesh) -> np.ndarray:
    """(V, S, S) the depth maps of the model's rig."""
    if model.rig == "axes":
        return axis_maps(*true_views(mesh, model.size))
    return render_maps(fit_to_rig(mesh[0]), mesh[1], model.size)


def paper_example(model: PaperViews, mesh: Mesh) -> Arrays:
    return {"maps": np.rint(255 * true_maps(model, mesh)).astype(np.uint8).reshape(1, -1)}


def paper_stage(model: PaperViews) -> Stage:
    return Stage(
        "views", model, 1, partial(_rows, model), paper_loss, _optimisers, 16, 16 if model.size < 64 else 8
    )


def _rows(model: PaperViews, paths: list[Path], cache: Path) -> StoredRows:
    """The maps are their own targets."""
    maps = (row.view(np.int8) for (row,) in example_arrays(paths, "maps"))
    return StoredRows(cache, model.views * model.size**2, 0, ((row, row[:, :0]) for row in maps))


def paper_loss(network: nn.Module, inputs: Tensor, _targets: Tensor) -> Tensor:
    """L1 on all pixels of the depth maps and the silhouettes, and the KL."""
    assert isinstance(network, PaperViews)
    levels = inputs.view(torch.uint8).view(-1, network.views, network.size, network.size)
    depths = levels.contiguous(memory_format=torch.channels_last) / 255
    silhouettes = depths.sign()
    shown = depths if network.inputs == "depth" else silhouettes
    if network.training:
        shown = shown + silhouettes * (_NOISE * (2 * torch.rand_like(shown[:1]) - 1))
    if network.given != "all":
        shown = shown * given_views(network, silhouettes)[..., None, None]
    outputs = network(shown, torch.randn(len(shown), network.config["latent"], device=shown.device))
    errors = (outputs[0] - depths).abs().mean() + (outputs[1] - silhouettes).abs().mean()
    # L1 has no gradient through a sigmoid that has gone dark, and one dark view filters out every point.
    darkness = sum((silhouettes * -(maps / _DARK).clamp(1e-30, 1).log()).mean() for maps in outputs[:2])
    return errors + _DARK * darkness + _BETAS[network.given] / _PAPER_PIXELS * outputs[2].mean()


def given_views(model: PaperViews, silhouettes: Tensor) -> Tensor:
    """(N, V) bool, a random choice among (N, V, S, S) views. Opposite views along an axis go together."""
    count, sides = len(silhouettes), 2 if model.rig == "axes" else 1
    if model.given == "dropped" and model.rig == "axes":
        return random_sheets(silhouettes[:, ::2]).repeat_interleave(2, 1)
    fewest, most = {"all": (model.views, model.views), "dropped": (2, 5), "one": (1, 1)}[model.given]
    kept = torch.rand(count, model.views // sides).argsort(1) < torch.randint(fewest, most + 1, (count, 1))
    return kept.repeat_interleave(sides, 1).to(silhouettes.device)


def _optimisers(network: nn.Module) -> list[torch.optim.Optimizer]:
    """With the paper's Adam, a narrow network draws all views alike for thousands of steps."""
    assert isinstance(network, PaperViews)
    rate = _RATE / network.width  # A wider network has more terms in each sum.
    return muon_and_adam(network, rate, rate)


def fusion_trial(model: PaperViews, mesh: Mesh) -> Trial:
    """The paper's measure: the cells that hold points fused from the model's maps, and from the true."""
    maps = true_maps(model, mesh)
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(0)
        given = given_views(model, torch.from_numpy(maps[None]))[0].numpy()[:, None, None]
    result, truth = point_cells(fuse(*model.all_views(maps * given))), point_cells(fuse(maps))
    hull = point_cells(hull_points((maps > 0) | ~given))
    return Trial({"iou": iou(result, truth), "iou_hull": iou(hull, truth)}, hull, result, truth)


def point_cells(points: np.ndarray) -> np.ndarray:
    """(32, 32, 32) bool: the cells that hold one of the (N, 3) points."""
    return touched_by(points, np.full(3, -RADIUS), 2 * RADIUS / _CELLS, (_CELLS,) * 3)
