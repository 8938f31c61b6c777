"""Sees a live result's mesh safely through an undo.

Blender keeps a mesh or a collection that is alike in both steps as it is now, which may be as Live changed it
since. Yet it frees all that neither step knew: new materials, and the copies that hold the artist's work.
"""

import bmesh
import bpy

from ...handwork import earlier, rule
from ..tasks import MADE_FROM_KEY

Worn = list[tuple[int, str] | None]  # Each slot's material, by its session_uid and name.


class PutAside:
    """Takes from the mesh whatever may be freed, until `put_back`."""

    def __init__(self, result: bpy.types.Object) -> None:
        mesh, previous = result.data, result.data.unvoxel.previous
        self.uid, self.seal, self.worn = mesh.session_uid, mesh.unvoxel.seal, _worn(mesh)
        self.previous = previous and (previous.session_uid, previous.unvoxel.seal, _worn(previous))
        self.work, self.keyed = bmesh.new(), bmesh.new()  # No undo touches these.
        if mesh.shape_keys:
            self.keyed.from_mesh(mesh)
        if previous:
            self.work.from_mesh(previous)
            mesh.unvoxel.previous = None
        for slot in range(len(mesh.materials)):
            mesh.materials[slot] = None
        hidden = [each for each in earlier.earlier_results(result) if not each.visible_get()]
        self.unlinked = {each.session_uid for each in hidden}
        for each in hidden:
            for collection in each.users_collection:
                collection.objects.unlink(each)
        for layer in (layer for scene in result.users_scene for layer in scene.view_layers if hidden):
            layer.update()

    def put_back(self) -> None:
        for obj in bpy.data.objects:
            if obj.session_uid in self.unlinked and obj.parent and not obj.users_collection:
                earlier.link_hidden([obj])
        found = {each.session_uid: each for each in bpy.data.meshes}
        mesh = found.get(self.uid)
        if not mesh or mesh.unvoxel.seal != self.seal or any(mesh.materials):
            return  # It has been read from the step.
        if self.previous and self.previous[0] not in found:
            self.work.to_mesh(mesh)
            _, mesh.unvoxel.seal, self.worn = self.previous
            mesh.pop(MADE_FROM_KEY, None)
        elif self.previous:
            mesh.unvoxel.previous = found[self.previous[0]]
        _wear(mesh, self.worn)
        if mesh.shape_keys and len(mesh.shape_keys.reference_key.data) != len(mesh.vertices):
            self.keyed.to_mesh(mesh)  # The keys alone were read from the step.


def _worn(mesh: bpy.types.Mesh) -> Worn:
    return [material and (material.session_uid, material.name) for material in mesh.materials]


def _wear(mesh: bpy.types.Mesh, worn: Worn) -> None:
    """A freed material that Live had copied gives way to its original, which had its name."""
    found = {each.session_uid: each for each in bpy.data.materials}
    while len(mesh.materials) < len(worn):
        mesh.materials.append(None)
    for slot, known in enumerate(worn):
        mesh.materials[slot] = known and (found.get(known[0]) or bpy.data.materials.get((known[1], None)))
        if known and known[0] not in found:
            seal = rule.seal_of(mesh)
            seal.reply = 0
            rule.set_seal(mesh, seal)
            mesh.pop(MADE_FROM_KEY, None)
