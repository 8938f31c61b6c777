"""Tells the followers what happens in Blender. With no live result, no timer runs and no edit is heard."""

import bpy

from ... import session
from ..objects import is_live
from .cage import fit_cages
from .follower import Follower, replies
from .undoing import PutAside

followers: dict[int, Follower] = {}  # By the result's session_uid.


class _State:
    objects: int | None = None  # How many there were at the last search for live results.
    deaf = False  # While reading and writing, which Blender reports as edits.
    shown: list = []
    put_aside: list[PutAside] = []


def wake(*_: object) -> None:
    """Live results may have come or gone. Safe while drawing."""
    _State.objects = None
    session.restart_timer(tick)


def tick() -> float | None:
    """One step of work. Returns the seconds until the next, as a timer does."""
    if _State.objects != len(bpy.data.objects) or not all(map(_live_result, followers.values())):
        _search()
    layer = bpy.context.view_layer
    for follower in followers.values():
        result = follower.result()
        if not result or layer.objects.get(result.name) != result:
            continue
        follower.notice(result)
        if follower.can_step(result):
            _State.deaf = True
            try:
                follower.step(result)
                layer.update()
            finally:
                _State.deaf = False
    shown = [(each.wish is None, each.problem, each.notes) for each in followers.values()]
    if shown != _State.shown:
        _State.shown = shown
        session.redraw()
    if not followers:
        return None
    return 0.01 if any(each.is_behind for each in followers.values()) else 0.05


def _live_result(follower: Follower) -> bool:
    result = follower.result()
    return bool(result and is_live(result))


def _search() -> None:
    _State.objects = len(bpy.data.objects)
    _keep_only({result.session_uid: result for result in fit_cages()})


def _keep_only(results: dict[int, bpy.types.Object]) -> None:
    for uid in followers.keys() - results.keys():
        followers.pop(uid).abandon()
    for uid, result in results.items():
        followers.setdefault(uid, Follower(result)).name = result.name
    edits = bpy.app.handlers.depsgraph_update_post
    if followers and _hear_edits not in edits:
        edits.append(_hear_edits)
    elif not followers and _hear_edits in edits:
        edits.remove(_hear_edits)
        replies.clear()


def _hear_edits(_: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> None:
    """Hearing too much costs only a read, as blocks that have not changed start no job."""
    for change in () if _State.deaf else depsgraph.updates:
        looks = isinstance(change.id, bpy.types.Material | bpy.types.Image)
        for follower in followers.values():
            # Selecting faces counts as a change of shading.
            selected = change.is_updated_shading and follower.options.get("blocky_selection")
            edited = change.is_updated_geometry or selected
            if looks or (edited and change.id.original.session_uid in follower.sources):
                follower.touch()


def _before_undo(*_: object) -> None:
    for follower in followers.values():
        follower.abandon()
    _State.put_aside = [PutAside(result) for each in followers.values() if (result := each.result())]


def _after_undo(*_: object) -> None:
    while _State.put_aside:
        _State.put_aside.pop().put_back()
    for follower in followers.values():
        follower.touch(0)
    wake()


def _stop_following(*_: object) -> None:
    _keep_only({})


HANDLERS = [
    (bpy.app.handlers.undo_pre, _before_undo),
    (bpy.app.handlers.redo_pre, _before_undo),
    (bpy.app.handlers.undo_post, _after_undo),
    (bpy.app.handlers.redo_post, _after_undo),
    (bpy.app.handlers.load_pre, _stop_following),
    (bpy.app.handlers.load_post, wake),
    (bpy.app.handlers.load_post_fail, wake),
]
register = wake


def unregister() -> None:
    _stop_following()
    session.stop_timer(tick)
