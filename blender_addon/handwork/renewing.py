"""Gives results that share a mesh their first one, or their next with the artist's work carried over."""

import json
from dataclasses import dataclass, field

import bpy
import numpy as np
from mathutils import Matrix

from ..jobs.drafts import Draft
from ..scene import layers, materials, meshes
from ..scene.bakes import BAKE_UVS, COLOUR_ATTRIBUTE, bake_of
from ..scene.layers import GROUP, KEY, Layer, Layers
from . import carrying, earlier, placement, rule, slots
from .rule import Seal
from .survey import Survey

SPARE_BAKE_UVS = "Baked UVMap"  # For when the usual name is the artist's.
OWN_KEYS = {"unvoxel", "unvoxel_made_from", "cycles"}  # Custom properties that no artist gave a mesh.


@dataclass(frozen=True)
class Delivery:
    draft: Draft
    pose: np.ndarray = field(default_factory=lambda: np.eye(4))  # (4, 4), from the draft to the result
    inherited: Layers = field(default_factory=dict)  # The blocks' vertex groups and shape keys.
    parts: list[placement.Part | None] = field(default_factory=list)
    block_size: float = 0

    def seal(self, old: Seal, old_pose: np.ndarray) -> Seal:
        """As far as it is known before there is a mesh."""
        reply, rig = self.draft.reply, [each.values for each in self.inherited.values()]
        words = np.frombuffer(json.dumps([reply.values["materials"], *self.inherited]).encode(), np.uint8)
        parts = placement.remembered(self.parts, old, np.linalg.pinv(self.pose) @ old_pose)
        checksum = rule.checksum(words, *reply.arrays.values(), *rig)
        return Seal(reply=checksum, recipes=old.recipes, pose=self.pose.tolist(), parts=parts)


def start(results: list[bpy.types.Object], delivery: Delivery) -> None:
    """For new objects, whose mesh the delivery's draft has just finished."""
    _complete(results[0], delivery, delivery.seal(Seal(), np.eye(4)), None, {})


def renew(results: list[bpy.types.Object], delivery: Delivery) -> None:
    result, old = results[0], Survey(results[0])
    if result.data.users > len(results) or result.data.library:
        own = result.data.copy()
        for each in results:
            each.data = own
    old_pose = np.eye(4) if old.pose is None else old.pose
    seal = delivery.seal(old.seal, old_pose)
    if (
        seal.reply == old.seal.reply
        and np.allclose(old_pose, seal.pose, atol=1e-6)
        and not old.needs_repair()
    ):
        old.seal.parts = seal.parts
        rule.set_seal(result.data, old.seal)
        return
    is_baked = "png" in delivery.draft.reply.arrays
    previous, work = old.set_aside(delivery.inherited, is_baked)
    if previous and is_baked and COLOUR_ATTRIBUTE in rule.seal_of(previous).made:
        work.pop(COLOUR_ATTRIBUTE, None)  # A game engine would multiply the two.
    pinned = carrying.pinned_places(results)
    _refill(results, delivery.draft, in_place=previous is not None)
    _complete(result, delivery, seal, previous, work)
    carrying.pin_again(pinned, result.data)


def _refill(results: list[bpy.types.Object], draft: Draft, in_place: bool) -> None:
    """In place, all that refers to the mesh or its shape keys holds. For a bare one, the draft is quicker."""
    result, mesh = results[0], results[0].data
    is_bare = not (
        in_place
        or result.vertex_groups
        or mesh.shape_keys
        or mesh.animation_data
        or set(mesh.keys()) - OWN_KEYS
    )
    if is_bare and draft.is_built:
        name, mesh.name = mesh.name, "Replaced"
        fresh = draft.finish(name)
        for material in mesh.materials:
            fresh.materials.append(material)
        mesh.user_remap(fresh)
        rule.discard_mesh(mesh)
        return
    with carrying.same_groups(result):
        meshes.fill(mesh, draft.reply)
    for modifiers in (each.modifiers for each in results):
        for place, modifier in enumerate(list(modifiers)):
            if modifier.type == "MULTIRES" and modifier.total_levels:  # Those are on the earlier result.
                name = modifier.name
                modifiers.remove(modifier)
                modifiers.move(modifiers.find(modifiers.new(name, "MULTIRES").name), place)


