"""A multi-view model's work on one mesh, beside the truth."""

import numpy as np
import torch

from unvoxel.multiview.fusion import fuse, hull_points, touched_by
from unvoxel.multiview.model import FILL, ViewsModel
from unvoxel.multiview.paper import PaperViews
from unvoxel.multiview.rigs import RADIUS
from unvoxel_training.data.generated import Mesh
from unvoxel_training.data.paper_shape import FINE, PaperShape
from unvoxel_training.evaluation.metrics import iou
from unvoxel_training.evaluation.trial import Scores, Trial
from unvoxel_training.multiview.paper import given_views, true_maps

Drawings = dict[int, np.ndarray]  # (FINE, FINE) bool, by the axis looked along.
_CELLS = 32  # Of the grid on which point clouds are compared.


def drawings_trial(model: ViewsModel, mesh: Mesh, thorough: bool) -> Trial:
    """From the front and side silhouettes. `thorough` adds the front alone, and all three."""
    shape = PaperShape.from_mesh(*mesh)
    truth, silhouettes = shape.solid(), shape.depths[:, 0] < FINE
    sheets = {"": (0, 1), "_one_view": (1,), "_three_views": (0, 1, 2)} if thorough else {"": (0, 1)}
    scores: Scores = {}
    grids = {}
    for name, axes in sheets.items():
        drawings = {axis: silhouettes[axis] for axis in axes}
        grids[name] = hull, result = extruded(drawings), completed(model, drawings)
        scores |= {f"iou{name}": iou(result, truth), f"iou_hull{name}": iou(hull, truth)}
    return Trial(scores, *grids[""], truth)


def extruded(drawings: Drawings) -> np.ndarray:
    """(FINE, FINE, FINE) bool, their intersection. A lone one goes as deep as its narrower side is long."""
    hull = _within(np.ones((FINE,) * 3, bool), drawings)
    if len(drawings) == 1:
        (axis, drawing), *_ = drawings.items()
        np.moveaxis(hull, axis, 0)[abs(np.arange(0.5, FINE) - FINE / 2) > min(_sides(drawing)) / 2] = False
    return hull


def completed(model: ViewsModel, drawings: Drawings) -> np.ndarray:
    """(FINE, FINE, FINE) bool: the model's shape, cut to the drawings, which are finer than it sees."""
    scale = FILL * model.size / max(side for drawing in drawings.values() for side in _sides(drawing))
    places = (np.arange(0.5, FINE) - FINE / 2) * scale + model.size / 2  # Of the voxels, in pixels.
    gaps = abs(places[:, None] - np.arange(0.5, model.size)).astype(np.float32)  # (FINE, S)
    areas = ((1 + scale) / 2 - gaps).clip(0, min(scale, 1))
    field = model.complete({axis: areas.T @ drawing @ areas for axis, drawing in drawings.items()})
    solid = _within(np.ones((FINE,) * 3, bool), drawings)
    spans = [_span(solid.any(tuple({0, 1, 2} - {axis}))) for axis in range(3)]
    for span in spans:
        field = np.tensordot(field, (1 - gaps[span]).clip(0), (0, 1))
    solid[*spans] &= field > 0
    return solid


def _span(shown: np.ndarray) -> slice:
    return slice(shown.argmax(), len(shown) - shown[::-1].argmax())


def _within(solid: np.ndarray, drawings: Drawings) -> np.ndarray:
    for axis, drawing in drawings.items():
        solid &= np.expand_dims(drawing, axis)
    return solid


def _sides(drawing: np.ndarray) -> list[int]:
    return (np.ptp(np.argwhere(drawing), axis=0) + 1).tolist()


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
