"""Reads a MagicaVoxel scene as parts."""

from collections import Counter
from dataclasses import replace

import numpy as np

from unvoxel.blocks.grid import Blocks
from unvoxel.blocks.merging import contacts, linked_sets, merged
from unvoxel.blocks.model import Model, Scene, moved
from unvoxel.core.errors import UnvoxelError
from unvoxel.core.limits import MAX_CELLS, MAX_DEPTH, MAX_PARTS, MAX_POSES, check_count, check_grid
from unvoxel.core.palette import Material, label_colours
from unvoxel.core.parts import Part, moving, pruned, world_transforms
from unvoxel.core.transforms import affine
from unvoxel.formats.cursor import damaged
from unvoxel.formats.vox_chunks import Chunks, Node, parse_vox
from unvoxel.formats.vox_frames import length_of, models_at, poses_at

_SIZE_LIMITS = (126, 255, 256)  # The longest models of MagicaVoxel's versions, and of exporters to it.


def read_vox(data: bytes, frame: int | None = None) -> Scene:
    """What is visible at `frame` or at all frames, placed as in MagicaVoxel's world, one unit a block."""
    chunks = parse_vox(data)
    if is_old := not chunks.nodes:  # Before scene graphs, a file's models were the frames of an animation.
        chunks.nodes[0] = Node(False, models={index: index for index in range(len(chunks.models))})
    count, notes = length_of(chunks), []
    if frame is not None and frame >= count:
        raise UnvoxelError(f"There is no frame {frame}. Choose one from 0 to {count - 1}.")
    check_count(count if frame is None else 1, MAX_POSES, "frames", "Choose one frame.")
    frames = np.arange(count) if frame is None else np.array([frame])
    parts, hidden = _walk(chunks, frames)
    shown = [part for part in parts if part.model is not None]
    if hidden and not shown:
        raise UnvoxelError("Every model in the file is hidden. Show its layer or object, and save again.")
    if not shown:
        where = f" at frame {frame}" if frame is not None and count > 1 else ""
        raise UnvoxelError(f"The file holds no voxels{where}. Choose one with a model in it.")
    if start := min(0 if part.shown is None else part.shown.argmax() for part in shown):
        parts, _ = _walk(chunks, frames[start:])
        notes.append(f"Nothing shows before frame {start}, so the animation starts there.")
    if frame is not None and count > 1:
        notes.append(f"The file is animated, with frames 0 to {count - 1}. This is frame {frame}.")
    if hidden:
        notes.append(f"Hidden models were left out: {hidden} of {hidden + len(shown)}.")
    return Scene(pruned(_with_cuts_mended(chunks, parts, _grids(chunks, parts, is_old))), tuple(notes))


