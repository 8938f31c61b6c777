"""A model's work on the silhouettes of one mesh, beside the truth."""

import numpy as np

from unvoxel.multiview.model import FILL, ViewsModel
from unvoxel_training.data.generated import Mesh
from unvoxel_training.data.paper_shape import FINE, PaperShape
from unvoxel_training.evaluation.metrics import iou
from unvoxel_training.evaluation.trial import Scores, Trial

Drawings = dict[int, np.ndarray]  # (FINE, FINE) bool, by the axis looked along.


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
