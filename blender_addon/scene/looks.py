"""Reads a Blender material as a colour times a texture times a colour attribute."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import bpy
import numpy as np
from mathutils import Matrix

GREY = (0.8, 0.8, 0.8)  # Linear. What Blender shows where there is no material.
MISSING_GREY = 0.4
COLOUR_SOCKETS = {"BSDF_PRINCIPLED": "Base Color", "BSDF_DIFFUSE": "Color", "EMISSION": "Color"}
PROPERTY_SOCKETS = {  # The backend's Material, on a Principled BSDF.
    "metallic": "Metallic",
    "roughness": "Roughness",
    "emission": "Emission Strength",
    "transmission": "Transmission Weight",
    "ior": "IOR",
}


@dataclass(eq=False)
class Look:
    colour: np.ndarray = field(default_factory=lambda: np.ones(3))  # (3,) linear RGB
    image: bpy.types.Image | None = None
    cut_out: bool = False  # Whether the image's alpha makes holes.
    uv_map: str = ""  # Empty for the one that renders use.
    uv_matrix: np.ndarray = field(default_factory=lambda: np.eye(4))  # (4, 4)
    attribute: str | None = None  # Empty for the default colour attribute.
    properties: dict[str, float] = field(default_factory=dict)  # Fields of the backend's Material.
    note: str = ""

    @property
    def is_blank(self) -> bool:
        """True of a material that nobody has coloured, under which an artist means vertex paint to show."""
        return (
            not (self.image or self.note) and self.attribute is None and bool(np.allclose(self.colour, GREY))
        )

    def lose_image(self) -> None:
        name = f'The texture "{self.image.name}"' if self.image else "The image of an Image Texture node"
        self.note = (
            f"{name} is missing, so its faces come out grey. Open it in the material to get its colours."
        )
        self.colour, self.image = self.colour * MISSING_GREY, None


def read_look(material: bpy.types.Material | None) -> Look:
    if material is None:
        return Look(np.array(GREY))
    plain = Look(np.array(material.diffuse_color[:3]))
    # From 5.0 every material uses nodes, and asking warns.
    if not material.node_tree or (bpy.app.version < (5, 0) and not material.use_nodes):
        return plain
    output = material.node_tree.get_output_node("EEVEE") or material.node_tree.get_output_node("CYCLES")
    if output is None:
        return plain
    surface = output.inputs["Surface"]
    shader = next((node for node in _upstream(surface) if node.type in COLOUR_SOCKETS), None)
    look = Look()
    if not _trace(shader.inputs[COLOUR_SOCKETS[shader.type]] if shader else surface, look):
        plain.note = (
            f'The colours of material "{material.name}" come from nodes that cannot be read, '
            "so its viewport colour is used. Bake them to an image to keep them."
        )
        return plain
    if shader and shader.type == "BSDF_PRINCIPLED":
        look.properties = _properties(shader)
    look.cut_out = any(
        node.type == "TEX_IMAGE" and node.outputs["Alpha"].is_linked for node in _upstream(surface)
    )
    return look


def read_pixels(image: bpy.types.Image) -> np.ndarray:
    """(H, W, 4) uint8, sRGB, top row first."""
    width, height = image.size
    pixels = np.empty((height, width, image.channels), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    if image.channels < 4:
        pixels = np.dstack([np.broadcast_to(pixels, (height, width, 3)), np.ones_like(pixels[..., 0])])
    if image.is_float:
        np.clip(pixels, 0, 1, out=pixels)
        linear = pixels[..., :3]
        linear[:] = np.where(linear < 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)
    pixels *= 255  # In place, as fresh memory is most of the cost.
    return np.rint(pixels, out=pixels)[::-1].astype(np.uint8)


def _source(socket: bpy.types.NodeSocket) -> bpy.types.Node | None:
    links = [link for link in socket.links if link.is_valid and not link.is_muted]
    if not links:
        return None
    node = links[0].from_node
    return _source(node.inputs[0]) if node.type == "REROUTE" else node


def _upstream(socket: bpy.types.NodeSocket) -> Iterator[bpy.types.Node]:
    """The nodes that feed a socket, nearest first."""
    sockets, seen = [socket], set()
    for each in sockets:
        if (node := _source(each)) and node not in seen:
            seen.add(node)
            yield node
            sockets.extend(node_input for node_input in node.inputs if node_input.is_linked)


def _trace(socket: bpy.types.NodeSocket, look: Look) -> bool:
    """Multiplies what feeds a colour socket into the look. False if that is more than a product."""
    node = _source(socket)
    if node is None:
        if socket.type != "RGBA":
            return False
        look.colour *= socket.default_value[:3]
    elif node.type == "RGB":
        look.colour *= node.outputs[0].default_value[:3]
    elif node.type == "VERTEX_COLOR":
        look.attribute = node.layer_name
    elif node.type == "ATTRIBUTE" and node.attribute_type == "GEOMETRY":
        look.attribute = node.attribute_name
    elif node.type == "TEX_IMAGE":
        _trace_image(node, look)
    elif node.type in ("MIX", "MIX_RGB") and node.blend_type == "MULTIPLY":
        return all(_trace(each, look) for each in node.inputs if each.type == "RGBA")
    else:
        return False
    return True


def _trace_image(node: bpy.types.Node, look: Look) -> None:
    look.image = node.image
    if node.image is None:
        look.lose_image()
    for feeder in _upstream(node.inputs["Vector"]):
        if feeder.type == "UVMAP":
            look.uv_map = feeder.uv_map
        elif feeder.type == "MAPPING":
            parts = (feeder.inputs[name].default_value for name in ("Location", "Rotation", "Scale"))
            look.uv_matrix = look.uv_matrix @ np.array(Matrix.LocRotScale(*parts))


def _properties(shader: bpy.types.Node) -> dict[str, float]:
    sockets = {name: shader.inputs[socket] for name, socket in PROPERTY_SOCKETS.items()}
    glow = shader.inputs["Emission Color"]
    if not glow.is_linked and max(glow.default_value[:3]) == 0:
        del sockets["emission"]
    return {name: round(socket.default_value, 4) for name, socket in sockets.items() if not socket.is_linked}
