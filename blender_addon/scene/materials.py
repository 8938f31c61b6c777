"""The materials that Unvoxel makes. A recipe is the JSON of the backend's Material."""

import json
from dataclasses import dataclass
from functools import cache

import bpy

from ..process.runner import Reply
from . import images
from .looks import PROPERTY_SOCKETS

COLOUR_ATTRIBUTE, BAKE_UVS = "Color", "UVMap"
RECIPE_KEY = "unvoxel"  # A custom property. It is just "baked" on the baked materials of format version 1.
NAME_KEY = "unvoxel_name"  # The same, for a baked material's first name.
_KINDS = {"emission": " Glow", "metallic": " Metal", "transmission": " Glass"}
# They change as Blender or the artist merely looks at a material.
_PASSING = ("name", "location", "width", "height", "select", "hide", "show_", "paint_", "preview_", "bl_")
_IGNORED = ("tag", "use_nodes", "use_extra_user", "use_preview_world", "uv_map")


@dataclass(frozen=True)
class Bake:
    image: bpy.types.Image
    uv_map: str


def recipes_of(reply: Reply) -> list[str]:
    return [json.dumps(properties, sort_keys=True) for properties in reply.values["materials"]]


def bake_of(name: str, reply: Reply, uv_map: str = BAKE_UVS) -> Bake | None:
    if "png" not in reply.arrays:
        return None
    image = images.packed_image(name, reply.arrays["png"].tobytes(), "png")
    images.unpack(image)
    return Bake(image, uv_map)


def material_for(recipe: str, bake: Bake | None) -> bpy.types.Material:
    """Results without a bake share a material, for as long as nobody has changed it."""
    for material in () if bake else bpy.data.materials:
        if material.get(RECIPE_KEY) == recipe and NAME_KEY not in material and is_as_made(material):
            return material
    material = _build(recipe, bake.image.name if bake else "Unvoxel", bake)
    if bake:
        material[NAME_KEY] = bake.image.name.partition(".")[0][:48]
    return material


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
    return _describe(material) == _description_of_new(recipe, baked) and baked == bool(bakes_in(material))


def nodes_of(material: bpy.types.Material | None) -> list[bpy.types.Node]:
    return list(material.node_tree.nodes) if material and material.node_tree else []


def bakes_in(material: bpy.types.Material | None) -> list[bpy.types.Image]:
    return [node.image for node in nodes_of(material) if shows_bake(node, material)]


def shows_bake(node: bpy.types.Node, material: bpy.types.Material) -> bool:
    image = node.type == "TEX_IMAGE" and node.image
    if image and material.get(RECIPE_KEY) == "baked":  # Format version 1 marked no image.
        return images.DIGEST_KEY in image or image.filepath_raw == f"//{bpy.path.clean_name(image.name)}.png"
    return bool(image and images.DIGEST_KEY in image)


def add_colour_node(tree: bpy.types.NodeTree, bake: Bake | None) -> bpy.types.Node:
    """It gives the bake, or else the colour attribute."""
    if not bake:
        node = tree.nodes.new("ShaderNodeVertexColor")
        node.layer_name = COLOUR_ATTRIBUTE
    else:
        node, feeder = tree.nodes.new("ShaderNodeTexImage"), tree.nodes.new("ShaderNodeUVMap")
        node.image, feeder.uv_map, feeder.location = bake.image, bake.uv_map, (-620, 300)
        tree.links.new(feeder.outputs["UV"], node.inputs["Vector"])
    node.location = (-420, 300)
    return node


def _build(recipe: str, name: str, bake: Bake | None) -> bpy.types.Material:
    properties = json.loads(recipe)
    material = bpy.data.materials.new(name + "".join(word for key, word in _KINDS.items() if properties[key]))
    material[RECIPE_KEY] = recipe
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    tree = material.node_tree
    shader = next(
        node for node in tree.nodes if node.type == "BSDF_PRINCIPLED"
    )  # Its name may be translated.
    colour = add_colour_node(tree, bake).outputs["Color"]
    tree.links.new(colour, shader.inputs["Base Color"])
    if properties["emission"]:
        tree.links.new(colour, shader.inputs["Emission Color"])
    for key, socket in PROPERTY_SOCKETS.items():
        shader.inputs[socket].default_value = properties[key]
    material.use_raytrace_refraction = properties["transmission"] > 0
    return material


@cache
def _description_of_new(recipe: str, baked: bool) -> list:
    """Built here and not stored, since each version of Blender has other settings."""
    material = _build(recipe, "Unvoxel", Bake(None, "") if baked else None)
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
    extras = [key for key in material.keys() if key not in (RECIPE_KEY, NAME_KEY, "cycles")]  # noqa: SIM118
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
