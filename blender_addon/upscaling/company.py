"""Which objects bear on each other's results: those that share a block size, a seam or an animation."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy
import numpy as np

from ..options import restore, snapshot
from ..scene.frames import FRAME_KEY, GROUP_KEY
from ..scene.nearest import moved
from .settings import sources_of

Objects = list[bpy.types.Object]

_SLACK = 1e-3  # Of an object's size.
_MATCH = 0.25  # Of the larger side. A box that covers less stands on the other.


def place_of(obj: bpy.types.Object, to_world: np.ndarray) -> dict[str, Any]:
    """For the worker: where a model stands, whether it may move, and whose frame it is."""
    is_frame = FRAME_KEY in obj and obj.parent
    return {
        "world": to_world.tolist(),
        "moves": any(
            each.parent_bone or (each.animation_data and each.animation_data.action) for each in lineage(obj)
        ),
        "reel": obj.parent.session_uid if is_frame else None,
    }


def lineage(obj: bpy.types.Object | None) -> Objects:
    line = []
    while obj:
        line.append(obj)
        obj = obj.parent
    return line


def fellow_parts(results: Objects) -> Objects:
    """Those of the results that came from one file with the first, whose options the panel shows."""
    groups = {obj for obj in lineage(results[0]) if GROUP_KEY in obj}
    return [each for each in results[1:] if not groups.isdisjoint(lineage(each))]


@contextmanager
def changed_alike(results: Objects) -> Iterator[None]:
    """For now, the first's fellow parts have the options that were changed on it, unless changed on them."""
    changes = _changes(results[0])
    with ExitStack() as undo:
        for part in fellow_parts(results) if changes else ():
            undo.callback(restore, part.unvoxel.settings, snapshot(part.unvoxel.settings))
            restore(part.unvoxel.settings, changes | _changes(part))
        yield


def _changes(result: bpy.types.Object) -> dict[str, Any]:
    before, now = json.loads(result.unvoxel.made_with or "{}"), snapshot(result.unvoxel.settings)
    return {name: value for name, value in now.items() if before.get(name, value) != value}


def families(objects: Objects) -> list[tuple[int, int]]:
    """Links, by index, that join the objects which touch or have one root."""
    if len(objects) < 2:
        return []
    roots: dict[bpy.types.Object, int] = {}
    corners = _corners(objects)
    lows, highs = corners.min(1), corners.max(1)
    links = [(roots.setdefault(lineage(obj)[-1], index), index) for index, obj in enumerate(objects)]
    for index in range(len(objects)):
        gaps = np.maximum(lows[:index] - highs[index], lows[index] - highs[:index]).max(1)
        links += [
            (other, index) for other in np.flatnonzero(gaps <= _SLACK * np.ptp(corners[index], axis=0).max())
        ]
    return links


def neighbours(objects: Objects, own: set[int]) -> list[tuple[int, bpy.types.Object]]:
    """The results whose blocks abut one of the objects, with its index. `own` are session_uids to skip."""
    present = {obj for obj in bpy.context.view_layer.objects if obj}
    foreign = {obj for obj in present if obj.session_uid not in own}
    sources = {obj: each[0] for obj in present if len(each := sources_of(obj)) == 1 and each[0] in foreign}
    results, found = sorted(sources, key=lambda obj: obj.name), []
    corners = _corners([sources[result] for result in results])
    for index, obj in enumerate(objects if results else ()):
        box, others = np.array(obj.bound_box), moved(np.linalg.pinv(obj.matrix_world), corners)
        sizes, other_sizes = np.ptp(box, axis=0), np.ptp(others, axis=1)
        shared = np.minimum(others.max(1), box.max(0)) - np.maximum(others.min(1), box.min(0))  # (N, 3)
        meets = abs(shared) <= _SLACK * sizes.max()
        areas = [np.where(meets, 1, each.clip(0)).prod(1) for each in (shared, sizes, other_sizes)]
        abut = (meets.sum(1) == 1) & (areas[0] >= _MATCH * np.maximum(*areas[1:]))
        found += [(index, results[other]) for other in np.flatnonzero(abut)]
    return found


def linked_sets(count: int, links: list[tuple[int, int]]) -> list[list[int]]:
    """The numbers below `count`, in the sets that `links` join."""
    labels = np.arange(count)
    for one, other in links:
        if labels[one] != labels[other]:
            labels[labels == max(labels[one], labels[other])] = min(labels[one], labels[other])
    return [np.flatnonzero(labels == label).tolist() for label in np.unique(labels)]


def _corners(objects: Objects) -> np.ndarray:
    """(N, 8, 3) of their boxes, in the world."""
    return np.array([moved(np.array(obj.matrix_world), np.array(obj.bound_box)) for obj in objects])