def _walk(chunks: Chunks, frames: np.ndarray) -> tuple[list[Part[int]], int]:
    """A part for each transform, which holds the number of its model; and how many models are hidden."""
    parts: list[Part[int]] = []
    stack: list[tuple[int, int, int | None, bool]] = [(min(chunks.nodes), 0, None, False)]
    visits = hidden_count = poses = 0
    while stack:
        index, depth, parent, hidden = stack.pop()
        if index not in chunks.nodes or depth > len(chunks.nodes):
            raise damaged("its scene has a missing node, or one that contains itself")
        check_count(depth // 2, MAX_DEPTH, "groups within one another", "Ungroup some.")
        node = chunks.nodes[index]
        hidden = hidden or node.hidden or node.layer in chunks.hidden_layers
        visits += len(node.children)
        check_count(visits // 2, MAX_PARTS, "objects")  # An instance takes a transform and a shape.
        poses += len(frames) * ((len(node.poses) > 1) + len(node.models) // 2)
        check_count(poses, MAX_POSES, "frames, counting each part's", "Choose one frame.")
        if node.poses or parent is None:
            parts.append(_posed(node, frames, parent))
            parent = len(parts) - 1
        if node.models:
            if not all(0 <= model < len(chunks.models) for model in node.models.values()):
                raise damaged("its scene names a model that is not there")
            showing = _showing(chunks, node, frames, parent)
            hidden_count += hidden and bool(showing)
            is_only = parent == len(parts) - 1 and parts[parent].model is None
            if not hidden and is_only and len(showing) == 1 and showing[0].shown is None:
                parts[parent] = replace(parts[parent], model=showing[0].model)
            elif not hidden:
                parts += showing
        stack += [(child, depth + 1, parent, hidden) for child in reversed(node.children)]
    return parts, hidden_count


def _posed(node: Node, frames: np.ndarray, parent: int | None) -> Part[int]:
    if not node.poses:
        return Part(node.name, parent=parent)
    if len(node.poses) == 1:
        return Part(node.name, None, affine(*next(iter(node.poses.values()))), parent)
    poses = poses_at(node, frames)
    return Part(node.name, None, poses[0], parent, poses if (poses != poses[0]).any() else None)


def _showing(chunks: Chunks, node: Node, frames: np.ndarray, parent: int) -> list[Part[int]]:
    """The models of a shape, which take turns if there are several."""
    models = models_at(node, frames if len(node.models) > 1 else frames[:1])
    turns = {model: models == model for model in dict.fromkeys(models.tolist())}
    return [
        Part(f"Frame {frames[shown.argmax()]}", model, parent=parent, shown=shown if len(turns) > 1 else None)
        for model, shown in turns.items()
        if len(chunks.models[model].voxels)
    ]


def _grids(chunks: Chunks, parts: list[Part[int]], is_old: bool) -> dict[int, Blocks]:
    """Each model in use, cropped. Its pivot is a corner of its middle voxel, or of its base in old files."""
    models = {part.model: chunks.models[part.model] for part in parts if part.model is not None}
    used = np.zeros(256, bool)
    for model in models.values():
        used[model.voxels[:, 3]] = True
    materials = [chunks.materials.get(index, Material()) for index in range(256)]
    label_of = np.zeros(256, np.uint16)
    label_of[used], palette = label_colours(chunks.colours[used], np.flatnonzero(used), materials)
    grids, cells = {}, 0
    for number, model in models.items():
        columns = model.voxels.T
        low, high = np.array([(column.min(), column.max()) for column in columns[:3]], np.int64).T
        check_grid(high + 1 - low)
        check_count(cells := cells + int((high + 1 - low).prod()), 4 * MAX_CELLS, "cells in its models")
        labels = np.zeros(high + 1 - low, np.uint16)
        labels[tuple(columns[:3] - low[:, None].astype(columns.dtype))] = label_of[columns[3]]
        grids[number] = Blocks(labels, palette, affine(np.eye(3), low - model.size // 2 * [1, 1, not is_old]))
    return grids


def _with_cuts_mended(chunks: Chunks, parts: list[Part[int]], grids: dict[int, Blocks]) -> list[Part[Model]]:
    """With their models. Pieces that were cut apart at the editor's size limit are one part again."""
    models: dict[int | None, Model] = {number: Model((grid,)) for number, grid in grids.items()}
    found = [
        replace(part, name=part.name or _name(part, at)).holding(models.get(part.model))
        for at, part in enumerate(parts)
    ]
    worlds = world_transforms(parts)
    for pieces in _cut_sets(chunks, parts, grids):
        first, *others = pieces
        whole = moved(merged(list(pieces.values())), np.linalg.inv(worlds[first]))
        found[first] = replace(found[first], model=Model((whole,)))
        for at in others:
            found[at] = replace(found[at], model=None)
    return found


def _name(part: Part[int], index: int) -> str:
    if part.parent is None:
        return ""
    return f"Group {index}" if part.model is None else f"Model {part.model}"


def _cut_sets(chunks: Chunks, parts: list[Part[int]], grids: dict[int, Blocks]) -> list[dict[int, Blocks]]:
    """Parts whose blocks touch across a plane where a model of the greatest length ends."""
    uses, moves, worlds = Counter(part.model for part in parts), moving(parts), world_transforms(parts)
    still = {
        at: part.model
        for at, part in enumerate(parts)
        if part.model is not None and uses[part.model] == 1 and not moves[at]
    }
    cuts = {
        _plane(worlds[at], axis, end - size // 2)
        for at, model in still.items()
        for axis, size in enumerate(chunks.models[model].size.tolist())
        if size in _SIZE_LIMITS
        for end in (0, size)
    }
    placed, links = [moved(grids[model], worlds[at]) for at, model in still.items()] if cuts else [], []
    for contact in contacts(placed):
        grid, (side, axis) = placed[contact.grids[0]], contact.sides[0]
        if _plane(grid.transform, axis, side * grid.labels.shape[axis]) in cuts:
            links.append(contact.grids)
    indices = list(still)
    return [
        {indices[at]: placed[at] for at in linked}
        for linked in linked_sets(len(placed), links)
        if len(linked) > 1
    ]


def _plane(transform: np.ndarray, axis: int, place: int) -> tuple[int, int]:
    """The world's axis, and the place along it, of a plane in a space that `transform` (4, 4) places."""
    along = int(abs(transform[:3, axis]).argmax())
    return along, round(transform[along, axis] * place + transform[along, 3])
