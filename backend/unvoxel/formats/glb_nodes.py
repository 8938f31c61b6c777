"""Parts as the nodes of a glTF file, and their frames as its animation."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from unvoxel.core.parts import Part

Json = dict[str, Any]


def scene_of(parts: Sequence[Part[Json]]) -> Json:
    """Node n is part n. A model is the `mesh` of a node, with a `translation` if its vertices lack one."""
    nodes: list[Json] = [{"name": part.name, **_pose(part)} for part in parts]
    parents = {part.parent for part in parts}
    for index, part in enumerate(parts):
        if part.parent is not None:
            nodes[part.parent].setdefault("children", []).append(index)
        if part.model and "translation" in part.model and (len(nodes[index]) > 1 or index in parents):
            nodes[index].setdefault("children", []).append(len(nodes))
            nodes.append({"name": part.name, **part.model})
        else:
            nodes[index] |= part.model or {}
    roots = [index for index, part in enumerate(parts) if part.parent is None]
    return {"scene": 0, "scenes": [{"nodes": roots}], "nodes": nodes}


def animation_of(parts: Sequence[Part], rate: float, store: Callable[..., int]) -> Json:
    """One clip for all. A part that is not shown has no size, which every viewer understands.

    `store` makes an accessor of floats (N, C).
    """
    channels: list[Json] = []
    samplers: list[Json] = []
    for index, part in enumerate(parts):
        for path, values in _tracks(part).items():
            changes = np.flatnonzero((values[1:] != values[:-1]).any(1)) + 1
            if len(changes):
                # A last key holds the last frame for as long as the others, before the clip repeats.
                times = (np.r_[0, changes, len(values)] / rate).astype(np.float32)
                keys = {
                    "input": store(times[:, None], min=[0], max=[float(times[-1])]),
                    "output": store(values[np.r_[0, changes, -1]]),
                }
                channels.append({"sampler": len(samplers), "target": {"node": index, "path": path}})
                samplers.append(keys | {"interpolation": "STEP"})
    return (
        {"animations": [{"name": "Frames", "channels": channels, "samplers": samplers}]} if channels else {}
    )


def _pose(part: Part) -> Json:
    if tracks := _tracks(part):  # The format forbids a matrix on an animated node.
        return {path: values[0].tolist() for path, values in tracks.items()}
    if np.array_equal(part.transform[:3, :3], np.eye(3)):
        return {"translation": part.transform[:3, 3].tolist()} if part.transform[:3, 3].any() else {}
    return {"matrix": part.transform.T.ravel().tolist()}


def _tracks(part: Part) -> dict[str, np.ndarray]:
    """(T, 3 or 4) for each property of an animated node."""
    if part.poses is None and part.shown is None:
        return {}
    from scipy.spatial.transform import Rotation  # Slow to import.

    shown = np.ones(1) if part.shown is None else part.shown
    poses = np.tile(part.transform, (len(shown), 1, 1)) if part.poses is None else part.poses
    axes = poses[:, :3, :3]
    scales = np.linalg.norm(axes, axis=1) * np.sign(np.linalg.det(axes))[:, None]
    return {
        "translation": poses[:, :3, 3],
        "rotation": Rotation.from_matrix(axes / scales[:, None]).as_quat(),
        "scale": scales * shown[:, None],
    }
