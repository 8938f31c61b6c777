"""What the sparse upscaler is shown of one object and should answer, and its loss on some of them."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from unvoxel.field.on_device import upload
from unvoxel.upscaling.cells import cell_features, levels
from unvoxel.upscaling.odm_head import ray_ends
from unvoxel.upscaling.odm_windows import PATCH, OdmWindows
from unvoxel.upscaling.sparse import SparseUpscaler
from unvoxel_training.upscaling.losses import field_errors, normal_errors, odm_errors
from unvoxel_training.upscaling.targets import Target

_SCORED = 0.3  # The share of the patches that are scored. They overlap, so more would say little more.
_TYPICAL_CELLS = 1200
_SLOPE, _NORMAL, _ODM = 0.35, 0.6, 0.04  # Weights beside the field's distances. An ODM's errors are large.


@dataclass(frozen=True)
class Lesson:
    """All N cells are shown; n of them, and m windows of the ODMs, are scored."""

    fit: str
    features: np.ndarray  # (N, FEATURES) int8
    cells: np.ndarray  # (N, 3), moved at random against the coarser levels
    weights: np.ndarray  # (N, 2) float32: of the surface's place, and of its slope
    scored: np.ndarray  # (n,) rows
    fields: np.ndarray  # (n, PATCH, PATCH, PATCH) float32
    windows: np.ndarray  # (m, F) int8
    directions: np.ndarray  # (m,) from 0 to 5
    ends: np.ndarray  # (m, 2) rows, where each window's ray enters and leaves
    maps: np.ndarray  # (m, 2, PATCH, PATCH) float32

    @classmethod
    def of(cls, target: Target, random: np.random.Generator) -> "Lesson":
        inside = target.lattice.fit == "inside"
        target = target.in_standard_pose() if inside else target  # As it will be seen, having no ground.
        lattice, cells, odms = target.lattice, target.lattice.mixed_cells, OdmWindows(target.lattice)
        scored = random.permutation(len(cells))[: int(_SCORED * len(cells))]
        # Carving matters more to `inside`, and shading less.
        chosen = random.permutation(len(odms.corners))[: int(_SCORED * (1 + inside) * len(odms.corners))]
        weight = np.clip((_TYPICAL_CELLS / len(cells)) ** 0.5, 0.4, 2)  # Or small models would not count.
        weights = weight * np.array([target.importance, 0.5 if inside else 1]) / (_SCORED * _TYPICAL_CELLS)
        return cls(
            lattice.fit,
            cell_features(lattice),
            cells + random.integers(0, 8, 3),
            np.tile(weights.astype(np.float32), (len(cells), 1)),
            scored,
            target.fields(cells[scored]),
            odms.windows(chosen),
            odms.corners[chosen, :2] @ (2, 1),
            ray_ends(lattice, odms)[chosen],
            target.maps(odms, chosen),
        )


def lessons_loss(model: SparseUpscaler, lessons: list[Lesson]) -> Tensor:
    """The mean over the lessons, which pass through the trunk together."""
    device, sizes = model.device, [len(each.cells) for each in lessons]

    def joined(name: str) -> np.ndarray:
        return np.concatenate([getattr(each, name) for each in lessons])

    def rows_of(name: str) -> np.ndarray:
        starts = np.cumsum(sizes) - sizes
        return np.concatenate(
            [getattr(each, name) + start for each, start in zip(lessons, starts, strict=True)]
        )

    places = np.column_stack([np.repeat(np.arange(len(lessons)), sizes), joined("cells")])
    rows = model.trunk(upload(joined("features"), device), levels(places, len(model.trunk.blocks)))
    weights, scored = upload(joined("weights"), device).T, upload(rows_of("scored"), device)

    truth = upload(joined("fields"), device)
    fields = model.field_head(rows.index_select(0, scored)).float().view(truth.shape)
    place, slope = field_errors(fields, truth)
    polishing = (
        torch.stack([place, _SLOPE * slope + _NORMAL * normal_errors(fields, truth)]) * weights[:, scored]
    )

    order = np.argsort(joined("directions"), kind="stable")
    ends = upload(rows_of("ends")[order], device)
    guesses = torch.cat([model.odm_head.guess(each.windows, each.fit) for each in lessons])
    guesses = guesses.index_select(0, upload(order, device))
    told = rows.index_select(0, ends.flatten()).view(len(ends), -1)
    maps = model.odm_head(guesses, told, joined("directions")[order]).view(-1, 2, PATCH, PATCH)
    place, slope = odm_errors(maps, upload(joined("maps")[order], device)) * weights[:, ends[:, 0]]
    return (polishing.sum() + _ODM * (place + slope / 2).sum()) / len(lessons)
