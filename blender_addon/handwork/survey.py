"""Finds out what the artist has done to a result's mesh, and sets that work aside for the next mesh.

The mesh that the artist last touched stays in the file as the new one's `previous`. Every later mesh takes
the work from there, so that it does not fade from one Update to the next.
"""

import bpy

from ..scene.bakes import BAKE_UVS, COLOUR_ATTRIBUTE
from ..scene.layers import Layers, read_layers
from . import carrying, earlier, placement, rule


class Survey:
    def __init__(self, result: bpy.types.Object) -> None:
        self.result, mesh = result, result.data
        self.seal, self.pose = rule.seal_of(mesh), placement.pose_of(mesh)
        self.layers = read_layers(mesh, result.vertex_groups.keys())
        self.checksums = rule.checksums(mesh, self.layers) | rule.habits(result)
        self.changed = rule.changed(self.checksums, self.seal.delivered)
        if "position" in self.changed and not placement.is_sculpted(mesh, self.pose):
            self.changed -= {"position", rule.NORMALS}

    def needs_repair(self) -> bool:
        """Whether its shape is no longer as it was made, or something that it was made with is gone."""
        worn = self.result.data.materials
        has_all = self.checksums.keys() >= self.seal.made.keys() and len(worn) >= len(self.seal.recipes)
        return not (has_all and all(worn) and self.changed.isdisjoint(carrying.SHAPE))

    def set_aside(self, inherited: Layers, is_baked: bool) -> tuple[bpy.types.Mesh | None, Layers]:
        """The previous mesh and its layers to carry. What cannot be carried goes on an earlier result."""
        mesh, lost = self.result.data, self.uncarried(is_baked)
        previous, mesh.unvoxel.previous = mesh.unvoxel.previous, None
        if previous and self.checksums == self.seal.delivered:
            holders = [obj for obj in earlier.earlier_results(self.result) if obj.data == previous]
            layers = read_layers(previous, [*holders, self.result][0].vertex_groups.keys())
            work = self._work(rule.checksums(previous, layers), layers, rule.seal_of(previous))
            if work or holders:
                return previous, work
        if previous:
            rule.discard_mesh(previous)
        seal = self.seal
        if not seal.made:  # It is from format version 1, and any work on these cannot be told from ours.
            made = (COLOUR_ATTRIBUTE if COLOUR_ATTRIBUTE in self.layers else BAKE_UVS, *inherited)
            seal = rule.Seal({name: self.checksums.get(name, 0) for name in made})
        work = self._work(self.checksums, self.layers, seal)
        if not (work or lost):
            return None, {}
        previous = mesh.copy()
        rule.set_seal(previous, seal)
        for key in [key for key in previous.keys() if key.startswith("unvoxel_")]:  # noqa: SIM118
            del previous[key]
        if lost:
            earlier.keep(self.result, previous, lost)
        return previous, work

    def _work(self, checksums: rule.Checksums, layers: Layers, seal: rule.Seal) -> Layers:
        by_hand = rule.changed(checksums, seal.made) & self.layers.keys()
        if rule.TEXTURED in self.checksums:  # The artist's textures lie on the bake's UVs.
            by_hand.add(BAKE_UVS)
        return {
            name: each for name, each in layers.items() if name in by_hand and carrying.can_carry(name, each)
        }

    def uncarried(self, is_baked: bool) -> list[str]:
        if not self.seal.delivered:
            return [earlier.UNKNOWN]
        names = self.changed - {rule.TEXTURED}
        whole = {
            name for name in names & self.layers.keys() if carrying.is_carried_whole(name, self.layers[name])
        }
        return earlier.describe(names - (whole - {COLOUR_ATTRIBUTE} if is_baked else whole), self.layers)
