"""Gives a result its first mesh, or its next one with the artist's work carried over.

The mesh that the artist last touched stays in the file as the new one's `previous`. Every later mesh takes
the work from there, so that it does not fade from one Update to the next.
"""

import json
from dataclasses import dataclass, field

import bpy
import numpy as np
from mathutils import Matrix

from ..scene import layers, materials, meshes
from ..scene.layers import GROUP, KEY, Layer, Layers
from ..scene.materials import COLOUR_ATTRIBUTE
from ..tasks.drafts import Draft
from . import carrying, earlier, placement, rule, slots
from .rule import Seal

BAKE_UVS, SPARE_BAKE_UVS = "UVMap", "Baked UVMap"


@dataclass(frozen=True)
class Delivery:
    draft: Draft
    pose: np.ndarray = field(default_factory=lambda: np.eye(4))  # (4, 4), from the draft to the result
    inherited: Layers = field(default_factory=dict)  # The blocks' vertex groups and shape keys.
    parts: list[placement.Part | None] = field(default_factory=list)
    block_size: float = 0

    def checksum(self) -> int:
        reply = self.draft.reply
        words = np.frombuffer(json.dumps([reply.values["materials"], *self.inherited]).encode(), np.uint8)
        return rule.checksum(
            words, *reply.arrays.values(), *(each.values for each in self.inherited.values())
        )


class _Old:
    """A result's mesh, and what the artist has done to it since it was delivered."""

    def __init__(self, result: bpy.types.Object) -> None:
        mesh = self.mesh = result.data
        self.seal, self.pose = rule.seal_of(mesh), placement.pose_of(mesh)
        self.layers = layers.read_layers(mesh, result.vertex_groups.keys())
        self.checksums = rule.checksums(mesh, self.layers) | rule.habits(result)
        self.touched = self.checksums != self.seal.delivered
        self.changed = rule.changed(self.checksums, self.seal.delivered)
        if "position" in self.changed and not placement.is_sculpted(mesh, self.pose):
            self.changed -= {"position", rule.NORMALS}

    def uncarried(self, baked: bool) -> list[str]:
        """What the next mesh cannot take in full, in the artist's words."""
        if not self.seal.delivered:
            return [earlier.UNKNOWN]
        whole = {name for name, layer in self.layers.items() if carrying.is_carried_whole(name, layer)}
        whole -= {COLOUR_ATTRIBUTE} if baked else set()
        return earlier.describe(self.changed - whole - {rule.TEXTURED}, self.layers)

    def is_same_as(self, delivery: Delivery) -> bool:
        """Whether the delivery would bring nothing new, and repair nothing."""
        return (
            self.seal.reply == delivery.checksum()
            and self.pose is not None
            and np.allclose(self.pose, delivery.pose, atol=1e-6)
            and not self.changed.intersection(carrying.SHAPE)
            and self.checksums.keys() >= self.seal.made.keys()
            and len(self.mesh.materials) >= len(self.seal.recipes)
            and all(self.mesh.materials)
        )


def start(result: bpy.types.Object, delivery: Delivery) -> None:
    """For a new object, whose mesh the delivery's draft has just finished."""
    _complete(result, delivery, Seal(parts=placement.remembered(delivery.parts, Seal(), np.eye(4))), None, {})


def renew(results: list[bpy.types.Object], delivery: Delivery) -> None:
    """For results that share a mesh."""
    result = results[0]
    old = _Old(result)
    if old.mesh.users > len(results) or old.mesh.library:
        own = old.mesh.copy()
        for each in results:
            each.data = own
    to_new = np.linalg.pinv(delivery.pose) @ (np.eye(4) if old.pose is None else old.pose)
    if not old.seal.made:  # From format version 1. Paint or weights on these stay on the earlier result.
        made = (COLOUR_ATTRIBUTE if COLOUR_ATTRIBUTE in old.layers else BAKE_UVS, *delivery.inherited)
        rule.set_seal(result.data, Seal({name: old.checksums.get(name, 0) for name in made}))
    old.seal.parts = placement.remembered(delivery.parts, old.seal, to_new)
    if old.is_same_as(delivery):
        rule.set_seal(result.data, old.seal)
        return
    lost = old.uncarried("png" in delivery.draft.reply.arrays)
    previous, work = _previous(result, old, bool(lost))
    if lost:
        earlier.keep(result, previous, lost)
    pinned = carrying.pinned_places(results)
    _refill(results, delivery.draft, in_place=previous is not None)
    carrier = _complete(result, delivery, old.seal, previous, work)
    block_size = delivery.block_size * abs(np.linalg.det(delivery.pose)) ** (1 / 3)
    if previous and carrier and not rule.seal_of(previous).offered and carrier.leaves_a_part(block_size):
        earlier.keep(result, previous, ["work on parts that are gone"])
    result.data.unvoxel.previous = previous
    carrying.pin_again(pinned)


