"""Shapes from a folder of the 20 cameras' depth maps or silhouettes, with Z up."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import ndimage

from unvoxel.blocks.from_array import blocks_from_array
from unvoxel.blocks.grid import Blocks, cropped
from unvoxel.core.errors import UnvoxelError
from unvoxel.core.progress import unwatched
from unvoxel.core.transforms import affine
from unvoxel.models.store import find_model, run_model
from unvoxel.multiview.fusion import carved_cells, fuse, hull_points, touched_by, trusted
from unvoxel.multiview.maps import VIEWS, Maps, read_maps, resampled
from unvoxel.multiview.options import MapOptions
from unvoxel.multiview.rigs import pixel_width, project

DEFAULT_RESOLUTION = 64
_CHECK_SIDE = 64
_AGREEING = 0.9  # The share of what the pictures show that must fit all the others.
_CAMERAS = "Compare their order and their cameras with docs/multi-view.md."


@dataclass(frozen=True)
class Fused:
    points: (
        np.ndarray
    )  # (N, 3) on the surface, or on the visual hull of silhouettes; within 0.5 of the origin
    silhouettes: np.ndarray  # (20, S, S) bool
    depths: np.ndarray | None  # (20, S, S), 1 where a view has no say


def blocks_from_folder(folder: Path, options: MapOptions) -> Blocks:
    """The solid that the fused points enclose, for the upscaler to mesh."""
    fused, resolution = fused_folder(folder, options), options.resolution
    low, high = fused.points.min(0), fused.points.max(0)
    longest, pixel = (high - low).max(), pixel_width(fused.silhouettes.shape[-1])
    # Finer blocks than pixels would leave holes between the points.
    count = min(resolution or DEFAULT_RESOLUTION, max(int(longest / pixel), 2))
    step = max(longest / count, pixel)
    shape = tuple(np.ceil((high - low) / step - 1e-6).astype(int).clip(1).tolist())
    corner = (low + high - step * np.array(shape)) / 2
    filled = carved_cells(fused.silhouettes, fused.depths, corner, step, shape)
    blocks = blocks_from_array(filled | touched_by(fused.points, corner, step, shape))
    notes = [f"The pictures' pixels allow a resolution of {count}."] * (count < (resolution or 0))
    return cropped(
        replace(blocks, transform=affine(step * np.eye(3), corner), fit="inside", notes=tuple(notes))
    )


def fused_folder(folder: Path, options: MapOptions) -> Fused:
    """The shipped model is for drawings, so by default the maps are fused as they are."""
    maps, name = read_maps(folder), options.views_model
    if name != MapOptions.views_model:
        predict = partial(_predicted, folder, maps, name, options.seed)
        depths, silhouettes = run_model(predict, find_model(name, "views"), options.device, unwatched)
        sure, possible = trusted(depths, silhouettes)
        fused = Fused(fuse(depths, silhouettes), possible, np.where(sure, depths, 1))
    else:
        _check_complete(folder, maps)
        shown = maps.values > 0
        _check_outlines(folder, shown)
        exact = maps.values if maps.has_depth else None
        fused = Fused(hull_points(shown) if exact is None else fuse(exact), shown, exact)
        if maps.has_depth and len(fused.points) < _AGREEING * np.count_nonzero(shown):
            raise UnvoxelError(
                f"{folder}: The depths do not fit the outlines. A pixel must hold 2 less its distance along "
                "the camera's axis, saved with no colour transform."
            )
    if len(fused.points) == 0:
        raise UnvoxelError(
            f"{folder}: The views agree on no point. {_CAMERAS} A model may need more training."
        )
    return fused


def _predicted(folder: Path, maps: Maps, name: str, seed: int, model: Any) -> tuple[np.ndarray, np.ndarray]:
    from unvoxel.multiview.paper import PaperViews

    if not isinstance(model, PaperViews) or model.views != VIEWS:
        raise UnvoxelError(
            f"The model {name} takes drawings, not a folder of {VIEWS} views. "
            'Leave the model out, or train one with rig = "dodecahedron".'
        )
    if model.inputs == "depth" and not maps.has_depth:
        raise UnvoxelError(
            f"The model {name} takes depth maps, and {folder} holds silhouettes. "
            'Leave the model out, or train one with inputs = "silhouette".'
        )
    if model.given == "all":
        _check_complete(folder, maps)
    return model.all_views(resampled(maps.values, model.size), seed)


def _check_complete(folder: Path, maps: Maps) -> None:
    if maps.missing:
        raise UnvoxelError(
            f"{folder}: The views {', '.join(map(str, maps.missing))} are missing or blank, counting from 0. "
            f'Give all {VIEWS}, or choose a model that was trained with given = "dropped".'
        )


def _check_outlines(folder: Path, silhouettes: np.ndarray) -> None:
    """Refuse (20, S, S) silhouettes that no one object casts: its hull would leave parts of them bare."""
    size = silhouettes.shape[-1]
    side = min(size, _CHECK_SIDE)
    small, reach = resampled(silhouettes, side), size // side * 2 + 1
    points = hull_points(resampled(ndimage.maximum_filter(silhouettes, (1, reach, reach)), side))
    covered = np.zeros_like(small)
    for view in range(VIEWS):
        covered[view][tuple(project(points, view, side)[0].astype(int).clip(0, side - 1).T)] = True
    if (small & ndimage.grey_closing(covered, (1, 2, 2))).sum() < _AGREEING * small.sum():
        raise UnvoxelError(f"{folder}: The pictures' outlines cannot belong to one object. {_CAMERAS}")
