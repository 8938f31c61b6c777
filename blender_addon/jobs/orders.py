"""The way from orders to the scene: ask for each, build its meshes, and deliver all in one undo step."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np

from ..errors import UnvoxelError
from ..process.runner import Reply, Steps
from .asking import ask
from .deliver import deliver
from .drafts import Draft, draft_mesh

MOST_NAMED = 3


@dataclass
class Order:
    """One job. It holds no reference to Blender's data, which an undo would break."""

    name: str
    request: dict[str, Any]
    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    purpose: Any = None  # What else its feature needs at the delivery.
    members: list["Order"] = field(default_factory=list)  # The orders that it stands for, if several.
    can_part: bool = False  # Whether those are still worth doing one by one, if it fails.


@dataclass
class Done:
    order: Order
    reply: Reply
    drafts: list[Draft]


def as_one(name: str, task: str, orders: list[Order], neighbours: Sequence[Order] = ()) -> Order:
    """One job for several orders of one mesh each. All but `neighbours` are still done as themselves."""
    sent = [*orders, *neighbours]
    arrays = {
        f"{number}.{key}": each for number, order in enumerate(sent) for key, each in order.arrays.items()
    }
    members = [
        order.request | {"name": order.name, "is_neighbour": at >= len(orders)}
        for at, order in enumerate(sent)
    ]
    return Order(name, {"task": task, "members": members}, arrays, members=orders)


def fulfil(
    orders: list[Order], use: Callable[[list[Done]], None], refused: Sequence[tuple[str, str]] = ()
) -> Steps:
    """One that fails does not stop the rest. `refused` names those that could not be ordered, and why."""
    place = bpy.context.scene.session_uid, bpy.context.view_layer.name

    def steps() -> Steps:
        done, problems = [], list(refused)
        with ExitStack() as leftovers:
            for number, order in enumerate(orders, 1):  # The list may grow.
                title = order.name + (f" ({number} of {len(orders)})" if len(orders) > 1 else "")
                try:
                    reply, drafts = (yield from ask(title, order.request, order.arrays)), []
                    for name, mesh in _meshes_in(order.name, reply):
                        drafts.append((yield from draft_mesh(name, mesh, leftovers)))
                    parted = zip(order.members, drafts, strict=False)
                    done += [Done(each, draft.reply, [draft]) for each, draft in parted] or [
                        Done(order, reply, drafts)
                    ]
                except UnvoxelError as error:
                    message = str(error).removeprefix(f"{order.request.get('path')}: ")
                    orders.extend(order.members if order.can_part else ())
                    problems += [] if order.can_part else [(order.name, message)]
            if done:
                yield from deliver(lambda: use(done), place)
        if problems:
            raise UnvoxelError(_summary(problems))

    return steps()


def listed(names: list[str]) -> str:
    return ", ".join(names[:MOST_NAMED]) + (
        f" and {len(names) - MOST_NAMED} more" * (len(names) > MOST_NAMED)
    )


def _meshes_in(name: str, reply: Reply) -> Iterator[tuple[str, Reply]]:
    """A reply is one mesh, or lists `objects` whose arrays are named "NUMBER.NAME", or has none."""
    if "vertices" in reply.arrays:
        yield name, reply
    objects = reply.values.get("objects", ())
    for number, values in enumerate(objects):
        yield f"{name} {number + 1}" if len(objects) > 1 else name, reply.member(str(number), values)


def _summary(problems: list[tuple[str, str]]) -> str:
    names: dict[str, list[str]] = {}
    for name, problem in problems:
        names.setdefault(problem, []).append(name)
    return "\n".join(f"{listed(each)}: {problem}" for problem, each in names.items())
