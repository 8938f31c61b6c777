"""From a sheet of drawings to an object: predict, constrain, mesh, finish.

Torch is slow to load, so it is imported only where a network runs.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from unvoxel.blocks.to_mesh import block_mesh
from unvoxel.core.mesh import Surface, placed
from unvoxel.core.progress import Progress, part
from unvoxel.core.transforms import affine
from unvoxel.drawings.blocks import blocks_of
from unvoxel.drawings.layout.sheet import Sheet
from unvoxel.drawings.options import ViewOptions
from unvoxel.drawings.paint import painted, projection_of
from unvoxel.drawings.reading.page import Page, read_page
from unvoxel.options import Options
from unvoxel.pictures.marks import Mark
from unvoxel.pictures.picture import Picture
from unvoxel.result import Result

_SPECK = 0.25  # Cubic blocks.
_SOFTNESS = 0.8  # Simplifying would otherwise sharpen a guess's unevenness into edges.
_KEPT = 0.9  # An outline IoU below this is worth a note.


def page_reader(options: ViewOptions, progress: Progress) -> Callable[[Picture], Page]:
    def cut(picture: Picture, mark: Mark) -> np.ndarray:
        from unvoxel.models.device import choose_device
        from unvoxel.models.pretrained import PretrainedModels
        from unvoxel.pictures.cut import cut_out

        models = PretrainedModels(
            choose_device(options.device), options.pretrained, options.download, progress
        )
        return cut_out(picture.on_paper(), [mark], models)[0].mask

    return partial(read_page, cut=cut, holes=options.holes, pixel_art=options.pixel_art)


def make_object(sheet: Sheet, options: ViewOptions, progress: Progress) -> Result:
    """Its surface is in metres, or in the units of the scene that the drawings hang in."""
    if options.blocks or options.slab or sheet.is_pixel_art:
        return _as_blocks(sheet, options, progress)
    return _smooth(sheet, options, progress)


def _as_blocks(sheet: Sheet, options: ViewOptions, progress: Progress) -> Result:
    def guess_at(counts: np.ndarray) -> np.ndarray:
        from unvoxel.drawings.shape import within_box

        return within_box(_guess(sheet, options, progress), sheet, counts)

    blocks = blocks_of(sheet, guess_at, options.slab)
    surface, box = block_mesh(blocks), np.outer([0, 1], blocks.labels.shape) * (sheet.sides > 0)
    box = box + (sheet.sides == 0) * np.array(blocks.labels.shape) / 2
    to_size, transform = _placement(sheet, box, surface.vertices, options.height)
    ious = {each.view: projection_of(each, surface, box).outline_iou for each in sheet.drawings}
    blocks = replace(blocks, transform=transform @ to_size)
    return Result(placed(surface, to_size), transform, sheet.notes, blocks, outline_ious=ious)


def _guess(sheet: Sheet, options: ViewOptions, progress: Progress) -> np.ndarray:
    from unvoxel.drawings.shape import predict
    from unvoxel.models.store import find_model, run_model

    model = find_model(options.views_model, "views")
    progress("Guessing the shape", 0.1)
    return run_model(lambda networks: predict(networks, sheet, options.seed), model, options.device, progress)


def _smooth(sheet: Sheet, options: ViewOptions, progress: Progress) -> Result:
    from unvoxel.drawings.shape import hold_to_sheet
    from unvoxel.surface.finish import finish
    from unvoxel.surface.mesher.mesh import mesh

    guess = _guess(sheet, options, progress)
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
