"""Starting, resuming and discarding a run. They go through the training queue and its own worker."""

import json
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from .. import session
from ..errors import UnvoxelError
from ..jobs.asking import ask
from ..jobs.deliver import interruption
from ..options import TRAINING
from ..preferences import computer_options, preferences
from ..process.runner import Reply, Steps
from .collection import models_in, read_model
from .settings import Plan, folder_of, name_of, train_options

WORKER = "unvoxel_training.worker"
MOST_SKIPPED = 4  # Named in the panel. The report names them all.


@dataclass(frozen=True)
class StoppedRun:
    name: str
    fraction: float | None  # None if it stopped too early to be resumed.


class Latest:
    finished = ""  # The model that the panel's verdict is about.


def stopped_runs() -> list[StoppedRun]:
    """From the data folder, so that listing them starts no backend."""
    runs = []
    for folder in sorted(preferences().environment.home.glob("training/*.run")):
        try:
            runs.append(
                StoppedRun(folder.stem, float(json.loads((folder / "run.json").read_bytes())["fraction"]))
            )
        except (OSError, ValueError, KeyError, TypeError):
            runs.append(StoppedRun(folder.stem, None))
    return runs


def train(plan: Plan) -> Steps:
    name, folder, models = name_of(plan), folder_of(plan), None
    if plan.source == "collection":
        if not plan.collection:
            raise UnvoxelError("Choose the collection that holds the examples.")
        models = [(each[0].name, [obj.session_uid for obj in each]) for each in models_in(plan.collection)]
        if len(models) < 2:
            raise UnvoxelError(
                f'Training needs at least two examples, and "{plan.collection.name}" has {len(models)}. '
                "An object and its children count as one, and objects disabled in renders do not count."
            )
    elif not (folder and folder.is_dir()):
        raise UnvoxelError(
            f"There is no folder {folder}." if folder else "Choose the folder that holds the examples."
        )
    request = {"kind": plan.kind, "folder": str(folder), "options": train_options(plan)}

    def steps() -> Steps:
        meshes = (yield from _ask(name, "begin")).values["meshes"]
        skipped = []
        if models:
            request["folder"] = meshes
            skipped = yield from _hand_over(name, models, coloured=request["kind"] != "upscaler")
        _conclude(name, (yield from _ask(name, "train", request)), skipped)

    return steps()


def resume(name: str) -> Steps:
    _conclude(name, (yield from _ask(name, "resume", {"options": computer_options(TRAINING)})), [])


def discard(name: str) -> Steps:
    yield from _ask(name, "discard")


def _ask(
    name: str,
    task: str,
    request: dict[str, Any] | None = None,
    arrays: dict[str, np.ndarray] | None = None,
    title: str = "",
) -> Steps:
    Latest.finished = ""
    return (yield from ask(title or name, (request or {}) | {"task": task, "name": name}, arrays, WORKER))


def _hand_over(name: str, models: list[tuple[str, list[int]]], coloured: bool) -> Steps:
    """Steps that give the reasons why some models were left out. Blender runs on between two models."""
    skipped = []
    for number, (label, uids) in enumerate(models, 1):
        while reason := interruption():
            yield reason
        present = {obj.session_uid: obj for obj in bpy.data.objects}
        if not all(uid in present for uid in uids):
            yield from discard(name)
            raise UnvoxelError(
                f'"{label}" was deleted, or another file opened, before it was read. Press Train again.'
            )
        try:
            source = read_model([present[uid] for uid in uids], coloured)
            request = source.description | {"object": label, "number": number}
            yield from _ask(name, "add_model", request, source.arrays, f"Reading {number} of {len(models)}")
        except UnvoxelError as error:
            skipped.append(f"{label}: {error}")
    if len(skipped) > len(models) - 2:
        yield from discard(name)
        raise UnvoxelError(f"Too few of the examples could be read. {skipped[0]}")
    return skipped


def _conclude(name: str, reply: Reply, unread: list[str]) -> None:
    Latest.finished = name
    session.training.say("INFO" if reply.values["better"] else "WARNING", reply.values["verdict"])
    if skipped := unread + reply.values["skipped"]:
        shown = max(MOST_SKIPPED, len(unread))  # The report knows nothing of those that were not read.
        more = [f"The report names {len(skipped) - shown} more."] if len(skipped) > shown else []
        session.training.say("WARNING", "\n• ".join([f"Left out: {len(skipped)}", *skipped[:shown], *more]))
