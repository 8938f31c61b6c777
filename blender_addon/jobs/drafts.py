"""Builds a result's mesh ahead of its delivery, so that neither a large one nor many stall the interface."""

from contextlib import ExitStack

import bpy

from ..process.runner import Reply, Steps
from ..scene import materials, meshes
from ..scene.bakes import bake_of
from .deliver import interruption

AT_ONCE = 40_000  # Face corners. A mesh with more is built a stage at a time.
STAGE_KEY = "unvoxel_stage"  # On the mesh, because an undo may remove it or take it back some stages.


def draft_mesh(name: str, reply: Reply, leftovers: ExitStack) -> Steps:
    """Steps that give a Draft. Unless it is finished by then, its mesh is removed when `leftovers` closes."""
    draft = Draft(name, reply)
    leftovers.callback(draft.discard)
    for _ in meshes.STAGES:
        if reply.arrays["faces"].size > AT_ONCE:
            yield "Building the mesh"
        while reason := interruption():
            yield reason
        draft.advance()
    return draft


class Draft:
    def __init__(self, name: str, reply: Reply) -> None:
        self.name, self.reply = name, reply
        self.known: tuple[str, int] | None = None  # The mesh's own name, and its session_uid.

    @property
    def is_built(self) -> bool:
        return self.known is not None

    def advance(self) -> bpy.types.Mesh:
        mesh = self._find() or bpy.data.meshes.new(self.name)
        self.known, stage = (mesh.name, mesh.session_uid), mesh.get(STAGE_KEY, 0)
        if stage < len(meshes.STAGES):
            meshes.STAGES[stage](mesh, self.reply.arrays)
            mesh[STAGE_KEY] = stage + 1
        return mesh

    def as_object(self, name: str) -> bpy.types.Object:
        """With its materials, for a mesh that is never updated."""
        mesh = self.finish(name)
        bake = bake_of(name, self.reply)
        for recipe in materials.recipes_of(self.reply):
            mesh.materials.append(materials.material_for(recipe, bake))
        return bpy.data.objects.new(name, mesh)

    def finish(self, name: str) -> bpy.types.Mesh:
        """The mesh, as yet without materials. It is then no longer the draft's."""
        for _ in meshes.STAGES:
            mesh = self.advance()
        del mesh[STAGE_KEY]
        self.known, mesh.name = None, name
        return mesh

    def discard(self) -> None:
        if mesh := self._find():
            bpy.data.meshes.remove(mesh)

    def _find(self) -> bpy.types.Mesh | None:
        mesh = self.known and bpy.data.meshes.get((self.known[0], None))
        return mesh if mesh and (mesh.name, mesh.session_uid) == self.known else None
