"""Passes the blocks' vertex groups and shape keys to their result."""

import bpy
import numpy as np

from ..handwork.carrying import turned
from ..scene.layers import Layers
from ..scene.nearest import Surface, moved
from ..scene.sources import Source, has_shape_keys
from .settings import sources_of


def rig_at(arrays: dict[str, np.ndarray], source: Source) -> Layers:
    """For a reply's vertices, from the nearest spot of their own limb.

    A spot, because a limb of merged faces has vertices only at its far corners.
    """
    if not source.rig:
        return {}
    to_object = np.array(source.description["to_object"])
    vertices, rig = moved(to_object, source.arrays["vertices"]), turned(source.rig, to_object)
    limbs = (arrays["face_limbs"], arrays["limbs"]) if "limbs" in arrays else None
    return Surface(vertices, source.arrays["faces"]).layers_at(arrays["vertices"], rig, limbs)


def shape_key_names(obj: bpy.types.Object) -> set[str]:
    return set(obj.data.shape_keys.key_blocks.keys()) if has_shape_keys(obj) else set()


def animate_new_keys(result: bpy.types.Object, before: set[str]) -> None:
    """A key starts with the blocks' settings, drivers and action. From then on they are the artist's."""
    new = shape_key_names(result) - before
    for source in sources_of(result) if new else ():
        if names := source and shape_key_names(source) & new:
            copy_key_settings(source.data.shape_keys, result.data.shape_keys, names)
            new -= names


def copy_key_settings(theirs: bpy.types.Key, ours: bpy.types.Key, names: set[str]) -> None:
    for name in names:
        old, new = theirs.key_blocks[name], ours.key_blocks[name]
        for setting in ("slider_max", "slider_min", "value", "mute", "interpolation"):
            setattr(new, setting, getattr(old, setting))
        new.relative_key = ours.key_blocks.get(old.relative_key.name, ours.reference_key)
    ours.use_relative, ours.eval_time = theirs.use_relative, theirs.eval_time
    if not theirs.animation_data:
        return
    animation, paths = (
        ours.animation_data_create(),
        tuple(ours.key_blocks[name].path_from_id() for name in names),
    )
    for driver in theirs.animation_data.drivers:
        if driver.data_path.startswith(paths):
            animation.drivers.from_existing(src_driver=driver)
    if theirs.animation_data.action and not animation.action:
        animation.action = theirs.animation_data.action
        if bpy.app.version >= (4, 4):
            animation.action_slot = theirs.animation_data.action_slot
