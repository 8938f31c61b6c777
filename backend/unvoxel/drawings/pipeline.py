"""From a sheet of drawings to an object: predict, constrain, mesh, finish."""

import numpy as np

from unvoxel.core.mesh import Surface, placed
from unvoxel.core.progress import Progress, part
from unvoxel.core.transforms import affine
from unvoxel.drawings.options import ViewOptions
from unvoxel.drawings.paint import painted, projection_of
from unvoxel.drawings.reading.sheet import Sheet
from unvoxel.drawings.shape import hold_to_sheet, predict
from unvoxel.models.store import find_model, run_model
from unvoxel.options import Options
from unvoxel.result import Result
from unvoxel.surface.finish import finish
from unvoxel.surface.mesher.mesh import mesh

_SPECK = 0.25  # Cubic blocks.
_SOFTNESS = 0.8  # Simplifying would otherwise sharpen a guess's unevenness into edges.
_KEPT = 0.9  # An outline IoU below this is worth a note.


def make_object(sheet: Sheet, options: ViewOptions, progress: Progress) -> Result:
    """Its surface is in metres, or in the units of the scene that the drawings hang in."""
    model = find_model(options.views_model, "views")
    progress("Guessing the shape", 0.1)
    guess = run_model(
        lambda networks: predict(networks, sheet, options.seed), model, options.device, progress
    )
    progress("Meshing", 0.35)
    field, box = hold_to_sheet(guess, sheet, may_be_regular=options.seed == 0)
    vertices, faces = mesh(field, field.scale, _SPECK)
    del field  # Memory peaks while simplifying.
    finishing = Options(faces=options.faces, softness=_SOFTNESS)
    surface = finish(vertices, faces, None, finishing, part(progress, 0.5, 0.75))
    progress("Painting", 0.75)
    return _painted_and_placed(surface, sheet, box, options.height)


def _painted_and_placed(surface: Surface, sheet: Sheet, box: np.ndarray, height: float) -> Result:
    projections = {each.view: projection_of(each, surface, box) for each in sheet.drawings}
    surface = painted(surface, sheet.drawings, projections, box)
    to_size, transform = _placement(sheet, box, surface.vertices, height)
    ious = {view: each.outline_iou for view, each in projections.items()}
    missed = tuple(
        f"The outline overlaps {each.name} by only {ious[each.view]:.0%}. "
        "Its parts may be too fine, or not level with the same parts in the other views."
        for each in sheet.outlines.values()
        if ious[each.view] < _KEPT
    )
    return Result(
        placed(surface, to_size), transform, sheet.notes + surface.notes + missed, outline_ious=ious
    )


def _placement(
    sheet: Sheet, box: np.ndarray, vertices: np.ndarray, height: float
) -> tuple[np.ndarray, np.ndarray]:
    """Two of (4, 4): from blocks to the final size about the base's middle, and on into the scene."""
    base = np.append(box.mean(0)[:2], vertices[:, 2].min())
    if sheet.frame is None:
        # A top view alone shows no height, so the option gives its length up the page.
        scale, transform = height / np.ptp(vertices[:, 2 if sheet.sides[2] else 1]), np.eye(4)
    else:
        scale = sheet.sides.max() / np.ptp(box, axis=0).max()
        transform = affine(sheet.frame, sheet.frame @ (sheet.box.mean(0) + scale * (base - box.mean(0))))
    return affine(scale * np.eye(3), -scale * base), transform
