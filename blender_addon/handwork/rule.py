"""The rule: Unvoxel removes only what it made and nobody has changed. Nothing else deletes a result's data.

A mesh is judged by its seal, which holds a checksum of each layer. A mesh without one, as those of format
version 1 are, counts as changed throughout.
"""

import json
import zlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np

from ..scene import images, materials
from ..scene.layers import Layers, get, read_layers

# What else an artist can change, by the names under which it stands among the layers' checksums.
NORMALS, PAINTED, MULTIRES, TEXTURED = "custom_normal", ":painted image", ":multires", ":textured"

Checksums = dict[str, int]


@dataclass
class Seal:
    made: Checksums = field(default_factory=dict)  # Before any hand work was carried onto the mesh.
    delivered: Checksums = field(default_factory=dict)  # After that.
    reply: int = 0  # Checksum of all that it was made of.
    recipes: list[str | None] = field(
        default_factory=list
    )  # What each slot stood for; None if added by hand.
    pose: list[list[float]] = field(default_factory=np.eye(4).tolist)  # From the vertices as they were made.
    parts: list[dict[str, Any] | None] = field(default_factory=list)  # Where the sources stood.
    offered: bool = False  # Whether it has ever been an earlier result.


def seal_of(mesh: bpy.types.Mesh) -> Seal:
    return Seal(**json.loads(mesh.unvoxel.seal or "{}"))


def set_seal(mesh: bpy.types.Mesh, seal: Seal) -> None:
    mesh.unvoxel.seal = json.dumps(vars(seal))


def checksum(*arrays: np.ndarray) -> int:
    total = 0
    for array in arrays:
        total = zlib.crc32(np.ascontiguousarray(array).data, total)
    return total


def checksums(mesh: bpy.types.Mesh, layers: Layers) -> Checksums:
    found = {name: checksum(layer.values) for name, layer in layers.items()}
    if mesh.has_custom_normals and NORMALS not in found:  # Before Blender 4.5 they are no attribute.
        found[NORMALS] = checksum(np.rint(get(mesh.corner_normals, "vector", np.float32, 3) * 64) + 0.0)
    return found


def habits(obj: bpy.types.Object) -> Checksums:
    """Hand work that lies outside the mesh, but holds only for its vertices or its UVs."""
    worn = [(slot.link, slot.material) for slot in obj.material_slots]
    found = {
        PAINTED: any(not images.is_as_made(image) for _, each in worn for image in materials.bakes_in(each)),
        MULTIRES: any(each.type == "MULTIRES" and each.total_levels for each in obj.modifiers),
        TEXTURED: any(
            node.type in ("TEX_IMAGE", "GROUP") and (link == "OBJECT" or not materials.shows_bake(node, each))
            for link, each in worn
            for node in materials.nodes_of(each)
        ),
    }
    return {name: 1 for name, holds in found.items() if holds}


def is_as_delivered(obj: bpy.types.Object) -> bool:
    layers = read_layers(obj.data, obj.vertex_groups.keys())
    return checksums(obj.data, layers) | habits(obj) == seal_of(obj.data).delivered


def changed(now: Checksums, then: Checksums) -> set[str]:
    return {name for name in now if now[name] != then.get(name)}


def discard_mesh(mesh: bpy.types.Mesh) -> None:
    """For a mesh that is as it was delivered, or whose hand work has all gone to its successor."""
    if not mesh.users:
        worn = list(mesh.materials)
        bpy.data.meshes.remove(mesh)
        discard_materials(worn)


def discard_materials(worn: Iterable[bpy.types.Material | None], copied: Collection = ()) -> None:
    """With their bakes. The changes of those that have been `copied` live on."""
    for material in set(worn):
        if material and not material.users and (material in copied or materials.is_as_made(material)):
            bakes = set(materials.bakes_in(material))
            bpy.data.materials.remove(material)
            for image in bakes:
                discard_image(image)


def discard_image(image: bpy.types.Image) -> None:
    users = image.users
    if users and bpy.app.version < (4, 5):  # Which count the images of a copied material twice.
        users = image.use_fake_user + len(bpy.data.user_map(subset=[image])[image])
    if not users and images.is_as_made(image):
        bpy.data.images.remove(image)
