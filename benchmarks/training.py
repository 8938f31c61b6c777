"""Preparing examples, and a step of each network, for every kind of model and architecture."""

import statistics
import time
from functools import partial
from itertools import pairwise
from pathlib import Path

from benchmarks.bench import Bench, Table, duration, timed
from benchmarks.models import meshes
from unvoxel.models.device import choose_device
from unvoxel.models.pretrained import PretrainedModels
from unvoxel.models.store import ARCHITECTURES, new_model
from unvoxel_training.data.cache import prepare
from unvoxel_training.data.sources import Source
from unvoxel_training.kinds import method_for
from unvoxel_training.learning.checkpoint import Checkpoint
from unvoxel_training.learning.loop import Plan, Stage, learn
from unvoxel_training.learning.processes import Processes


def table(bench: Bench) -> Table:
    yield ["Model", "Preparing a mesh", "Network", "Rows in a step", "A step"]
    pretrained, paths = PretrainedModels(choose_device("auto")), meshes(bench, 1 + bench.repeats)
    first, *sources = (Source(path, 0) for path in paths)
    for kind, architectures in ARCHITECTURES.items():
        for architecture in architectures:
            model, method = new_model(architecture, {}, kind).to(pretrained.device), method_for(kind)
            make, folder = partial(method.example, model, pretrained), bench.folder / f"{kind}-{architecture}"
            prepare([first], make, folder)
            preparing = timed(partial(prepare, sources, make, folder)) / len(sources)
            lead = [f"{kind.capitalize()}, `{architecture}`", duration(preparing)]
            for stage in method.stages(model):
                step = _step_seconds(
                    stage, sorted(folder.glob("*.npz")), Processes(pretrained.device), bench.repeats
                )
                yield [*lead, f"`{stage.name}`", f"{stage.batch:,}", duration(step)]
                lead = ["", ""]


def _step_seconds(stage: Stage, examples: list[Path], processes: Processes, repeats: int) -> float:
    rows = stage.rows(examples, examples[0].with_name(stage.name))
    # In so long a plan no validation falls due, and the clock starts after the first step.
    steps = learn(stage, rows, rows, Plan(seconds=1e9), Checkpoint(), processes)
    ends = []
    for _ in steps:
        ends.append(time.perf_counter())
        if len(ends) > repeats or ends[-1] - ends[0] > 1:
            break
    return statistics.median(after - before for before, after in pairwise(ends))
