"""From a sheet of drawings to an object: guess, cut to the outlines, simplify, paint and place."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from unvoxel.blocks.from_array import blocks_from_array
from unvoxel.core.depth_buffer import depth_range
from unvoxel.core.files import check_output, identities
from unvoxel.core.mesh import Surface, placed
from unvoxel.core.progress import Progress, part
from unvoxel.core.transforms import affine
from unvoxel.drawings.options import ViewOptions
from unvoxel.drawings.paint import Projection, painted
from unvoxel.drawings.reading.sheet import Drawing, Sheet
from unvoxel.drawings.solid import Solid, guessed_field, solid_of
from unvoxel.formats.write import write_surface
from unvoxel.models.store import find_model, run_model
from unvoxel.options import Options
from unvoxel.surface.finish import finish

_KEPT = 0.9  # An outline IoU below this is worth a note.


@dataclass(frozen=True)
class DrawnObject:
    """An object made from drawings."""

    surface: Surface  # In metres, or in the scene's units, with the middle of its base at the origin.
    transform: np.ndarray  # (4, 4) turns and moves it onto drawings that have a place in a scene
    outline_ious: dict[str, float]  # Of the mesh's outline with each drawing's, from 0 to 1, by view.
    notes: tuple[str, ...]
    source_paths: tuple[Path, ...] = ()

    @cached_property
    def mesh(self) -> Surface:
        """With Z up, and its front towards -Y."""
        return placed(self.surface, self.transform)

    def save(self, path: str | Path) -> None:
        """Write a .glb, .ply, .obj or .stl file. It never replaces a drawing."""
        check_output(Path(path), identities(self.source_paths))
        write_surface(path, self.surface, self.transform)


def make_object(sheet: Sheet, options: ViewOptions, progress: Progress) -> DrawnObject:
    """`progress` may raise to cancel."""
    model = find_model(options.views_model, "views")
    progress("Guessing the shape", 0.1)
    field = run_model(
        lambda networks: guessed_field(sheet, networks, options.seed), model, options.device, progress
    )
    progress("Meshing", 0.35)
    solid = solid_of(sheet, field, may_be_regular=options.seed == 0)
    surface = _simplified(solid, options, part(progress, 0.5, 0.75))
    progress("Painting", 0.75)
    projections = [_projection(each, surface, solid.box) for each in sheet.drawings]
    surface = painted(surface, projections)
    to_size, transform = _placement(sheet, solid.box, surface.vertices, options.height)
    overlaps = {each.drawing.view: each.overlap for each in projections}
    missed = tuple(
        f"The outline overlaps {each.name} by only {overlaps[each.view]:.0%}. "
        "Its parts may be too fine, or not level with the same parts in the other views."
        for each in sheet.outlines.values()
        if overlaps[each.view] < _KEPT
    )
    return DrawnObject(placed(surface, to_size), transform, overlaps, sheet.notes + surface.notes + missed)


def _simplified(solid: Solid, options: ViewOptions, progress: Progress) -> Surface:
    grey = replace(blocks_from_array(np.ones((1, 1, 1), bool)), fit="inside")
    return finish(solid.vertices, solid.faces, grey, Options(faces=options.faces, softness=0.8), progress)


def _projection(drawing: Drawing, surface: Surface, box: np.ndarray) -> Projection:
    (rows, columns), (low, high) = drawing.mask.shape, box[:, drawing.across]
    pixels = (surface.vertices[:, drawing.across] - low) * (rows, columns) / (high - low)
    points = np.column_stack([pixels, surface.vertices[:, drawing.axis]])
    depths = depth_range(points, surface.faces, max(rows, columns))
    return Projection(drawing, box, np.ascontiguousarray(depths[:, :rows, :columns]))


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
