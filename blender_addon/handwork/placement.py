"""Keeps a result in its place after Apply Transform or Set Origin, which move vertices and tell nobody.

A mesh holds its vertices as they were made, and its pose is the matrix from those to what they are now.
Blocks are never changed, so the seal holds a few of their vertices instead.
"""

from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from numpy.linalg import inv, pinv

from ..scene.layers import positions
from ..scene.nearest import moved, some
from .rule import Seal, seal_of

AS_MADE = ".unvoxel_position"  # A hidden attribute.
MOST_PARTS = 32  # Of a model, whose places are remembered. Any one of them is enough.
LANDMARKS = 24
PRECISION = 1e-5  # Of the largest coordinate. Blender keeps them in single precision.


@dataclass(frozen=True)
class Part:
    """A source object, as it is now."""

    world: np.ndarray  # (4, 4)
    points: np.ndarray  # (V, 3), in its own space


def pose_of(mesh: bpy.types.Mesh) -> np.ndarray | None:
    """(4, 4), or None if the mesh does not know its vertices as they were made."""
    made, now, pose = positions(mesh, AS_MADE), positions(mesh), np.array(seal_of(mesh).pose)
    if not made.any():
        return None
    made, now = some(made, 2000), some(now, 2000)
    still = made[_agree(moved(pose, made), now)]
    # No transform leaves more than a plane in its place.
    if len(still) == len(made) or (len(still) > 3 and _is_solid(still)):
        return pose
    fit = _fitted(made, now)
    old_miss, new_miss = (np.quantile(abs(moved(each, made) - now).max(1), 0.6) for each in (pose, fit))
    return fit if new_miss < 0.2 * old_miss or _agree(moved(fit, made), now).all() else pose


def is_sculpted(mesh: bpy.types.Mesh, pose: np.ndarray | None) -> bool:
    return pose is None or not _agree(moved(pose, positions(mesh, AS_MADE)), positions(mesh)).all()


def place_among(result: bpy.types.Object, parts: list[Part | None], points: np.ndarray) -> np.ndarray:
    """(4, 4): from the space of the first part that is present, as `points` are, to that of the result."""
    first, pose = next(filter(None, parts)), pose_of(result.data)
    found = _reference(seal_of(result.data), parts)
    if pose is None or found is None:
        return likeliest(result, first.world, points)
    then, now = found
    to_result = pose @ then["place"]
    applied = _applied(then, now, pinv(now.world) @ np.array(result.matrix_world) @ to_result)
    return to_result @ inv(applied) @ pinv(now.world) @ first.world


def likeliest(result: bpy.types.Object, world: np.ndarray, points: np.ndarray) -> np.ndarray:
    """With no pose: new `points` keep their coordinates or their place in the `world`, as fits best."""
    old = positions(result.data)

    def miss(matrix: np.ndarray) -> float:
        new = moved(matrix, points)
        return float(abs(new.min(0) - old.min(0)).sum() + abs(new.max(0) - old.max(0)).sum())

    return min([np.eye(4), pinv(result.matrix_world) @ world], key=miss) if len(old) else np.eye(4)


def were_transformed(result: bpy.types.Object, parts: list[Part | None]) -> bool:
    """Whether a transform has been applied to the blocks since the result was made."""
    found = _reference(seal_of(result.data), parts)
    return found is not None and not np.array_equal(_applied(*found, np.eye(4)), np.eye(4))


def remembered(parts: list[Part | None], old: Seal, to_new: np.ndarray) -> list[dict[str, Any] | None]:
    """For the seal. An absent part keeps its place, through `to_new` from the old vertices as made."""
    first, entries = next(filter(None, parts), None), []
    for number, part in enumerate(parts[:MOST_PARTS]):
        then = old.parts[number] if number < len(old.parts) else None
        if first and part and len(part.points):
            arrays = {
                "place": inv(first.world) @ part.world,
                "world": part.world,
                "landmarks": some(part.points, LANDMARKS),
            }
            then = {name: array.tolist() for name, array in arrays.items()} | {"count": len(part.points)}
        elif then:
            then = then | {"place": (to_new @ then["place"]).tolist()}
        entries.append(then)
    return entries


def _reference(seal: Seal, parts: list[Part | None]) -> tuple[dict[str, Any], Part] | None:
    """A part to go by, as it was and is: if possible, one that has not moved."""
    pairs = [
        (then, now) for then, now in zip(seal.parts, parts, strict=False) if then and now and len(now.points)
    ]
    return min(pairs, key=lambda pair: not np.array_equal(pair[0]["world"], pair[1].world), default=None)


def _applied(then: dict[str, Any], now: Part, overlay: np.ndarray) -> np.ndarray:
    """(4, 4): the transform applied to a part's vertices. `overlay` would lay it under its result."""
    landmarks = np.array(then["landmarks"])
    same = some(now.points, LANDMARKS) if len(now.points) == then["count"] else None
    if same is not None and _agree(landmarks, same).all():
        return np.eye(4)
    # A frame that is not shown has no size, and so no overlay.
    guesses = [np.eye(4), pinv(now.world) @ then["world"], *[overlay] * bool(np.linalg.det(overlay))]
    if same is not None and _is_solid(landmarks) and not np.array_equal(now.world, then["world"]):
        fit = _fitted(landmarks, same)  # It was moved as well. A stretch would be an edit of the blocks.
        sizes = np.linalg.svd((now.world @ fit @ pinv(then["world"]))[:3, :3], compute_uv=False)
        guesses += (
            [fit] if sizes[0] < 1.001 * sizes[2] and _agree(moved(fit, landmarks), same).mean() > 0.8 else []
        )
    step = np.ptp(now.points) / 997.3  # So that no block's corner lies between two steps.
    corners = _keys(now.points, step)

    def score(guess: np.ndarray) -> float:
        points = moved(guess, landmarks)
        in_order = 0 if same is None else _agree(points, same).mean()
        return np.isin(_keys(points, step), corners).mean() + in_order + 0.2 * (guess is guesses[0])

    return max(guesses, key=score)


def _keys(points: np.ndarray, step: float) -> np.ndarray:
    return np.rint(points / step).astype(np.int64) @ np.array([1, 1 << 20, 1 << 40], np.int64)


def _agree(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    return abs(points - others).max(1) <= PRECISION * abs(others).max()


def _is_solid(points: np.ndarray) -> bool:
    spread = np.linalg.svd(points - points.mean(0), compute_uv=False)
    return len(points) > 3 and spread[-1] > 1e-3 * spread[0]


def _fitted(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """(4, 4): the affine map that most pairs of points agree on (least median of squares)."""
    rows = np.column_stack([before, np.ones(len(before))])
    picks = np.random.default_rng(0).integers(len(rows), size=(64, 5))
    misses = abs(rows @ (pinv(rows[picks]) @ after[picks]) - after).max(2)  # (64, N)
    best = misses[np.quantile(misses, 0.6, axis=1).argmin()]
    near = best <= 3 * np.quantile(best, 0.6) + PRECISION * abs(after).max()
    return np.vstack([(pinv(rows[near]) @ after[near]).T, (0, 0, 0, 1)])
