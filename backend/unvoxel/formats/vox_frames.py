"""What the keyframes of a MagicaVoxel node give at each frame, by the rules of opengametools' reader."""

import numpy as np

from unvoxel.formats.vox_chunks import Chunks, Node


def length_of(chunks: Chunks) -> int:
    return 1 + max([0, *(key for node in chunks.nodes.values() for key in (*node.poses, *node.models))])


def models_at(node: Node, frames: np.ndarray) -> np.ndarray:
    """(T,) a model stays until the next key."""
    keys = sorted(node.models)
    return np.array([node.models[key] for key in keys])[_last_keys(keys, _looped(node, keys, frames))]


def poses_at(node: Node, frames: np.ndarray) -> np.ndarray:
    """(T, 4, 4). Between keys the position glides, in whole blocks, and the rotation waits."""
    keys = sorted(node.poses)
    frames = _looped(node, keys, frames)
    rotations, positions = (np.array(each) for each in zip(*map(node.poses.get, keys), strict=True))
    poses = np.tile(np.eye(4), (len(frames), 1, 1))
    poses[:, :3, :3] = rotations[_last_keys(keys, frames)]
    poses[:, :3, 3] = np.trunc([np.interp(frames, keys, along).round(6) for along in positions.T]).T
    return poses


def _looped(node: Node, keys: list[int], frames: np.ndarray) -> np.ndarray:
    """A loop runs from the first key to the last, and repeats before and after them."""
    return keys[0] + (frames - keys[0]) % (keys[-1] - keys[0] + 1) if node.loops else frames


def _last_keys(keys: list[int], frames: np.ndarray) -> np.ndarray:
    return (np.searchsorted(keys, frames, "right") - 1).clip(0)
