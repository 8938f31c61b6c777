"""Gives a result its new mesh's materials. Slots keep their places, and the artist's materials stay."""

import bpy

from ..scene import materials
from ..scene.materials import COLOUR_ATTRIBUTE, RECIPE_KEY, Bake
from . import rule


def assign(before: list[str | None], count: int, recipes: list[str]) -> tuple[list[str | None], list[int]]:
    """For a mesh with `count` slots: the recipe of each, or None for the artist's, and each recipe's slot."""
    after, slots = [*(before or recipes), *[None] * count][:count], []
    spare = [slot for slot, recipe in enumerate(after) if recipe and recipe not in recipes]
    for recipe in recipes:
        if recipe not in after:
            if spare:
                after[spare.pop(0)] = recipe
            else:
                after.append(recipe)
        slots.append(after.index(recipe))
    return after, slots


def dress(mesh: bpy.types.Mesh, recipes: list[str | None], used: int, bake: Bake | None) -> None:
    """`recipes` come from `assign`, and faces have the first `used` slots."""
    before = list(mesh.materials)
    while len(mesh.materials) > used and recipes[len(mesh.materials) - 1] and _is_ours(mesh.materials[-1]):
        mesh.materials.pop()
    renewed: dict[bpy.types.Material, bpy.types.Material] = {}
    for slot, recipe in enumerate(recipes[: max(used, len(mesh.materials))]):
        if slot == len(mesh.materials):
            mesh.materials.append(None)
        material = mesh.materials[slot]
        if _is_ours(material) and (recipe or material):
            mesh.materials[slot] = materials.material_for(recipe or material[RECIPE_KEY], bake)
        elif material and _outdated_nodes(material, bake):
            mesh.materials[slot] = renewed[material] = renewed.get(material) or _renewed(material, bake)
    rule.discard_materials(before, copied=renewed)
    if bake:
        rule.discard_image(bake.image)


def _is_ours(material: bpy.types.Material | None) -> bool:
    return material is None or materials.is_as_made(material)


def _outdated_nodes(material: bpy.types.Material, bake: Bake | None) -> list[bpy.types.Node]:
    """Those that give the colours of the last mesh, in a way that does not hold for the new one."""
    return [
        node
        for node in ([] if material.library else materials.nodes_of(material))
        if materials.shows_bake(node, material)
        or (bake and node.type == "VERTEX_COLOR" and node.layer_name == COLOUR_ATTRIBUTE)
    ]


def _renewed(material: bpy.types.Material, bake: Bake | None) -> bpy.types.Material:
    """A copy with the new colours, which takes over the name. Other wearers keep the old."""
    copy, name = material.copy(), material.name
    material.name, copy.name = f"{name} (earlier)", name
    tree = copy.node_tree
    for old in _outdated_nodes(copy, bake):
        feeders = [link.from_node for socket in old.inputs for link in socket.links]
        new = materials.add_colour_node(tree, bake)
        new.location = old.location
        if new.type == old.type:
            new.interpolation = old.interpolation
        for link in [link for socket in old.outputs for link in socket.links]:
            tree.links.new(new.outputs[link.from_socket.identifier], link.to_socket)
        if old.type == "TEX_IMAGE":
            old.image = None  # Or Blender 4.2 counts the node among its users for good.
        tree.nodes.remove(old)
        for node in feeders:
            if node.type == "UVMAP" and not node.outputs["UV"].links:
                tree.nodes.remove(node)
    return copy