def _uvs_in_use(old: _Old) -> set[str]:
    """The artist's own textures lie on the bake's UVs, which makes those theirs."""
    return {BAKE_UVS} if rule.TEXTURED in old.checksums else set()


def _previous(result: bpy.types.Object, old: _Old, is_needed: bool) -> tuple[bpy.types.Mesh | None, Layers]:
    """The mesh that the artist last touched, and its layers to carry."""
    mesh = result.data
    previous, found = mesh.unvoxel.previous, old.layers
    mesh.unvoxel.previous = None
    if old.touched or not previous:
        superseded, previous = previous, mesh
        if superseded:
            rule.discard_mesh(superseded)
    else:
        holder = next((obj for obj in earlier.earlier_results(result) if obj.data == previous), result)
        found, is_needed = layers.read_layers(previous, holder.vertex_groups.keys()), holder != result
    seal = rule.seal_of(previous)
    by_hand = rule.changed(rule.checksums(previous, found), seal.made) | _uvs_in_use(old)
    work = {name: each for name, each in found.items() if name in by_hand and carrying.can_carry(name, each)}
    if previous != mesh:
        if not (work or is_needed):
            rule.discard_mesh(previous)
            return None, {}
        return previous, {name: layer for name, layer in work.items() if name in old.layers}
    if not (work or is_needed):
        return None, {}
    previous = mesh.copy()
    for key in [key for key in previous.keys() if key.startswith("unvoxel_")]:  # noqa: SIM118
        del previous[key]
    return previous, work


def _refill(results: list[bpy.types.Object], draft: Draft, in_place: bool) -> None:
    """In place, all that refers to the mesh or its shape keys holds. A built draft is quicker, if none is."""
    result, mesh = results[0], results[0].data
    groups = {group.name: group.lock_weight for group in result.vertex_groups}
    active = result.vertex_groups.active_index
    is_bare = not (groups or mesh.shape_keys or mesh.animation_data or set(mesh.keys()) - _OWN_KEYS)
    if is_bare and not in_place and draft.is_built:
        fresh, name = draft.finish(), mesh.name
        for material in mesh.materials:
            fresh.materials.append(material)
        mesh.user_remap(fresh)
        rule.discard_mesh(mesh)
        fresh.name = name
        return
    meshes.fill(mesh, draft.reply)
    for name, is_locked in groups.items():
        (result.vertex_groups.get(name) or result.vertex_groups.new(name=name)).lock_weight = is_locked
    result.vertex_groups.active_index = max(active, 0)
    for each in results:
        _flatten_multires(each)


_OWN_KEYS = {"unvoxel", "unvoxel_made_from", "cycles"}


def _flatten_multires(result: bpy.types.Object) -> None:
    """Its levels are on the earlier result."""
    for place, modifier in enumerate(result.modifiers):
        if modifier.type == "MULTIRES" and modifier.total_levels:
            name = modifier.name
            result.modifiers.remove(modifier)
            result.modifiers.move(result.modifiers.find(result.modifiers.new(name, "MULTIRES").name), place)


