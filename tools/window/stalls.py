"""Times how long the add-on holds Blender's main thread, in that thread's own processor time."""

import time
from collections.abc import Callable
from types import ModuleType
from typing import Any


class Stalls:
    def __init__(self, addon: ModuleType) -> None:
        self.longest = 0.0  # Of any click, poll, step of Live or drawing of a panel.
        self.drawn: set[type] = set()  # The panels that were open.
        for queue in addon.session.QUEUES:
            queue.runner.poll = self._timed(queue.runner.poll)
        follower = addon.upscaling.live.follower.Follower
        follower.step = self._timed(follower.step)
        self._time_method(addon.jobs.operators.TaskOperator, "execute")
        for panel in addon.CLASSES:
            if issubclass(panel, addon.sidebar.panels.Sidebar):
                self._time_method(panel, "draw")

    def take(self) -> float:
        """The longest since the last call."""
        longest, self.longest = self.longest, 0.0
        return longest

    def _timed(self, function: Callable) -> Callable:
        def timed(*arguments: object) -> object:
            start = time.thread_time()
            try:
                return function(*arguments)
            finally:
                self.longest = max(self.longest, time.thread_time() - start)

        return timed

    def _time_method(self, owner: type, name: str) -> None:
        timed = self._timed(getattr(owner, name))

        def method(instance: Any, context: Any) -> object:  # Blender counts a method's arguments.
            self.drawn.add(owner)
            return timed(instance, context)

        setattr(owner, name, method)
