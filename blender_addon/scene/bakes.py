"""A result's baked images, and the nodes that show them in a material."""

from dataclasses import dataclass

import bpy

from ..process.runner import IMAGE_PREFIX, Reply
from . import images

COLOUR_ATTRIBUTE, BAKE_UVS = "Color", "UVMap"
ROLE_KEY = "unvoxel_role"  # A custom property of each baked image but the colour's.
COLOUR = "colour"
# For each map, in its place down the node tree: the node after its image, and the shader's inputs by output.
MAPS = {
    "metal_roughness": ("ShaderNodeSeparateColor", {"Green": "Roughness", "Blue": "Metallic"}),
    "normal": ("ShaderNodeNormalMap", {"Normal": "Normal"}),
    "glow": (None, {"Color": "Emission Color"}),
}


@dataclass(frozen=True)
class Bake:
    images: dict[str, bpy.types.Image]  # By role.
    uv_map: str

    @property
    def maps(self) -> list[str]:
        return [role for role in MAPS if role in self.images]


def bake_of(name: str, reply: Reply, uv_map: str = BAKE_UVS) -> Bake | None:
    """Replies with the same files get the same images, which is how a set and its LODs share theirs."""
    found, name = {}, reply.values.get("texture_name", name)
    for key, array in reply.arrays.items():
        if key.startswith(IMAGE_PREFIX):
            role, file = key.partition(".")[2] or COLOUR, array.tobytes()
            same = (image for image in images.made_from(file) if role_of(image) == role)
            found[role] = next(same, None) or _new_image(name, role, file)
    return Bake(found, uv_map) if found else None


def role_of(image: bpy.types.Image) -> str:
    return image.get(ROLE_KEY, COLOUR)


def _new_image(name: str, role: str, file: bytes) -> bpy.types.Image:
    image = images.packed_image(name if role == COLOUR else f"{name[:40]} {role}", file, "png")
    if role != COLOUR:
        image[ROLE_KEY], image.colorspace_settings.is_data = role, role != "glow"
    images.unpack(image)
    return image


def add_image_node(tree: bpy.types.NodeTree, bake: Bake | None, role: str = COLOUR) -> bpy.types.Node:
    """Without a bake, it gives the colour attribute."""
    height = 300 - 290 * [COLOUR, *MAPS].index(role)
    if not bake:
        node = tree.nodes.new("ShaderNodeVertexColor")
        node.layer_name = COLOUR_ATTRIBUTE
    else:
        node, feeder = tree.nodes.new("ShaderNodeTexImage"), tree.nodes.new("ShaderNodeUVMap")
        node.image, feeder.uv_map, feeder.location = bake.images[role], bake.uv_map, (-720, height)
        tree.links.new(feeder.outputs["UV"], node.inputs["Vector"])
    node.location = (-520, height)
    if role == COLOUR:
        tree.nodes.active = node  # Which Solid view shows.
    return node


def add_map(shader: bpy.types.Node, bake: Bake, role: str) -> None:
    tree, (kind, inputs) = shader.id_data, MAPS[role]
    node = image = add_image_node(tree, bake, role)
    if kind:
        node = tree.nodes.new(kind)
        node.location = (-220, image.location.y)
        tree.links.new(image.outputs["Color"], node.inputs["Color"])
        follow_uv_map(node, bake)
    for output, name in inputs.items():
        tree.links.new(node.outputs[output], shader.inputs[name])


def follow_uv_map(node: bpy.types.Node, bake: Bake) -> None:
    """A normal map's tangents must come from the UVs that it was baked for."""
    if node.type == "NORMAL_MAP":
        node.uv_map = bake.uv_map