def _complete(
    result: bpy.types.Object, delivery: Delivery, seal: Seal, previous: bpy.types.Mesh | None, work: Layers
) -> None:
    """Everything but the geometry, which the mesh has already."""
    mesh, reply = result.data, delivery.draft.reply
    recipes, own_slots = slots.assign(seal.recipes, len(mesh.materials), materials.recipes_of(reply))
    uv_map = SPARE_BAKE_UVS if BAKE_UVS in work else BAKE_UVS
    if "png" in reply.arrays:
        mesh.uv_layers[0].name = uv_map
    _pose(mesh, delivery.pose, reply.arrays.get("normals"))
    inherited = carrying.turned(delivery.inherited, delivery.pose)
    _drop_stale(result, {*inherited, *work}, keep_groups=previous is not None)
    own = {name: layer for name, layer in inherited.items() if name not in work}
    own["material_index"] = Layer("INT", "FACE", np.array(own_slots)[reply.arrays["face_materials"], None])
    layers.write_layers(result, own)
    found = layers.read_layers(mesh, result.vertex_groups.keys())
    carrying.note_as_made(mesh, found, reply.arrays)
    seal.delivered, theirs = rule.checksums(mesh, found), work.keys() - carrying.AS_MADE_FACES.keys()
    seal.made = {name: checksum for name, checksum in seal.delivered.items() if name not in theirs}
    if previous and work and len(previous.polygons):
        _carry(
            result, previous, work, found, delivery.block_size * abs(np.linalg.det(delivery.pose)) ** (1 / 3)
        )
        found = layers.read_layers(mesh, result.vertex_groups.keys())
        seal.delivered = rule.checksums(mesh, found)
    used = int(found["material_index"].values.max()) + 1
    slots.dress(mesh, recipes, used, bake_of(result.name, reply, uv_map))
    seal.recipes, seal.delivered = recipes[: len(mesh.materials)], seal.delivered | rule.habits(result)
    rule.set_seal(mesh, seal)
    mesh.unvoxel.previous = previous


def _pose(mesh: bpy.types.Mesh, pose: np.ndarray, normals: np.ndarray | None) -> None:
    if np.allclose(pose, np.eye(4), rtol=0, atol=1e-12):
        return
    mesh.transform(Matrix(pose))
    if is_mirrored := np.linalg.det(pose) < 0:
        mesh.flip_normals()
    if normals is not None:
        normals = (normals[:, [0, 2, 1]] if is_mirrored else normals) @ np.linalg.inv(pose[:3, :3])
        normals /= np.linalg.norm(normals, axis=2, keepdims=True)
        mesh.normals_split_custom_set(normals.reshape(-1, 3))


def _drop_stale(result: bpy.types.Object, wanted: set[str], keep_groups: bool) -> None:
    """The groups and keys that came from the blocks, and that those no longer have."""
    if keys := result.data.shape_keys:
        keys.reference_key.data.foreach_set("co", layers.positions(result.data).ravel())
        for key in [key for key in keys.key_blocks[1:] if KEY + key.name not in wanted]:
            result.shape_key_remove(key)
    for group in (
        [] if keep_groups else list(result.vertex_groups)
    ):  # The previous mesh goes by their numbers.
        if GROUP + group.name not in wanted:
            result.vertex_groups.remove(group)


def _carry(
    result: bpy.types.Object, previous: bpy.types.Mesh, work: Layers, made: Layers, block: float
) -> None:
    mesh, carrier = result.data, carrying.Carrier(previous, result.data)
    layers.write_layers(
        result, {name: carrier.carry(name, each, made.get(name)) for name, each in work.items()}
    )
    carrying.choose_as_before(mesh, previous, work)
    if not rule.seal_of(previous).offered and carrier.leaves_a_part(block):
        earlier.keep(result, previous, ["work on parts that are gone"])
