"""Plays a file's frames on the timeline. A frame that is not shown has no size, which exporters keep."""

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

FRAME_KEY = "unvoxel_frame"  # A custom property of an object that takes turns with its siblings.
GROUP_KEY = "unvoxel_group"  # And one of an imported empty, which stands for all the parts under it.

_PATHS = ("location", "rotation_quaternion", "scale")
_HAS_SLOTS = bpy.app.version >= (4, 4)


def animate(name: str, parts: dict[bpy.types.Object, dict[str, Any]], rate: float) -> None:
    """One looping clip, from the `poses` (T, 4, 4) and `shown` (T,) of the parts that have any."""
    scene = bpy.context.scene
    moving = {obj: part for obj, part in parts.items() if part["poses"] or part["shown"]}
    if not moving:
        return
    step = max(round(scene.render.fps / scene.render.fps_base / rate), 1)
    is_first, shared = not bpy.data.actions, bpy.data.actions.new(name) if _HAS_SLOTS else None
    for obj, part in moving.items():
        count = len(part["poses"] or part["shown"])
        poses = [Matrix(pose).decompose() for pose in part["poses"] or [part["transform"]] * count]
        tracks = {
            path: np.array(values) for path, values in zip(_PATHS, zip(*poses, strict=True), strict=True)
        }
        tracks["scale"] *= np.array(part["shown"] or [True])[:, None]
        obj.rotation_mode = "QUATERNION"
        for path, values in tracks.items():
            setattr(obj, path, values[0])
        _play(obj, name, shared, tracks, scene.frame_start + step * np.arange(count + 1))
    if is_first:
        scene.frame_end = scene.frame_start + step * count - 1
    scene.frame_set(scene.frame_current)


def _play(
    obj: bpy.types.Object,
    name: str,
    shared: bpy.types.Action | None,
    tracks: dict[str, np.ndarray],
    times: np.ndarray,
) -> None:
    """`times` (T + 1,) end where the clip starts again."""
    animation = obj.animation_data_create()
    animation.action = action = shared or bpy.data.actions.new(obj.name)
    if shared:
        animation.action_slot = action.slots.new("OBJECT", obj.name)
    for path, values in tracks.items():
        changes = np.flatnonzero((values[1:] != values[:-1]).any(1)) + 1
        for index in range(values.shape[1] if len(changes) else 0):
            curve = (
                action.fcurve_ensure_for_datablock(obj, path, index=index)
                if shared
                else action.fcurves.new(path, index=index)
            )
            keys = np.column_stack([times[np.r_[0, changes, -1]], values[np.r_[0, changes, 0], index]])
            curve.keyframe_points.add(len(keys))
            curve.keyframe_points.foreach_set("co", keys.ravel())
            for key in curve.keyframe_points:
                key.interpolation = "CONSTANT"
            curve.modifiers.new("CYCLES")
            curve.update()
    if not shared:  # The glTF exporter joins the actions on tracks of one name.
        track = animation.nla_tracks.new()
        track.strips.new(name, int(times[0]), action)
        track.name, track.mute = name, True


def with_their_parts(selected: list[bpy.types.Object], layer: bpy.types.ViewLayer) -> list[bpy.types.Object]:
    """And all that is visible under the imported groups among them, or beside their frames."""
    groups = {obj for obj in selected if GROUP_KEY in obj}
    reels = {obj.parent for obj in selected if FRAME_KEY in obj} - {None}
    if not groups and not reels:
        return selected

    def belongs(obj: bpy.types.Object) -> bool:
        above = obj.parent
        while above and above not in groups:
            above = above.parent
        return bool(above) or (FRAME_KEY in obj and obj.parent in reels)

    return list(
        dict.fromkeys(
            [*selected, *(obj for obj in layer.objects if obj and belongs(obj) and obj.visible_get())]
        )
    )
