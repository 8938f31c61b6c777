"""What the sparse upscaler is shown of one object and should answer, and its loss on some of them."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from unvoxel.field.bricks import Bricks, Layout
from unvoxel.field.on_device import upload
from unvoxel.upscaling.carve import carve
from unvoxel.upscaling.cells import cell_features, levels
from unvoxel.upscaling.odm_head import ray_ends
from unvoxel.upscaling.odm_windows import PATCH, OdmWindows
from unvoxel.upscaling.sparse import SparseUpscaler
from unvoxel_training.upscaling.field_loss import blended, overlap, surface_errors
from unvoxel_training.upscaling.losses import odm_errors
from unvoxel_training.upscaling.targets import Target

_TYPICAL_CELLS = 1200


@dataclass(frozen=True)
class _Aims:
    """What matters to a fit."""

    carved: float  # The share of lessons in which polishing is shown the carved field, which takes time.
    scored: float  # The share of the ODMs' patches that are scored. They overlap, so all would say no more.
    surface: tuple[float, float, float]  # Weights of its place, its slopes and its normals
    overlap: float
    odms: float


_AIMS = {
    "keep": _Aims(0.4, 0.2, (0.8, 0.25, 1.0), 0.0, 0.03),
    "inside": _Aims(0.95, 0.5, (0.5, 0.1, 0.3), 1.0, 0.04),
}


@dataclass(frozen=True)
class Lesson:
    """An object's N mixed cells and B bricks, and m of its ODMs' windows."""

    layout: Layout
    features: np.ndarray  # (N, FEATURES) int8
    cells: np.ndarray  # (N, 3), moved at random against the coarser levels
    field: np.ndarray  # (B, FACTOR ** 3) float32
    odms: OdmWindows
    scored: np.ndarray  # (m,) rising
    maps: np.ndarray  # (m, 2, PATCH, PATCH) float32
    carved: bool

    @classmethod
    def of(cls, target: Target, random: np.random.Generator) -> "Lesson":
        aims = _AIMS[target.lattice.fit]
        if target.lattice.fit == "inside":  # In the pose in which it will be seen, having no ground.
            target = target.in_standard_pose()
        lattice, layout, odms = target.lattice, Layout(target.lattice), OdmWindows(target.lattice)
        scored = np.sort(random.permutation(len(odms.corners))[: int(aims.scored * len(odms.corners))])
        return cls(
            layout,
            cell_features(lattice),
            lattice.mixed_cells + random.integers(0, 8, 3),
            target.bricks(layout),
            odms,
            scored,
            target.maps(odms, scored),
            random.random() < aims.carved,
        )


def lessons_loss(model: SparseUpscaler, lessons: list[Lesson]) -> Tensor:
    """The mean over the lessons, which pass through the trunk together."""
    sizes = [len(each.cells) for each in lessons]
    places = np.concatenate([np.insert(each.cells, 0, number, 1) for number, each in enumerate(lessons)])
    features = upload(np.concatenate([each.features for each in lessons]), model.device)
    rows = model.trunk(features, levels(places, len(model.trunk.blocks))).split(sizes)
    return torch.stack([_loss(model, *each) for each in zip(lessons, rows, strict=True)]).mean()


def _loss(model: SparseUpscaler, lesson: Lesson, rows: Tensor) -> Tensor:
    layout, device, fit = lesson.layout, rows.device, lesson.layout.lattice.fit
    aims, head = _AIMS[fit], model.field_head(fit)
    carved, odm_error = _carved(model, lesson, rows)
    field = blended(head(rows, carved, layout.corners.on(device)), layout)
    truth = upload(lesson.field, device)
    errors = (surface_errors(field, truth, layout) * field.new_tensor(aims.surface)).sum()
    # Or small models would not count.
    weight = float(np.clip((_TYPICAL_CELLS / len(rows)) ** 0.5, 0.4, 2)) / _TYPICAL_CELLS
    loss = weight * (errors + aims.odms / aims.scored * odm_error)
    return loss + aims.overlap * (1 - overlap(field, truth, layout)) if aims.overlap else loss


def _carved(model: SparseUpscaler, lesson: Lesson, rows: Tensor) -> tuple[Bricks | None, Tensor]:
    """The carved field if the lesson shows it, and the summed errors of the scored patches."""
    lattice, odms, head, device = lesson.layout.lattice, lesson.odms, model.odm_head, rows.device
    ends, directions = ray_ends(lattice, odms), odms.corners[:, :2] @ (2, 1)

    def patches(chosen: np.ndarray) -> Tensor:
        told = rows.index_select(0, upload(ends[chosen].ravel(), device)).view(len(chosen), -1)
        return head(head.guess(odms.windows(chosen), lattice.fit), told, directions[chosen])

    scored, carved = patches(lesson.scored), None
    if lesson.carved:
        with torch.no_grad():
            rest = np.delete(np.arange(len(ends)), lesson.scored)
            order = upload(np.argsort(np.append(lesson.scored, rest)), device)
            every = torch.cat([scored, patches(rest)]).index_select(0, order)
            carved = carve(lattice, odms.blend(every.__getitem__, device))
    place, slope = odm_errors(scored.view(-1, 2, PATCH, PATCH), upload(lesson.maps, device))
    return carved, (place + slope / 2).sum()
