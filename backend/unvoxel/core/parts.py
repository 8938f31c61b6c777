"""Parts: the named, placed and perhaps animated members of a scene, on the way in and on the way out."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar

import numpy as np

Content = TypeVar("Content")
Other = TypeVar("Other")

FRAME_RATE = 10.0  # Voxel files state none.


@dataclass(frozen=True, eq=False)
class Part(Generic[Content]):
    """In a list, a part comes after its parent. Instances have the very same `model`.

    A model that changes from frame to frame is a group, whose children take turns to be `shown`.
    """

    name: str
    model: Content | None = None  # About the part's pivot. None for a group.
    transform: np.ndarray = field(default_factory=lambda: np.eye(4))  # (4, 4) to its parent, at frame 0
    parent: int | None = None  # An index into the list.
    poses: np.ndarray | None = None  # (T, 4, 4) its transform at each frame, if it moves
    shown: np.ndarray | None = None  # (T,) bool, if it is there at some frames only

    @property
    def is_shown(self) -> bool:
        """At frame 0."""
        return self.shown is None or bool(self.shown[0])

    def holding(self, model: Other | None) -> "Part[Other]":
        return Part(self.name, model, self.transform, self.parent, self.poses, self.shown)


def world_transforms(parts: Sequence[Part]) -> list[np.ndarray]:
    """(4, 4) for each part, at frame 0."""
    worlds: list[np.ndarray] = []
    for part in parts:
        worlds.append(part.transform if part.parent is None else worlds[part.parent] @ part.transform)
    return worlds


def placements(parts: Sequence[Part[Content]]) -> list[tuple[str, Content, np.ndarray]]:
    """The name, model and (4, 4) place in the world of all that is seen at frame 0."""
    return [
        (part.name, part.model, world)
        for part, world in zip(parts, world_transforms(parts), strict=True)
        if part.model is not None and part.is_shown
    ]


def models_of(parts: Sequence[Part[Content]]) -> list[Content]:
    """Each once, in the order of first use."""
    return list({id(part.model): part.model for part in parts if part.model is not None}.values())


def with_models(parts: Sequence[Part[Content]], change: Callable[[Content], Other]) -> list[Part[Other]]:
    """The same parts, with each model changed once, so that instances stay instances."""
    changed = {id(model): change(model) for model in models_of(parts)}
    return [part.holding(changed.get(id(part.model))) for part in parts]


def pruned(parts: Sequence[Part[Content]], spared: Collection[int] = ()) -> list[Part[Content]]:
    """Without the groups that hold nothing and are not `spared`, nor a nameless root that does nothing."""
    is_needed = [part.model is not None or index in spared for index, part in enumerate(parts)]
    for index, part in reversed(list(enumerate(parts))):
        if is_needed[index] and part.parent is not None:
            is_needed[part.parent] = True
    root = parts[0]
    if not root.name and root.model is None and root.poses is None and (root.transform == np.eye(4)).all():
        is_needed[0] &= any(part.parent == 0 and part.shown is not None for part in parts)
    kept = [index for index, needed in enumerate(is_needed) if needed]
    numbers: dict[int | None, int] = {index: number for number, index in enumerate(kept)}
    return [replace(parts[index], parent=numbers.get(parts[index].parent)) for index in kept]


def under_one_root(parts: Sequence[Part[Content]]) -> list[Part[Content]]:
    """The first part is nameless and still, and holds all the others."""
    if not parts[0].name and parts[0].poses is None and all(part.parent is not None for part in parts[1:]):
        return list(parts)
    return [
        Part(""),
        *(replace(part, parent=0 if part.parent is None else part.parent + 1) for part in parts),
    ]


def named_apart(parts: Sequence[Part[Content]]) -> list[Part[Content]]:
    """A model's name that was used before gets a number, as in Blender. Windows tells no cases apart."""
    taken, uses, named = {part.name.casefold() for part in parts}, Counter[str](), []
    for part in parts:
        name, key = part.name, part.name.casefold()
        if part.model is not None:
            while uses[key] and name.casefold() in taken:
                name = f"{part.name}.{uses[key]:03}"
                uses[key] += name.casefold() in taken
            uses[key] += 1
            taken.add(name.casefold())
        named.append(replace(part, name=name))
    return named


def in_axes(parts: Sequence[Part[Content]], matrix: np.ndarray) -> list[Part[Content]]:
    """For parts whose models are turned or scaled by `matrix` (4, 4): the whole scene then is."""
    back = np.linalg.inv(matrix)
    return [
        replace(
            part,
            transform=matrix @ part.transform @ back,
            poses=None if part.poses is None else matrix @ part.poses @ back,
        )
        for part in parts
    ]


def flipbooks(parts: Sequence[Part[Content]]) -> list[list[Content]]:
    """The models that take turns in one place."""
    by_parent = defaultdict(list)
    for part in parts:
        if part.shown is not None:
            by_parent[part.parent].append(part)
    return [models_of(frames) for frames in by_parent.values()]


def moving(parts: Sequence[Part]) -> list[bool]:
    """For each part, whether it or any part above it is animated."""
    moves: list[bool] = []
    for part in parts:
        is_animated = part.poses is not None or part.shown is not None
        moves.append(is_animated or (part.parent is not None and moves[part.parent]))
    return moves


def frame_count(parts: Sequence[Part]) -> int:
    return max(
        (len(each) for part in parts for each in (part.poses, part.shown) if each is not None), default=1
    )


def at_frame(parts: Sequence[Part[Content]], frame: int) -> list[Part[Content]]:
    """A still scene."""
    return [
        Part(
            part.name,
            part.model if part.shown is None or part.shown[frame] else None,
            part.transform if part.poses is None else part.poses[frame],
            part.parent,
        )
        for part in parts
    ]
