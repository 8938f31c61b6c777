"""A result's coarser levels of detail: hidden children, which take its rig and keep hand work as it does."""

from dataclasses import replace

import bpy
import numpy as np

from ...handwork import carrying, earlier, renewing, rule
from ...jobs.drafts import Draft
from ...scene import layers
from ...scene.layers import GROUP, KEY, Layers
from ...scene.nearest import Limbs, Surface, moved
from .. import inheriting

LEVEL_KEY = "unvoxel_level"  # A custom property of such a child: its number, from 1.


def levels_of(result: bpy.types.Object) -> dict[int, bpy.types.Object]:
    """By number, in order."""
    found = {child[LEVEL_KEY]: child for child in result.children if _is_level(child)}
    return dict(sorted(found.items()))


def all_levels() -> dict[bpy.types.Object, list[bpy.types.Object]]:
    """By result."""
    found: dict[bpy.types.Object, list[bpy.types.Object]] = {}
    for level in sorted(filter(_is_level, bpy.data.objects), key=lambda obj: obj[LEVEL_KEY]):
        if level.parent:
            found.setdefault(level.parent, []).append(level)
    return found


def level_name(name: str, number: int) -> str:
    """As Unity and Unreal expect it, and short enough for Blender to keep its end."""
    return f"{name.encode()[:54].decode(errors='ignore')}_LOD{number}"


def renew_levels(results: list[bpy.types.Object], delivery: renewing.Delivery, is_new: bool) -> None:
    """For results that share their mesh, and have just got this delivery."""
    reply = delivery.draft.reply
    wanted = reply.values["lods"]
    existing = [{} if is_new else levels_of(result) for result in results]
    for level in [each for levels in existing for number, each in levels.items() if number > len(wanted)]:
        _retire(level)
    for number, values in enumerate(wanted, 1):
        draft = Draft(level_name(results[0].name, number), reply.member(f"lod{number}", values))
        finest, arrays = reply.arrays, draft.reply.arrays
        limbs = (finest["limbs"][finest["faces"][:, 0]], arrays["limbs"]) if "limbs" in arrays else None
        rig = _rig_of(results[0], moved(delivery.pose, arrays["vertices"]), limbs)
        rig = carrying.turned(rig, np.linalg.inv(delivery.pose))  # The delivery turns it again.
        own = replace(delivery, draft=draft, inherited=rig, parts=[])
        _renew(results, [levels.get(number) for levels in existing], number, own)


def _renew(
    results: list[bpy.types.Object],
    levels: list[bpy.types.Object | None],
    number: int,
    delivery: renewing.Delivery,
) -> None:
    old = next(filter(None, levels), None)
    mesh = old.data if old else delivery.draft.finish(delivery.draft.name)
    if old:
        earlier.apply_offset(old)
    children = [
        level or _new_level(result, mesh, number) for result, level in zip(results, levels, strict=True)
    ]
    for result, child in zip(results, children, strict=True):
        child.name, child.data, child.matrix_basis = level_name(result.name, number), mesh, np.eye(4).tolist()
        child.matrix_parent_inverse.identity()
        _follow_armatures(child, result)
    earlier.link_hidden([child for child, level in zip(children, levels, strict=True) if not level])
    keys_before = inheriting.shape_key_names(children[0])
    (renewing.renew if old else renewing.start)(children, delivery)
    if new := inheriting.shape_key_names(children[0]) - keys_before & inheriting.shape_key_names(results[0]):
        inheriting.copy_key_settings(results[0].data.shape_keys, children[0].data.shape_keys, new)


def _is_level(obj: bpy.types.Object) -> bool:
    """An earlier result is a copy, with its properties."""
    return LEVEL_KEY in obj and earlier.HOLDS_KEY not in obj


def _new_level(result: bpy.types.Object, mesh: bpy.types.Mesh, number: int) -> bpy.types.Object:
    level = earlier.hidden_child(result, mesh)
    level.modifiers.clear()
    level[LEVEL_KEY] = number
    return level


def _follow_armatures(level: bpy.types.Object, result: bpy.types.Object) -> None:
    for theirs in (each for each in result.modifiers if each.type == "ARMATURE"):
        ours = next(
            (each for each in level.modifiers if (each.type, each.name) == ("ARMATURE", theirs.name)), None
        )
        ours = ours or level.modifiers.new(theirs.name, "ARMATURE")
        for setting in ("object", "use_vertex_groups", "use_bone_envelopes", "use_deform_preserve_volume"):
            setattr(ours, setting, getattr(theirs, setting))


def _rig_of(result: bpy.types.Object, points: np.ndarray, limbs: Limbs) -> Layers:
    """Its weights and shape keys as they are now, at `points` (N, 3)."""
    mesh = result.data
    if not (result.vertex_groups or mesh.shape_keys):
        return {}
    found = layers.read_layers(mesh, result.vertex_groups.keys())
    rig = {name: each for name, each in found.items() if name.startswith((GROUP, KEY))}
    return Surface(layers.positions(mesh), layers.triangles(mesh)[0]).layers_at(points, rig, limbs)


def _retire(level: bpy.types.Object) -> None:
    """One that holds hand work stays, as an earlier result."""
    mesh = level.data
    if level.children or mesh.unvoxel.previous or not rule.is_as_delivered(level):
        level[earlier.HOLDS_KEY] = "work on a LOD"
        level.name += " (earlier)"
        return
    bpy.data.objects.remove(level)
    rule.discard_mesh(mesh)
