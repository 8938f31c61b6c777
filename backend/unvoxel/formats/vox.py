"""Reads a MagicaVoxel scene as one grid."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from unvoxel.blocks.grid import Blocks
from unvoxel.core.errors import UnvoxelError
from unvoxel.core.limits import MAX_CELLS, MAX_PARTS, check_count, check_grid
from unvoxel.core.palette import Material, label_colours
from unvoxel.core.transforms import affine
from unvoxel.formats.cursor import damaged
from unvoxel.formats.vox_chunks import Node, Scene, parse_vox

_UNTURNED = np.eye(3, dtype=np.int64)


@dataclass(frozen=True)
class _Instance:
    """Puts voxel v of a model in the world's cell `rotation @ v + offset`."""

    model: int
    rotation: np.ndarray  # (3, 3) int
    offset: np.ndarray  # (3,) int
    hidden: bool


def read_vox(data: bytes, frame: int = 0) -> Blocks:
    """What is visible at `frame`, placed as in MagicaVoxel's world, one unit a block."""
    scene = parse_vox(data)
    frames = _frame_count(scene)
    if frame >= frames:
        raise UnvoxelError(f"There is no frame {frame}. Choose one from 0 to {frames - 1}.")
    placed = [part for part in _instances(scene, frame) if len(scene.models[part.model].voxels)]
    shown = [part for part in placed if not part.hidden]
    if not placed:
        where = f" at frame {frame}" if frames > 1 else ""
        raise UnvoxelError(f"The file holds no voxels{where}. Choose one with a model in it.")
    if not shown:
        raise UnvoxelError("Every model in the file is hidden. Show its layer or object, and save again.")

    indices, corner = _paint(scene, shown)
    used = np.zeros(256, bool)
    for model in {part.model for part in shown}:
        used[scene.models[model].voxels[:, 3]] = True
    materials = [scene.materials.get(index, Material()) for index in range(256)]
    label_of = np.zeros(256, np.uint16)
    label_of[used], palette = label_colours(scene.colours[used], np.flatnonzero(used), materials)

    notes = []
    if frames > 1:
        notes.append(f"The file is animated, with frames 0 to {frames - 1}. This is frame {frame}.")
    if len(shown) < len(placed):
        notes.append(f"Hidden models were left out: {len(placed) - len(shown)} of {len(placed)}.")
    return Blocks(label_of[indices], palette, affine(np.eye(3), corner), notes=tuple(notes))


def _frame_count(scene: Scene) -> int:
    if not scene.nodes:  # Before scene graphs, a file's models were the frames of an animation.
        return max(len(scene.models), 1)
    return 1 + max([0, *(key for node in scene.nodes.values() for key in (*node.poses, *node.models))])


def _instances(scene: Scene, frame: int) -> Iterator[_Instance]:
    if not scene.nodes:
        if scene.models:
            yield _Instance(frame, _UNTURNED, -(scene.models[frame].size // 2) * [1, 1, 0], False)
        return
    stack = [(min(scene.nodes), 0, _UNTURNED, np.zeros(3, np.int64), False)]
    visits = 0
    while stack:
        index, depth, rotation, position, hidden = stack.pop()
        if index not in scene.nodes or depth > len(scene.nodes):
            raise damaged("its scene has a missing node, or one that contains itself")
        node = scene.nodes[index]
        hidden = hidden or node.hidden or node.layer in scene.hidden_layers
        if node.poses:
            turn, shift = _pose(node, frame)
            rotation, position = rotation @ turn, position + rotation @ shift
        visits += len(node.children)
        # An instance takes a transform and a shape.
        check_count(visits // 2, MAX_PARTS, "objects")
        stack += [(child, depth + 1, rotation, position, hidden) for child in reversed(node.children)]
        if node.models:
            model = node.models[_last_key(node.models, frame)]
            if not 0 <= model < len(scene.models):
                raise damaged("its scene names a model that is not there")
            # A model turns about a corner of its middle voxel, so a reversed axis starts one cell lower.
            pivot = scene.models[model].size // 2
            yield _Instance(model, rotation, position - rotation @ pivot - (rotation.sum(1) < 0), hidden)


def _last_key(keyframes: dict, frame: int) -> int:
    return max((key for key in keyframes if key <= frame), default=min(keyframes))


def _pose(node: Node, frame: int) -> tuple[np.ndarray, np.ndarray]:
    """Between keyframes the position glides and the rotation waits."""
    before = _last_key(node.poses, frame)
    rotation, position = node.poses[before]
    after = min((key for key in node.poses if key > before), default=None)
    if after is not None and frame > before:
        travel = (node.poses[after][1] - position) * ((frame - before) / (after - before))
        position = position + np.rint(travel).astype(np.int64)
    return rotation, position


def _paint(scene: Scene, instances: list[_Instance]) -> tuple[np.ndarray, np.ndarray]:
    """Colour indices (X, Y, Z) uint8, and the world's cell (3,) of their first."""
    places = {part.model: scene.models[part.model].voxels[:, :3] for part in instances}
    bounds = {model: np.stack([cells.min(0), cells.max(0)]) for model, cells in places.items()}
    corners = np.concatenate([bounds[part.model] @ part.rotation.T + part.offset for part in instances])
    low, shape = corners.min(0), np.ptp(corners, axis=0) + 1
    check_grid(shape, "Hide some objects, or move them closer together.")
    check_count(sum(len(places[part.model]) for part in instances), MAX_CELLS, "voxels")
    indices = np.zeros(shape, np.uint8)
    strides = np.array(indices.strides)
    for part in instances:
        cells = np.einsum("vk,k->v", places[part.model], strides @ part.rotation) + strides @ (
            part.offset - low
        )
        indices.reshape(-1)[cells] = scene.models[part.model].voxels[:, 3]
    return indices, low
