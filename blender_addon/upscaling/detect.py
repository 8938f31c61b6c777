"""Finds the selection's grid in the background, so that the panel can show it before the run."""

from dataclasses import dataclass, field

import bpy

from .. import session
from ..errors import UnvoxelError
from ..jobs.asking import ask, is_usable
from ..options import backend_options
from ..process.runner import Steps, Task
from ..scene.sources import MAX_SIZE, Reader, TooLargeError, selected_sources
from .tasks import describe_grid, groups_of, request_for

UNASKED_BUDGET = 100_000  # Triangles that can be read without a stall that the artist would feel.
SETTLE = 0.3  # Seconds for which the selection must stay the same.


@dataclass
class Finding:
    key: tuple = ()
    text: str = "Looking for blocks…"
    colours: list[str] = field(default_factory=list)
    failed: bool = False
    too_large: bool = False


class _Watch:
    finding = Finding()
    seen: tuple = ()  # The key when the panel was last drawn.
    edits = 0


def current(context: bpy.types.Context) -> Finding:
    """What is known of the selection. Safe while drawing: if that is stale, a timer renews it."""
    key = _key(context)
    if key == _Watch.finding.key:
        return _Watch.finding
    if key != _Watch.seen or not bpy.app.timers.is_registered(_renew):
        _Watch.seen = key
        session.restart_timer(_renew, SETTLE)
    return Finding()


def detect(budget: int = MAX_SIZE) -> Steps:
    context = bpy.context
    if context.mode != "OBJECT" or not selected_sources(context):
        return
    settings = context.scene.unvoxel
    group = groups_of(selected_sources(context), settings)[0]
    finding = _Watch.finding = Finding()
    try:
        source = Reader(group, budget).source(group, lock_selected=False)
        finding.key = _key(context)  # After reading, which may itself count as an edit.
        reply = yield from ask(finding.text, request_for("detect", source, settings), source.arrays)
    except UnvoxelError as error:
        finding.key, finding.text, finding.failed = finding.key or _key(context), str(error), True
        finding.too_large = isinstance(error, TooLargeError) and budget < MAX_SIZE
    except GeneratorExit:
        finding.key = ()
        raise
    else:
        finding.text = "\n".join([describe_grid(reply.values["grid"], source.unit), *reply.values["notes"]])
        finding.colours = reply.values["grid"]["colours"]


def _key(context: bpy.types.Context) -> tuple:
    settings = context.scene.unvoxel
    group = groups_of(selected_sources(context), settings)[0]
    options = backend_options(settings)
    grid = tuple(options[name] for name in ("block_size", "resolution", "fit"))
    scale = tuple(round(axis, 6) for axis in group[0].scale)
    return (tuple(obj.session_uid for obj in group), grid, scale, _Watch.edits)


def _renew() -> float | None:
    if session.runner.tasks:
        return SETTLE
    if is_usable():
        session.submit(Task(detect(UNASKED_BUDGET), quiet=True))
    return None


def _count_edits(_: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> None:
    watched = _Watch.finding.key[0] if _Watch.finding.key else ()
    for change in depsgraph.updates if watched else ():
        reshaped = change.is_updated_geometry or (change.is_updated_transform and len(watched) > 1)
        if isinstance(change.id, bpy.types.Material) or (
            reshaped and change.id.original.session_uid in watched
        ):
            _Watch.edits += 1


HANDLERS = [(bpy.app.handlers.depsgraph_update_post, _count_edits)]


def unregister() -> None:
    session.stop_timer(_renew)
