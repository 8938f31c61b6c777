"""Compare the three encoders on the 20-view task: the same steps and batches for each, and three seeds.

    python -m benchmarks.encoders TRAINING_FOLDER VALIDATION_FOLDER --work FOLDER

Finished runs are kept in the work folder, with a picture of each encoder's depth errors.
"""

import argparse
import json
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from scipy import ndimage

import unvoxel_training
from benchmarks.heat_maps import heat_maps
from unvoxel.models.device import choose_device
from unvoxel.models.store import load_model, save_model
from unvoxel.multiview.encoders import ENCODERS
from unvoxel.multiview.fusion import carved_cells, fuse
from unvoxel.multiview.rigs import RADIUS
from unvoxel_training.data.sources import Source, mesh_files, spread
from unvoxel_training.drawings.method import METHOD
from unvoxel_training.evaluation.metrics import iou
from unvoxel_training.learning.processes import joined_processes
from unvoxel_training.learning.stages import (
    checkpoint_folder,
    prepared_examples,
    starting_model,
    train_stages,
)
from unvoxel_training.multiview.paper import point_cells, true_maps
from unvoxel_training.recipe import Recipe
from unvoxel_training.status import Tracker

RECIPE = Path(unvoxel_training.__file__).parent / "recipes" / "views-small.toml"
PICTURED = 12  # Meshes in the picture of depth errors.


def trained(recipe, meshes, work, processes):
    path = work / f"{recipe.config['encoder']}-{recipe.seed}.safetensors"
    if not path.exists():
        started, model = time.process_time(), starting_model("views", recipe).to(processes.device)
        make, cache = partial(METHOD.example, model, None), work.parent / f"examples-{model.size}"
        examples = prepared_examples(make, recipe, meshes, cache, processes, Tracker())
        folder = checkpoint_folder(work, "views", recipe, examples)
        curves = train_stages(
            METHOD.stages(model), recipe, examples, folder, processes, Tracker(), lambda: None
        )
        save_model(model, path, credits="", seconds=time.process_time() - started, curve=curves["views"])
    return load_model(path).to(processes.device)


def is_thin(maps):
    """Whether less than a tenth of the shape's cells, of 32 a side, are clear of its surface."""
    surface = point_cells(fuse(maps))
    solid = surface | carved_cells(maps > 0, maps, np.full(3, -RADIUS), 2 * RADIUS / 32, surface.shape)
    return ndimage.binary_erosion(solid).sum() < 0.1 * solid.sum()


def summary(runs):
    return f"{np.mean(runs):.2f} ± {np.std(runs, ddof=1):.2f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("training", type=Path)
    parser.add_argument("validation", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--recipe", type=Path, default=RECIPE)
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    recipe = replace(Recipe.read(args.recipe), scratch=True)
    work = checkpoint_folder(
        args.work, "views", recipe, [mesh_files(args.training), mesh_files(args.validation)]
    )
    meshes = [[Source(path, 0) for path in mesh_files(folder)] for folder in (args.training, args.validation)]
    layout = starting_model("views", recipe)
    maps = [true_maps(layout, mesh.mesh(mesh.random())) for mesh in meshes[1]]
    maps = [views for views in maps if len(fuse(views))]
    truths, thin = [point_cells(fuse(views)) for views in maps], np.array([is_thin(views) for views in maps])
    print(f"{len(maps)} meshes, {thin.sum()} of them thin", flush=True)
    runs, pictures = {encoder: [] for encoder in ENCODERS}, {}
    with joined_processes(choose_device()) as processes:
        for seed in range(args.seeds):
            for encoder in ENCODERS:
                config = recipe.config | {"encoder": encoder}
                model = trained(replace(recipe, seed=seed, config=config), meshes, work, processes)
                ious, errors, shown = [], [], []
                for views, truth in zip(maps, truths, strict=True):
                    depths, silhouettes = model.all_views(views)
                    ious.append(iou(point_cells(fuse(depths, silhouettes)), truth))
                    errors.append(100 * abs(depths - views)[views > 0].mean())
                    shown.append((depths[14] * (silhouettes[14] > 0.5), views[14]))
                ious = np.array(ious)
                runs[encoder].append([ious.mean(), ious[thin].mean(), float(np.mean(errors))])
                pictures.setdefault(encoder, heat_maps(*np.swapaxes(spread(shown, PICTURED), 0, 1)))
                print(encoder, seed, json.dumps(runs[encoder][-1]), flush=True)
    picture = Image.fromarray(np.vstack(list(pictures.values())))
    ImageOps.scale(picture, 96 / layout.size, Image.Resampling.NEAREST).save(args.work / "depth-errors.png")
    print("| Encoder | IoU | IoU, thin objects | Depth error |\n|---|---|---|---|")
    for encoder, rows in runs.items():
        print(f"| `{encoder}` | {' | '.join(map(summary, np.transpose(rows)))} |")


if __name__ == "__main__":
    main()
