"""How the sparse upscaler learns: all of it at once, from examples that are made afresh for every step."""

from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from torch import nn

from unvoxel.blocks.appearance import face_colours
from unvoxel.upscaling.sparse import SparseUpscaler
from unvoxel_training.data.cache import Arrays
from unvoxel_training.data.poses import fit_to_cube
from unvoxel_training.data.sources import Source, read_model
from unvoxel_training.learning.loop import Stage
from unvoxel_training.learning.optimisers import muon_and_adam
from unvoxel_training.upscaling.drawing import draw
from unvoxel_training.upscaling.lessons import Lesson, lessons_loss
from unvoxel_training.upscaling.pairs import blocks_beside, paired
from unvoxel_training.upscaling.shapes import ColouredMesh, Shape, measured
from unvoxel_training.upscaling.targets import Target

_MOST_FACES = 60_000  # A mesh with more is coarsened, or every example of it would take long.
_COARSE_STEPS = 256  # Along its longest side.
_REMINDERS = 0.1  # The share of generated examples while fine-tuning on meshes, lest their lessons fade.


def sparse_example(source: Source) -> Arrays:
    """All that examples are made from: a coloured mesh, a pair's shape, or nothing for a generated one."""
    if source.path is None:
        return {}
    model = read_model(source.path, source.up)
    mesh = ColouredMesh(model.vertices, model.faces, face_colours(model))
    if path := blocks_beside(source.path):
        blocks, (vertices, _) = paired(path, (mesh.vertices, mesh.faces))
        field = measured(ColouredMesh.plain(vertices, mesh.faces), blocks.labels.shape).field
        return vars(Shape(blocks.filled, blocks.palette.colours[blocks.labels], field))
    return vars(_coarsened(mesh) if len(mesh.faces) > _MOST_FACES else mesh) | {
        "typical": np.array(source.typical)
    }


def sparse_stages(model: SparseUpscaler) -> list[Stage]:
    # A CPU manages few steps, so it is better spent on small batches.
    batch = 8 if model.device.type == "cpu" else 32
    return [
        Stage(
            "upscaler",
            model,
            1,
            lambda files, _: FreshLessons(files),
            lessons_loss,
            _optimisers,
            batch,
            2,
            _tuners,
        )
    ]


class FreshLessons:
    """Rows for the training loop. Each is made from its number, so a run can be repeated or resumed."""

    def __init__(self, examples: list[Path]) -> None:
        self._examples = examples
        self._lesson = lru_cache(32)(self._made)  # Validation asks for the same ones again.

    def __len__(self) -> int:
        return 2**31

    def draw(self, count: int, seed: int, step: int) -> np.ndarray:
        return np.random.default_rng([seed, step]).integers(len(self), size=count)

    def take(self, indices: np.ndarray, device: torch.device) -> tuple[list[Lesson]]:
        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            return (list(pool.map(self._lesson, indices)),)

    def _made(self, number: int) -> Lesson:
        random, example = np.random.default_rng(number), None
        while example is None:
            with np.load(self._examples[random.integers(len(self._examples))]) as stored:
                arrays = dict(stored)
            if "field" in arrays:
                example = draw(Shape(**arrays), True, random)
            else:
                typical = bool(arrays.pop("typical", False))
                generated = not arrays or (typical and random.random() < _REMINDERS)
                example = draw(None if generated else ColouredMesh(**arrays), typical, random)
        return Lesson.of(Target.of(*example), random)


def _optimisers(network: nn.Module) -> list[torch.optim.Optimizer]:
    return muon_and_adam(network, 2e-3, 1e-3, decay=0.05)


def _tuners(network: nn.Module) -> list[torch.optim.Optimizer]:
    return muon_and_adam(network, 8e-4, 8e-4)


def _coarsened(mesh: ColouredMesh) -> ColouredMesh:
    """With the vertices that share a step of a fine grid merged."""
    steps = fit_to_cube(mesh.vertices, _COARSE_STEPS).astype(np.int64) @ _COARSE_STEPS ** np.arange(3)
    _, kept, numbers = np.unique(steps, return_index=True, return_inverse=True)
    faces = numbers[mesh.faces]
    whole = (faces != np.roll(faces, 1, 1)).all(1)
    return ColouredMesh(mesh.vertices[kept], faces[whole], mesh.colours[whole])
