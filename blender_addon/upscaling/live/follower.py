"""Keeps one live result in step with its blocks.

It rewrites the result's mesh in place and makes no undo step, which would flood the history and end redo.
"""

import time
from typing import Any

import bpy
import numpy as np

from ... import session
from ...errors import UnvoxelError
from ...jobs.asking import ask
from ...jobs.deliver import interruption
from ...jobs.drafts import Draft
from ...jobs.orders import Order
from ...options import snapshot
from ...process.runner import Reply, Steps, Task
from ...scene.layers import KEY
from ...scene.sources import Reader, has_shape_keys
from .. import objects, tasks
from ..tasks import MADE_FROM_KEY, Wish

SETTLE = 0.1  # Seconds without an edit before the blocks are read.
REMEMBERED_BYTES = 64 * 2**20

replies: dict[str, Reply] = {}  # The latest, by fingerprint, so that undo and redo need no job.


class Follower:
    """Holds no reference to Blender's data, which an undo would break."""

    def __init__(self, result: bpy.types.Object) -> None:
        self.uid, self.name = result.session_uid, result.name
        self.sources: list[int] = []  # The session_uid of each that is in the view layer.
        self.options: dict[str, Any] = {}
        self.layout = np.empty(0)  # (N, 4, 4): the sources as the first one sees them
        self.due: float | None = None
        self.wish: Wish | None = None  # What the result should become.
        self.task: Task | None = None
        self.reply: Reply | None = None
        self.problem = ""
        self.notes: list[str] = []

    @property
    def is_behind(self) -> bool:
        return self.due is not None or self.wish is not None

    def result(self) -> bpy.types.Object | None:
        """None once it is deleted or renamed."""
        obj = bpy.data.objects.get((self.name, None))
        return obj if obj and obj.session_uid == self.uid else None

    def touch(self, delay: float = SETTLE) -> None:
        """The blocks may have changed."""
        self.due = time.monotonic() + delay

    def abandon(self) -> None:
        if self.task:
            session.runner.drop(self.task)
        self.wish = self.task = self.reply = None

    def notice(self, result: bpy.types.Object) -> None:
        """Looks for the changes that Blender does not announce, or not apart from mere moves."""
        sources = objects.blocks_of([result])
        uids, options = [obj.session_uid for obj in sources], snapshot(result.unvoxel.settings)
        layout = np.array([sources[0].matrix_world.inverted_safe() @ obj.matrix_world for obj in sources[1:]])
        if (uids, options) != (self.sources, self.options) or not np.allclose(layout, self.layout, atol=1e-4):
            self.sources, self.options, self.layout = uids, options, layout
            self.touch()
        if self.task and self.task not in session.runner.tasks and not self.reply:
            self.problem = self.task.error
            self.abandon()
            if not self.problem:  # It was cancelled along with another job.
                self.touch()

    def can_step(self, result: bpy.types.Object) -> bool:
        if not (self.reply or (self.due is not None and self.due <= time.monotonic())):
            return False
        active = bpy.context.view_layer.objects.active
        in_hand = result.data.is_editmode or (
            active and active.data == result.data and active.mode != "OBJECT"
        )
        # Shape keys are read one by one, which Edit Mode does not allow.
        keyed = any(has_shape_keys(obj) and obj.mode == "EDIT" for obj in objects.blocks_of([result]))
        return not (in_hand or keyed or interruption())

    def step(self, result: bpy.types.Object) -> None:
        try:
            if self.due is not None and self.due <= time.monotonic():
                self._read(result)
            if self.wish and self.reply:
                self._write(result, self.wish, self.reply)
        except UnvoxelError as error:
            self.abandon()
            self.due, self.problem = None, str(error)

    def _read(self, result: bpy.types.Object) -> None:
        self.due = None
        sources = tasks.present_sources(result)
        wish = tasks.wish_for(Reader(sources), sources, result.unvoxel.settings, result)
        if self.wish and self.wish.fingerprint == wish.fingerprint:
            return
        self.abandon()
        if result.data.get(MADE_FROM_KEY) == wish.fingerprint:
            self.problem = ""
            return
        self.wish, self.reply = wish, replies.get(wish.fingerprint)
        if not self.reply:
            self.task = Task(
                self._ask(wish, *tasks.orders_for([wish], sources[:1])), quiet=True, needs_file=False
            )
            session.submit(self.task)

    def _ask(self, wish: Wish, order: Order) -> Steps:
        if self.wish is wish:  # It may have gone stale in the queue.
            reply = yield from ask(wish.name, order.request, order.arrays)
            if order.members:  # Its neighbours went with it.
                reply = reply.member("0", reply.values["objects"][0])
            _remember(wish.fingerprint, reply)
            if self.wish is wish:
                self.reply = reply

    def _write(self, result: bpy.types.Object, wish: Wish, reply: Reply) -> None:
        if not result.data.shape_keys:  # An undo would free the keys from under the mesh. Update brings them.
            wish.source.rig = {name: each for name, each in wish.source.rig.items() if each.kind != KEY}
        tasks.give_mesh([result], [wish], Draft(result.name, reply))
        self.wish = self.task = self.reply = None
        self.problem, self.notes = "", reply.values["notes"]


def _remember(fingerprint: str, reply: Reply) -> None:
    replies[fingerprint] = reply
    while sum(array.nbytes for each in replies.values() for array in each.arrays.values()) > REMEMBERED_BYTES:
        del replies[next(iter(replies))]
