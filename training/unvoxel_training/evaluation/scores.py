"""An upscaler's scores on meshes, for both fits, from 32 blocks to 256 voxels."""

import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from scipy import ndimage
from tqdm import tqdm

from unvoxel.blocks.from_array import blocks_from_array
from unvoxel.blocks.to_mesh import block_mesh
from unvoxel.errors import UnvoxelError
from unvoxel.networks.paper import FACTOR
from unvoxel.networks.upscaler import Upscaler
from unvoxel.options import Options
from unvoxel.pipeline import upscale_blocks, upscale_grid
from unvoxel.shape.build import STAGES
from unvoxel.shape.odm import depth_maps, enlarge
from unvoxel_training.data.paper_shape import PaperShape
from unvoxel_training.data.sources import read_shape
from unvoxel_training.evaluation.metrics import f1, iou, shading_error

Scores = dict[str, float]

_ABLATIONS = {
    "depth_only": ("depth",),
    "silhouette_only": ("silhouette",),
    "carving_only": ("depth", "silhouette"),
    "polish_only": ("polish",),
}
_SHOWS_THE_SHAPE = 70  # The IoU that blocks sampled at their centres need for their shading to be scored.


def score_meshes(model: Upscaler, paths: list[Path], ablation: bool = False) -> dict[Path, Scores]:
    """Each readable mesh's scores. A score's name ends in what was scored, unless that is the whole model."""
    variants: dict[str, tuple[str, ...]] = {"": STAGES}
    if ablation:
        variants |= {
            f"_{name}": stages
            for name, stages in _ABLATIONS.items()
            if (model.architecture != "paper" or "polish" not in stages)
        }
    rows = {}
    for path in tqdm(paths, "Scoring", disable=None):
        try:
            shape = PaperShape.from_mesh(*read_shape(path))
        except UnvoxelError as error:
            tqdm.write(f"Skipped: {error}", sys.stderr)
            continue
        solid = shape.solid()
        rows[path] = _volume_scores(model, shape, solid, variants) | _shading_scores(
            model, shape, solid, variants
        )
    if not rows:
        raise UnvoxelError("None of the meshes could be read. Export them again.")
    return rows


def mean_scores(rows: Iterable[Scores]) -> Scores:
    """Each score's mean over the meshes that have it, and how many those are."""
    rows = list(rows)
    names = dict.fromkeys(name for row in rows for name in row)
    means = {name: round(float(np.mean([row[name] for row in rows if name in row])), 2) for name in names}
    shaded = sum("shading_error" in row for row in rows)
    return {"meshes": len(rows), **({"shaded_meshes": shaded} if shaded else {}), **means}


def _volume_scores(
    model: Upscaler, shape: PaperShape, solid: np.ndarray, variants: dict[str, tuple[str, ...]]
) -> Scores:
    """The paper's metrics, with the `inside` fit."""
    blocks, scores = blocks_from_array(shape.blocks), {}
    grids = {
        name: upscale_grid(blocks, Options(fit="inside"), model, stages) for name, stages in variants.items()
    }
    grids["_blocks"] = enlarge(shape.blocks, FACTOR, (2, 1, 0))
    for name, grid in grids.items():
        scores[f"iou{name}"] = iou(grid, solid)
    for name in ("", "_blocks"):
        scores[f"f1{name}"] = f1(grids[name], solid)
        errors = np.stack(depth_maps(grids[name])) - shape.depths.astype(float)
        scores[f"odm_error{name}"] = float(np.mean(errors**2))
    return scores


def _shading_scores(
    model: Upscaler, shape: PaperShape, solid: np.ndarray, variants: dict[str, tuple[str, ...]]
) -> Scores:
    """How the finished mesh shades, with the `keep` fit, if blocks can show this shape at all."""
    centres = solid[(slice(FACTOR // 2, None, FACTOR),) * 3]
    if "keep" not in model.fits or iou(enlarge(centres, FACTOR, (2, 1, 0)), solid) <= _SHOWS_THE_SHAPE:
        return {}
    blocks = blocks_from_array(ndimage.binary_fill_holes(centres))
    surfaces = {
        name: upscale_blocks(blocks, Options(), model=model, stages=stages)
        for name, stages in variants.items()
    }
    surfaces["_blocks"] = block_mesh(blocks)
    return {
        f"shading_error{name}": shading_error(
            (surface.vertices, surface.faces), (shape.vertices, shape.faces)
        )
        for name, surface in surfaces.items()
    }
