"""Gives a result its new mesh's materials. Slots keep their places, and the artist's materials stay."""

import json

import bpy

from ..scene import bakes, materials
from ..scene.bakes import COLOUR, COLOUR_ATTRIBUTE, Bake
from ..scene.materials import RECIPE_KEY
from . import rule

FROM_KEY = "unvoxel_from"  # A custom property of a renewed material: the session_uid of the old one.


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
            _pass_name_on(material, mesh.materials[slot])
        elif material and _outdated_nodes(material, bake):
            copy = renewed.get(material) or _successor(material, bake) or _renewed(material, recipe, bake)
            mesh.materials[slot] = renewed[material] = copy
    rule.discard_materials(before, copied=renewed)
    for image in bake.images.values() if bake else ():
        rule.discard_image(image)


def _is_ours(material: bpy.types.Material | None) -> bool:
    return material is None or materials.is_as_made(material)


def _pass_name_on(old: bpy.types.Material | None, new: bpy.types.Material) -> None:
    """Engines know a material by its name, so a new bake must not get Blender's next number."""
    if old and new.users == 1 and old != new and old.name == new.name.rpartition(".")[0]:
        name, spare, new.name = old.name, new.name, "Renamed"
        old.name, new.name = spare, name


def _outdated_nodes(material: bpy.types.Material, bake: Bake | None) -> list[bpy.types.Node]:
    """Those that give the colours of the last mesh, in a way that does not hold for the new one."""
    is_current = material.library or (bake and materials.shows(material, bake))
    return [
        node
        for node in ([] if is_current else materials.nodes_of(material))
        if materials.shows_bake(node, material)
        or (bake and node.type == "VERTEX_COLOR" and node.layer_name == COLOUR_ATTRIBUTE)
    ]


def _successor(material: bpy.types.Material, bake: Bake | None) -> bpy.types.Material | None:
    """The copy that another wearer with the same bake has just been given."""
    copies = [each for each in bpy.data.materials if each.get(FROM_KEY) == material.session_uid]
    return next((each for each in copies if bake and materials.shows(each, bake)), None)


def _renewed(material: bpy.types.Material, recipe: str | None, bake: Bake | None) -> bpy.types.Material:
    """A copy with the new colours, which takes over the name. Other wearers keep the old."""
    copy, name = material.copy(), material.name
    material.name, copy.name, copy[FROM_KEY] = f"{name} (earlier)", name, material.session_uid
    for old in _outdated_nodes(copy, bake):
        _replace(old, bakes.role_of(old.image) if old.type == "TEX_IMAGE" else COLOUR, bake)
    if shader := materials.shader_of(copy):
        _follow_maps(shader, materials.maps_of(copy), json.loads(recipe or "{}"), bake)
    materials.note_maps(copy, bake)
    return copy


def _replace(old: bpy.types.Node, role: str, bake: Bake | None) -> None:
    """A map that the new bake lacks goes, with the node that it fed."""
    tree, links = old.id_data, [link for socket in old.outputs for link in socket.links]
    feeders = [link.from_node for socket in old.inputs for link in socket.links]
    stale = {node for node in feeders if node.type == "UVMAP" and len(node.outputs["UV"].links) == 1}
    if role == COLOUR or (bake and role in bake.images):
        new = bakes.add_image_node(tree, bake, role)
        new.location = old.location
        if new.type == old.type:
            new.interpolation = old.interpolation
        for output, socket in [(link.from_socket.identifier, link.to_socket) for link in links]:
            tree.links.new(new.outputs[output], socket)
            if bake:
                bakes.follow_uv_map(socket.node, bake)
    else:
        stale |= {link.to_node for link in links if link.to_node.bl_idname == bakes.MAPS[role][0]}
    if old.type == "TEX_IMAGE":
        old.image = None  # Or Blender 4.2 counts the node among its users for good.
    for node in (old, *stale):
        tree.nodes.remove(node)


def _follow_maps(
    shader: bpy.types.Node, had: list[str], properties: dict[str, float], bake: Bake | None
) -> None:
    """Add the maps that are new, unless the artist feeds their inputs, and set what maps leave to numbers."""
    has, inputs = bake.maps if bake else [], shader.inputs
    for role in (role for role in has if role not in had):
        feeders = [link.from_node for name in bakes.MAPS[role][1].values() for link in inputs[name].links]
        if bake and all(getattr(node, "image", None) == bake.images[COLOUR] for node in feeders):
            bakes.add_map(shader, bake, role)
    if "metal_roughness" in had and "metal_roughness" not in has and properties:
        for key in ("metallic", "roughness"):
            inputs[key.capitalize()].default_value = properties[key]
    if ("glow" in had) != ("glow" in has):
        inputs["Emission Strength"].default_value = properties.get("emission", 0)
        if not inputs["Emission Color"].is_linked and inputs["Base Color"].is_linked:
            shader.id_data.links.new(inputs["Base Color"].links[0].from_socket, inputs["Emission Color"])