def _complete(
    result: bpy.types.Object, delivery: Delivery, old: Seal, previous: bpy.types.Mesh | None, work: Layers
) -> carrying.Carrier | None:
    """Everything but the geometry, which the mesh has already. Returns what carried the `work`."""
    mesh, reply = result.data, delivery.draft.reply
    recipes = materials.recipes_of(reply)
    before = old.recipes or recipes
    roles, own_slots = slots.assign([*before, *[None] * len(mesh.materials)][: len(mesh.materials)], recipes)
    face_slots = np.array(own_slots)[reply.arrays["face_materials"], None]
    uv_map = SPARE_BAKE_UVS if BAKE_UVS in work else BAKE_UVS
    if "png" in reply.arrays:
        mesh.uv_layers[0].name = uv_map
        if COLOUR_ATTRIBUTE in rule.seal_of(previous or mesh).made:  # A game engine would multiply the two.
            work = {name: layer for name, layer in work.items() if name != COLOUR_ATTRIBUTE}
    _pose(mesh, delivery.pose, reply.arrays.get("normals"))
    inherited = carrying.turned(delivery.inherited, delivery.pose)
    _drop_stale(result, {*inherited, *work}, keep_groups=previous is not None)
    own = {name: layer for name, layer in inherited.items() if name not in work}
    layers.write_layers(result, own | {"material_index": Layer("INT", "FACE", face_slots)})
    made = layers.read_layers(mesh, result.vertex_groups.keys())
    seal = Seal(rule.checksums(mesh, made), {}, delivery.checksum(), [], delivery.pose.tolist(), old.parts)
    seal.made = {
        name: value for name, value in seal.made.items() if name not in work or name in carrying.AS_MADE_FACES
    }
    carrying.note_as_made(mesh, made, reply.arrays["vertices"])
    carrier = carrying.Carrier(previous, mesh) if previous and work and len(previous.polygons) else None
    if previous and carrier:
        layers.write_layers(
            result, {name: carrier.carry(name, each, made.get(name)) for name, each in work.items()}
        )
        _choose_as_in(previous, mesh, work)
        made = layers.read_layers(mesh, result.vertex_groups.keys())
    used = int(made["material_index"].values.max()) + 1
    slots.dress(mesh, roles, used, materials.bake_of(result.name, reply, uv_map))
    seal.recipes = roles[: len(mesh.materials)]
    seal.delivered = (rule.checksums(mesh, made) if carrier else seal.made) | rule.habits(result)
    rule.set_seal(mesh, seal)
    return carrier


def _pose(mesh: bpy.types.Mesh, pose: np.ndarray, normals: np.ndarray | None) -> None:
    if np.allclose(pose, np.eye(4), rtol=0, atol=1e-12):
        return
    mesh.transform(Matrix(pose))
    if is_mirrored := np.linalg.det(pose) < 0:
        mesh.flip_normals()
    if normals is not None:
        normals = normals[:, [0, 2, 1] if is_mirrored else [0, 1, 2]].reshape(-1, 3) @ np.linalg.inv(
            pose[:3, :3]
        )
        mesh.normals_split_custom_set(normals / np.linalg.norm(normals, axis=1, keepdims=True))


def _drop_stale(result: bpy.types.Object, wanted: set[str], keep_groups: bool) -> None:
    """The groups and keys that came from the blocks, and that those no longer have."""
    keys = result.data.shape_keys
    for key in keys.key_blocks[1:] if keys else ():
        if KEY + key.name not in wanted:
            result.shape_key_remove(key)
    if keys:
        keys.reference_key.data.foreach_set("co", layers.positions(result.data).ravel())
    for group in [] if keep_groups else list(result.vertex_groups):
        if GROUP + group.name not in wanted:
            result.vertex_groups.remove(group)


def _choose_as_in(previous: bpy.types.Mesh, mesh: bpy.types.Mesh, work: Layers) -> None:
    """The artist's choice of the UV map and the colours to edit and to render."""
    for old in previous.uv_layers:
        if old.name in work and old.active:
            mesh.uv_layers.active = mesh.uv_layers[old.name]
        if old.name in work and old.active_render:
            mesh.uv_layers[old.name].active_render = True
    for choice in ("active_color_name", "default_color_name"):
        if (name := getattr(previous.color_attributes, choice)) in work:
            setattr(mesh.color_attributes, choice, name)
