"""The materials that Unvoxel makes. A recipe is the JSON of the backend's Material."""

import json
from functools import cache

import bpy

from ..process.runner import Reply
from . import images
from .bakes import COLOUR, Bake, add_image_node, add_map
from .looks import PROPERTY_SOCKETS

RECIPE_KEY = "unvoxel"  # A custom property. It is just "baked" on the baked materials of format version 1.
NAME_KEY = "unvoxel_name"  # The same, for a baked material's first name.
MAPS_KEY = "unvoxel_maps"  # The same, for the roles of the maps that it was last given.
_KINDS = {"emission": " Glow", "metallic": " Metal", "transmission": " Glass"}
# They change as Blender or the artist merely looks at a material.
_PASSING = ("name", "location", "width", "height", "select", "hide", "show_", "paint_", "preview_", "bl_")
_IGNORED = ("tag", "use_nodes", "use_extra_user", "use_preview_world", "uv_map")


def recipes_of(reply: Reply) -> list[str]:
    return [json.dumps(properties, sort_keys=True) for properties in reply.values["materials"]]


def material_for(recipe: str, bake: Bake | None) -> bpy.types.Material:
    """Results with the same bake, or none, share a material for as long as nobody has changed it."""
    for material in bpy.data.materials:
        is_alike = material.get(RECIPE_KEY) == recipe and (NAME_KEY in material) == bool(bake)
        if is_alike and (not bake or shows(material, bake)) and is_as_made(material):
            return material
    name = bake.images[COLOUR].name if bake else "Unvoxel"
    material = _build(recipe, name, bake)
    if bake:
        material[NAME_KEY] = name.partition(".")[0][:48]
        note_maps(material, bake)
    return material


def shows(material: bpy.types.Material, bake: Bake) -> bool:
    """Whether it was given this bake."""
    uv_maps = {node.uv_map for node in nodes_of(material) if node.type == "UVMAP"}
    shown = set(bakes_in(material))
    is_same = bool(shown) and shown <= set(bake.images.values()) and maps_of(material) == bake.maps
    return is_same and bake.uv_map in uv_maps


def maps_of(material: bpy.types.Material) -> list[str]:
    return material.get(MAPS_KEY, "").split()


def note_maps(material: bpy.types.Material, bake: Bake | None) -> None:
    material[MAPS_KEY] = " ".join(bake.maps if bake else ())


def is_as_made(material: bpy.types.Material) -> bool:
    """Whether it equals a new one of its recipe. Its image is judged apart."""
    recipe = material.get(RECIPE_KEY, "baked")
    if (
        recipe == "baked"
        or material.library
        or not material.name.startswith(material.get(NAME_KEY, "Unvoxel"))
    ):
        return False
    baked = NAME_KEY in material
    roles = (COLOUR, *maps_of(material)) * baked
    return _describe(material) == _description_of_new(recipe, roles) and len(roles) == len(bakes_in(material))


def nodes_of(material: bpy.types.Material | None) -> list[bpy.types.Node]:
    return list(material.node_tree.nodes) if material and material.node_tree else []


def bakes_in(material: bpy.types.Material | None) -> list[bpy.types.Image]:
    return [node.image for node in nodes_of(material) if shows_bake(node, material)]


def shows_bake(node: bpy.types.Node, material: bpy.types.Material) -> bool:
    image = node.type == "TEX_IMAGE" and node.image
    if image and material.get(RECIPE_KEY) == "baked":  # Format version 1 marked no image.
        return images.DIGEST_KEY in image or image.filepath_raw == f"//{bpy.path.clean_name(image.name)}.png"
    return bool(image and images.DIGEST_KEY in image)


def shader_of(material: bpy.types.Material) -> bpy.types.Node | None:
    """By its type, as its name may be translated."""
    return next((node for node in nodes_of(material) if node.type == "BSDF_PRINCIPLED"), None)


def _build(recipe: str, name: str, bake: Bake | None) -> bpy.types.Material:
    properties = json.loads(recipe)
    kinds = ["transmission"] if bake and bake.maps else _KINDS  # With maps, it holds all the other kinds.
    material = bpy.data.materials.new(name + "".join(_KINDS[key] for key in kinds if properties[key]))
    material[RECIPE_KEY] = recipe
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    tree, shader = material.node_tree, shader_of(material)
    assert shader
    colour = add_image_node(tree, bake).outputs["Color"]
    tree.links.new(colour, shader.inputs["Base Color"])
    if properties["emission"]:
        tree.links.new(colour, shader.inputs["Emission Color"])
    if bake:
        for role in bake.maps:
            add_map(shader, bake, role)
    for key, socket in PROPERTY_SOCKETS.items():
        shader.inputs[socket].default_value = properties[key]
    material.use_raytrace_refraction = properties["transmission"] > 0
    return material


@cache
def _description_of_new(recipe: str, roles: tuple[str, ...]) -> list:
    """Built here and not stored, since each version of Blender has other settings."""
    material = _build(recipe, "Unvoxel", Bake(dict.fromkeys(roles), "") if roles else None)
    description = _describe(material)
    bpy.data.materials.remove(material)
    return description


def _describe(material: bpy.types.Material) -> list:
    nodes, tree = sorted(nodes_of(material), key=lambda node: node.bl_idname), material.node_tree
    sockets = [
        (_plain(getattr(socket, "default_value", None)), socket.is_linked and _source(socket))
        for node in nodes
        for socket in node.inputs
    ]
    extras = [key for key in material.keys() if key not in (RECIPE_KEY, NAME_KEY, MAPS_KEY, "cycles")]  # noqa: SIM118
    animated = bool(material.animation_data or (tree and tree.animation_data))
    return [[_settings(each) for each in (material, *nodes)], sockets, extras, animated]


def _source(socket: bpy.types.NodeSocket) -> tuple:
    link = socket.links[0]
    return link.from_node.bl_idname, link.from_socket.identifier, link.is_muted


def _settings(struct: bpy.types.bpy_struct) -> list:
    names = [
        each.identifier
        for each in struct.bl_rna.properties
        if not (each.is_readonly or each.type == "POINTER")
    ]
    names = [name for name in names if not name.startswith(_PASSING) and name not in _IGNORED]
    return [struct.bl_rna.identifier, *(_plain(getattr(struct, name)) for name in names)]


def _plain(value: object) -> object:
    return tuple(value) if hasattr(value, "__len__") else value  # type: ignore[arg-type]
